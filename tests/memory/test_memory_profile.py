"""What allocators did at run time: peaks, curves, what is alive, growth and findings."""

import random
from bisect import bisect_left
from collections import Counter
from fractions import Fraction

import pytest
from support import Instruction, Program, Space, Trace
from support.heaps import GIB, MIB, STEP_NS, Heap
from support.spans import FORMATS

EARLIER, KEPT = "(allocated before recording)", "(allocated before recording, and kept)"
AMBIGUOUS = "(the file does not tell which allocation)"


def only_allocator(query, path, **params):
    (allocator,) = query("memory_profile", path, **params)["allocators"]
    return allocator


def sizes(reply):
    return {row["name"]: row["size_bytes"] for row in reply["rows"]}


def memory_findings(query, path):
    return {item["code"]: item for item in query("overview", path)["findings"] if "memory" in item["code"]}


def random_heap(form, dice):
    """Returns it and, by time, the op and size at each address after that time's event."""
    heap = Heap(form, used=10_000)
    heap.sizes = dict.fromkeys(range(5), 1000)
    alive, states = dict.fromkeys(heap.sizes, (EARLIER, 1000)), {}
    for at_ns in sorted(dice.sample(range(10, 1_000_000, 10), 3000)):
        address, thread = dice.randrange(60), dice.randrange(2)
        if alive.pop(address, None):
            heap.free(at_ns, address, thread)
        else:
            alive[address] = (f"op{dice.randrange(5)}", dice.choice([512, 512, dice.randrange(1, 1 << 30)]))
            heap.allocate(at_ns, address, alive[address][1], alive[address][0], thread)
        states[at_ns] = dict(alive)
    dice.shuffle(heap.trace.events)
    return heap, states


@pytest.mark.parametrize("form", FORMATS)
def test_peaks_curves_and_what_is_alive_equal_a_replay(serve, tmp_path, form):
    dice = random.Random(form)
    heap, states = random_heap(form, dice)
    server = serve(heap.write(tmp_path))
    times = [time for time, _ in heap.history]
    for _ in range(40):
        start = dice.randrange(times[0], times[-1] - 10) | 1
        end, buckets = start + dice.choice([50, 20_000, 900_000]), dice.choice([1, 7, 300])
        seen = heap.history[bisect_left(times, start) - 1 : bisect_left(times, end)]
        (allocator,) = server.get("memory_profile", start_ns=start, end_ns=end)["allocators"]
        assert (allocator["peak"]["time_ns"], allocator["peak_bytes"]) == max(seen, key=lambda each: each[1])

        groups = {}
        for time, used in seen:
            bucket = (
                -1 if time < start else time if len(seen) - 1 <= buckets else (time - start) * buckets // (end - start)
            )
            groups.setdefault(bucket, []).append(used)
        curve = server.get("memory_curve", start_ns=start, end_ns=end, buckets=buckets)
        drawn = list(zip(curve["counts"], *curve["in_use_bytes"].values(), strict=True))
        assert drawn == [(len(group), min(group), max(group), group[-1]) for group in groups.values()]

        time, used = seen[0]
        reply = server.get("allocations", at_ns=start)
        listed = {int(row["address"], 16): (row["name"], row["size_bytes"]) for row in reply["rows"] if row["address"]}
        assert (listed, reply["total_bytes"], sizes(reply)[KEPT]) == (states[time], used, 5000)
        by_op = Counter({KEPT: 5000})
        for op, size in states[time].values():
            by_op[op] += size
        assert sizes(server.get("allocations", at_ns=start, group="op")) == by_op


@pytest.mark.parametrize("form", FORMATS)
def test_one_short_spike_is_the_peak_at_every_zoom_and_on_the_timeline(serve, tmp_path, form):
    heap = Heap(form)
    for number in range(6000):
        heap.allocate(10 + number * 1000, 1, GIB if number == 3713 else 512, "spike" if number == 3713 else "")
        heap.free(11 + number * 1000, 1)
    server = serve(heap.write(tmp_path))
    (allocator,) = server.get("memory_profile")["allocators"]
    assert max(server.get("memory_curve", buckets=10)["in_use_bytes"]["max"]) == allocator["peak_bytes"] == GIB
    (row,) = server.rows("allocations")
    assert (row["name"], row["start_ns"], row["end_ns"]) == ("spike", 3_713_010, 3_713_011)
    assert server.get("event", id=row["event"])["start_ns"] == 3_713_010
    events = server.get("memory_curve", start_ns=3_713_000, end_ns=3_713_500)["events"]
    assert [(each["action"], each["size_bytes"], each["name"]) for each in events] == [
        ("allocate", GIB, "spike"),
        ("free", GIB, "spike"),
    ]
    (track,) = (track for track in server.get("timeline")["tracks"] if track["id"] == allocator["id"])
    assert (track["max"], track["process"], track["device"]) == (GIB, allocator["device"], True)


def test_what_xla_reserves_is_in_use_and_what_pytorch_reserves_is_not(query, tmp_path):
    found = {}
    for form in FORMATS:
        heap = Heap(form, reserved=4 * GIB)
        heap.allocate(10, 1, GIB, "op")
        path = heap.write(tmp_path)
        allocator = only_allocator(query, path)
        figures = (allocator["peak_bytes"], allocator["peak"]["fragmentation"], allocator["capacity_bytes"])
        found[form] = (*figures, allocator["device_bytes"], sizes(query("allocations", path)))
    assert found == {
        "xplane": (5 * GIB, 0.25, 16 * GIB, 32 * GIB, {"op": GIB, "(reserved for programs)": 4 * GIB}),
        "trace": (GIB, 0.75, 16 * GIB, 16 * GIB, {"op": GIB}),
    }


def test_a_tpu_states_no_size_for_a_free_and_jax_names_the_program(query, tmp_path):
    space = Space()
    space.add_program(Program("jit_f", 77).computation("main", Instruction("x", "parameter", "f32[8]")))
    space.plane("/device:TPU:1").line("XLA Ops").event("fusion", 0, 1)
    host = space.plane("/host:CPU")
    main, worker = host.line("python3"), host.line("worker")
    main.event("$train.py:12 step", 0, 100).event("PjitFunction(f)", 10, 80)
    worker.event("TfrtTpuLoadedExecutable::Execute", 20, 40)
    known = {"index_on_host": 1, "tf_op": "dummy", "shape": "f32[8]", "requested_bytes": 32}
    worker.event("MemoryAllocation", 30, 0, known | {"bytes_allocated": 1512, "allocation_bytes": 512, "addr": 0})
    worker.event("MemoryDeallocation", 70, 0, {"index_on_host": 1, "bytes_allocated": 1212, "addr": 4096})
    worker.event("MemoryDeallocation", 80, 0, {"index_on_host": 1, "bytes_allocated": 700, "addr": 0})
    path = space.write(tmp_path / "h.xplane.pb")
    assert only_allocator(query, path, device="/device:TPU:1")["name"] == "device 1"
    reply = query("allocations", path)
    assert sizes(reply) == {KEPT: 700, "jit_f": 512, EARLIER: 300}
    keys = ("module", "program_id", "source", "shape", "requested_bytes", "end_ns")
    assert [reply["rows"][1][key] for key in keys] == ["jit_f", "77", "train.py:12", "f32[8]", 32, 80]


def test_an_old_pytorch_trace_has_only_changes(query, tmp_path):
    trace = Trace()
    for number, change in enumerate([100, -300, 50, 50, 400, -50, -400]):
        trace.operator(f"op{number}", number * 10, 4)
        trace.add("i", "[memory]", number * 10 + 4, args={"Device Type": 1, "Device Id": 0, "Bytes": change})
    path = trace.write(tmp_path / "old.pt.trace.json")
    allocator = only_allocator(query, path)
    assert (allocator["peak_bytes"], allocator["relative"], allocator["capacity_bytes"]) == (500, True, None)
    assert query("memory_curve", path)["in_use_bytes"]["last"] == [300, 0, 50, 100, 500, 450, 50]
    reply = query("allocations", path, at_ns=54)
    assert sizes(reply) == {"op0": 100, AMBIGUOUS: 50, "op4": 400}
    assert "100 B more" in reply["notes"][0]


@pytest.mark.parametrize(
    ("events", "alive", "freed"),
    [
        ("a b", {"a": 8, "b": 8}, []),
        ("a a -", {"a": 8}, ["a"]),
        ("a b -", {AMBIGUOUS: 8}, [None]),
        ("a b a - c", {AMBIGUOUS: 16, "c": 8}, [None]),
        ("a a - b", {"a": 8, "b": 8}, ["a"]),
        ("a b - - c c -", {"c": 8}, [None, None, "c"]),
    ],
)
def test_without_addresses_a_block_keeps_only_an_origin_that_is_certain(query, tmp_path, events, alive, freed):
    trace = Trace()
    for number, op in enumerate(events.split()):
        trace.operator(op, number * 10, 4)
        args = {"Device Type": 1, "Device Id": 0, "Bytes": -8 if op == "-" else 8}
        trace.add("i", "[memory]", number * 10 + 2, args=args)
    path = trace.write(tmp_path / "old.pt.trace.json")
    reply = query("allocations", path, at_ns=number * 10 + 2, group="op")
    assert sizes(reply) == alive
    assert not any(row["op"] or row["event"] for row in reply["rows"] if row["name"] == AMBIGUOUS)
    names = [event["name"] for event in query("memory_curve", path)["events"]]
    assert [name for name, op in zip(names, events.split(), strict=True) if op == "-"] == freed


def test_rocm_numbers_its_gpus_after_the_cpus(query, tmp_path):
    trace = Trace(deviceProperties=[{"id": 0, "name": "AMD Instinct MI300X", "totalGlobalMem": 192 * GIB}])
    trace.kernel("gemm", 0, 10, device=2)
    trace.memory(5, 512, 512)
    allocator = only_allocator(query, trace.write(tmp_path / "rocm.pt.trace.json"))
    assert (allocator["name"], allocator["device"], allocator["capacity_bytes"]) == ("GPU 0", "GPU 2", 192 * GIB)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("kept", "trend"),
    [
        ([MIB] * 8, "growing"),
        ([MIB, 0, 0] * 6, "growing"),
        ([0] * 8, "steady"),
        ([GIB] + [0] * 7, "steady"),
        ([0] * 4 + [GIB] + [0] * 4, "steady"),
        ([MIB] * 4 + [0] * 12, "steady"),
        ([MIB, MIB, -1] * 5, "steady"),
        ([MIB] * 3, "unknown"),
    ],
    ids=["every step", "every third", "none", "warm-up", "one jump", "a cache fills", "sawtooth", "few steps"],
)
def test_only_growth_that_goes_on_is_a_leak(query, tmp_path, form, kept, trend):
    path = Heap(form).steps(kept).write(tmp_path)
    assert only_allocator(query, path)["growth"]["trend"] == trend
    assert list(memory_findings(query, path)) == ["memory_leak"] * (trend == "growing")


def test_growth_that_is_freed_before_the_end_is_no_leak(query, tmp_path):
    heap = Heap("xplane").steps([MIB] * 8)
    for address in list(heap.sizes):
        heap.free(9 * STEP_NS + address, address)
    path = heap.write(tmp_path)
    assert (only_allocator(query, path)["growth"]["trend"], memory_findings(query, path)) == ("released", {})


@pytest.mark.parametrize("form", FORMATS)
def test_a_leak_is_measured_and_traced_to_its_op_and_host(query, tmp_path, form):
    paths = [Heap(form).steps([size] * 8).write(tmp_path, host) for host, size in [("a", 0), ("b", 16 * MIB)]]
    (finding,) = (item for item in query("overview", *paths)["findings"] if item["code"] == "memory_leak")
    assert " on b holds 16.0 MiB more with each step" in finding["text"]
    assert "comes from mean. At this rate it is full in 1012 steps" in finding["text"]
    chosen = {"allocator": finding["link"]["allocator"]}
    steps = query("memory_steps", *paths, **chosen)["rows"]
    assert [step["least_bytes"] for step in steps[1:]] == [number * 16 * MIB for number in range(1, 8)]
    kept = query("allocations", *paths, **chosen, since_ns=STEP_NS, at_ns=8 * STEP_NS, group="op")
    assert sizes(kept) == {"mean": 7 * 16 * MIB}


@pytest.mark.parametrize(
    ("form", "used", "reserved", "fragmentation", "codes"),
    [
        ("trace", 15, 15, 0, ["memory_nearly_full"]),
        ("trace", 14, 14, 0, []),
        ("trace", 10, 15, 0, ["memory_fragmented"]),
        ("trace", 4, 12, 0, []),
        ("xplane", 5, 10, 0, ["memory_nearly_full"]),
        ("xplane", 12, 0, 0.9, ["memory_fragmented"]),
        ("xplane", 12, 0, 0.1, []),
        ("xplane", 1, 0, 0.99, []),
    ],
)
def test_fullness_and_fragmentation_matter_only_near_the_capacity(
    query, tmp_path, form, used, reserved, fragmentation, codes
):
    heap = Heap(form, reserved=reserved * GIB)
    heap.fragmentation = fragmentation
    heap.allocate(10, 1, used * GIB)
    assert list(memory_findings(query, heap.write(tmp_path))) == codes


@pytest.mark.parametrize(("reserved", "advice"), [(15, "smaller batch"), (18, "expandable_segments")])
def test_running_out_of_memory(query, tmp_path, reserved, advice):
    heap = Heap("trace", reserved=reserved * GIB, capacity=19 * GIB)
    heap.allocate(10, 1, 15 * GIB, "aten::mm")
    heap.fail(50, 2 * GIB, "aten::softmax")
    path = heap.write(tmp_path)
    allocator, finding = only_allocator(query, path), memory_findings(query, path)["out_of_memory"]
    assert [(each["time_ns"], each["size_bytes"]) for each in allocator["failures"]] == [(50, 2 * GIB)]
    assert allocator["peak_bytes"] == 15 * GIB
    assert "aten::softmax asked for 2.00 GiB while 15.0 GiB was in use" in finding["text"]
    assert advice in finding["next_step"]
    assert sizes(query("allocations", path, at_ns=50)) == {"aten::mm": 15 * GIB}
    assert only_allocator(query, path, end_ns=40)["failure_count"] == 0


def test_a_capture_without_allocations_and_a_wrong_allocator(query, sample, tmp_path):
    for view in ("memory_profile", "memory_curve", "memory_steps", "allocations"):
        assert "profile_memory=True" in query(view, sample("tpu-training"))["unavailable"]
    path = Heap("trace").steps([0]).write(tmp_path)
    assert "chosen host, device and range" in query("allocations", path, allocator="GPU 0", end_ns=5)["unavailable"]
    assert '"GPU 9"' in query.error("allocations", path, allocator="GPU 9")


def test_events_of_one_moment_keep_their_order_and_their_links(serve, tmp_path):
    trace = Trace()
    trace.operator("later", 100, 1)
    for number in range(50):
        trace.memory(Fraction(1, 1000), number + 1, 1)
    trace.operator("aten::cat", Fraction(1, 1000), 5)
    server = serve(trace.write(tmp_path / "same.pt.trace.json"))
    events = server.get("memory_curve")["events"]
    assert [server.get("event", id=each["event"])["args"]["Total Allocated"] for each in events] == list(range(1, 51))
    assert {each["name"] for each in events} == {"aten::cat"}


@pytest.mark.parametrize(
    "name",
    [
        "kineto-v100-nccl-memory-large",
        "kineto-v100-resnet50-memory",
        "tpu-v6e-4chip-inference",
        "amd-mi300-jax-conv-hloprotos",
        "nvidia-v100-tf2-multiworker",
    ],
)
def test_real_allocations_add_up_to_the_peak_and_raise_no_alarm(serve, corpus, name):
    server = serve(corpus / name)
    allocators = server.get("memory_profile")["allocators"]
    assert len(allocators) > 1
    for allocator in allocators:
        assert (
            sum(row["size_bytes"] for row in server.rows("allocations", allocator=allocator["id"]))
            == allocator["peak_bytes"]
        )
        assert allocator["growth"]["trend"] != "growing"
    assert [item for item in server.get("overview")["findings"] if item["link"]["view"] == "memory_profile"] == []
