"""Use of a device's ceilings over time, and counters."""

import gzip
import json
import random

import pytest
from support import Space, Trace
from support.bounds import PRODUCT

PEAKS = "bf16:1T,hbm:100G"
HIGH_PEAKS = "bf16:1P,hbm:100T"  # no op of a million FLOPs and 100 kB in a nanosecond passes these


def tpu(folder, ops):
    """An op is its start, duration, FLOPs and bytes. The last two may be None."""
    space = Space()
    plane = space.plane("/device:TPU:0", device_type_string="TPU v4")
    line = plane.line("XLA Ops")
    for number, (start, duration, flops, size) in enumerate(ops):
        stats = {} if flops is None else {"flops": flops, "bytes_accessed": size}
        line.event(plane.metadata(f"fusion.{number}", stats={"hlo_category": "loop fusion"} | stats), start, duration)
    return space.write(folder / "h.xplane.pb")


def test_each_bucket_holds_its_part_of_every_op(serve, tmp_path):
    dice, ops, end = random.Random(7), [], 0
    for _ in range(200):
        start, duration = end + dice.choice([0, 0, 3000]) * bool(ops), dice.choice([1, 40, 700, 9000])
        ops.append((start, duration, dice.randrange(1, 10**6), dice.randrange(1, 10**5)))
        end = start + duration
    server = serve(tpu(tmp_path, ops))
    for _ in range(15):
        first, last = sorted(dice.sample(range(end), 2))
        buckets = dice.choice([1, 9, 150])
        width = (last - first) / buckets
        curves = server.get("utilization_curve", start_ns=first, end_ns=last, buckets=buckets, peak=HIGH_PEAKS)[
            "curves"
        ]
        for at in range(buckets):
            low, high = first + at * width, first + (at + 1) * width
            parts = [(max(0, min(high, op[0] + op[1]) - max(low, op[0])) / op[1], op) for op in ops]
            busy, flops, size = (sum(part * op[field] for part, op in parts) / width for field in (1, 2, 3))
            found = [curves[key][at] for key in ("busy_share", "flops_per_s", "compute_share", "memory_share")]
            assert found == pytest.approx([busy, flops * 1e9, flops / 1e6, size / 1e5], rel=1e-4, abs=1e-10)


def test_known_costs_on_two_streams_at_once_count_once(query, tmp_path):
    trace, (name, arguments) = Trace(), PRODUCT
    for stream in (7, 8):
        trace.operator(name, stream * 100, 90, arguments)
        trace.launch("gemm", at_ns=stream * 100 + 10, start_ns=1000, duration_ns=1000, stream=stream)
    trace.kernel("unknown", 2000, 1000)
    (row,) = query("utilization", trace.write(tmp_path / "h.pt.trace.json"))["rows"]
    assert row["costed_share"] == pytest.approx(0.5)


def test_unknown_cost_is_not_zero_and_its_share_is_stated(query, tmp_path):
    path = tpu(tmp_path, [(0, 1000, 500_000, 10_000), (2000, 3000, None, None)])
    (row,) = query("utilization", path, peak=PEAKS)["rows"]
    keys = ("busy_share", "costed_share", "compute_share", "memory_share")
    assert [row[key] for key in keys] == pytest.approx([0.8, 0.25, 0.1, 0.02])
    assert row["link_share"] is None
    (row,) = query("utilization", path, start_ns=2500, end_ns=4000)["rows"]
    assert [row[key] for key in keys] == [pytest.approx(1), 0, None, None]


def test_a_collective_loads_the_link_and_says_nothing_of_arithmetic(query, tmp_path):
    trace = Trace(deviceProperties=[{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])
    facts = {"Collective name": "allreduce", "In msg nelems": 1000, "Out msg nelems": 1000, "dtype": "Float"}
    facts["Group size"] = 4
    trace.operator("record_param_comms", 0, 100, facts)
    trace.launch("ncclDevKernel_AllReduce", at_ns=10, start_ns=200, duration_ns=1000, args=facts)
    path = trace.write(tmp_path / "t.pt.trace.json")
    (row,) = query("utilization", path, start_ns=200, end_ns=1200, peak="interconnect:60G")["rows"]
    assert (row["link_bytes_per_s"], row["link_share"]) == pytest.approx((2 * 3 / 4 * 4000 * 1e6, 0.1))
    assert row["flops_per_s"] is None


def test_copies_both_ways_at_full_rate_fill_the_host_link_once(query, tmp_path):
    trace = Trace(deviceProperties=[{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])
    for stream, name in enumerate(["Memcpy HtoD (Pinned -> Device)", "Memcpy DtoH (Device -> Pinned)"]):
        trace.kernel(name, 0, 1000, stream=stream, category="gpu_memcpy", args={"bytes": 10_000})
    path = trace.write(tmp_path / "t.pt.trace.json")
    (row,) = query("utilization", path, peak="host_to_device:10G,device_to_host:10G")["rows"]
    assert (row["host_link_bytes_per_s"], row["host_link_share"]) == pytest.approx((20e9, 1))


@pytest.mark.parametrize("name", ["kineto-h100-qwen-memory", "amd-mi300-jax-gemm", "tpu-v4-jax-matmul-50"])
def test_real_rates_come_to_the_flops_of_all_ops(serve, corpus, name):
    server = serve(corpus / name)
    rows = server.rows("utilization", start_ns=0)
    flops = sum((row["flops_per_s"] or 0) * (row["end_ns"] - row["start_ns"]) / 1e9 for row in rows)
    assert flops == pytest.approx(sum(row["flops"] or 0 for row in server.rows("ops", group="category")), rel=1e-6)
    assert flops > 0


def figures(rows):
    return {row["name"]: tuple(row[key] for key in ("count", "total", "mean", "max")) for row in rows}


def test_cupti_ranges_are_counters_by_kernel_and_op(serve, tmp_path):
    trace = Trace()
    trace.name_process(0, "python", "GPU 0")
    for number, (op, kernel, size) in enumerate([("mm", "gemm", 10), ("relu", "map", 5), ("mm", "gemm", 30)]):
        trace.operator(op, number * 10, 8)
        trace.span("cudaLaunchKernel", number * 10 + 1, 2, cat="cuda_runtime", args={"correlation": number + 1})
        args = {"dram__bytes_read.sum": size, "sm__throughput.avg.pct": size * 2, "device": 0}
        trace.span(kernel, number * 100, 100, cat="cuda_profiler_range", pid=0, tid=0, args=args)
    server = serve(trace.write(tmp_path / "t.pt.trace.json"))
    reply = server.get("counters")
    assert figures(reply["rows"]) == {
        "dram__bytes_read.sum": (3, 45, 15, 30),
        "sm__throughput.avg.pct": (3, None, 30, 60),
    }
    assert "their times are not" in reply["notes"][0]
    track = reply["rows"][0]["track"]
    kernels = server.rows("counters", track=track, group="kernel")
    assert [(row["name"], row["op"], row["total"]) for row in kernels] == [("gemm", "mm", 40), ("map", "relu", 5)]
    assert server.get("event", id=kernels[0]["event"])["start_ns"] == 200
    assert [row["total"] for row in server.rows("counters", track=track, group="sample", start_ns=50)] == [5, 30]
    assert server.get("counter_curve", track=track, buckets=1)["values"] == {"min": [5], "max": [30], "last": [30]}
    (drawn,) = (each for each in server.get("timeline")["tracks"] if each["id"] == track)
    assert (drawn["role"], drawn["process"], drawn["max"]) == ("counter", "GPU 0", 30)


def test_the_counters_of_an_xspace(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    plane.line("_counters_").event("P state", 5, 0, {"P State": "3", "device_offset_ps": 9, "note": "x"})
    cycles = plane.metadata("cycles", stats={"performance_counter_description": 'All "cycles"'})
    plane.line("matmul").event(cycles, 0, 10, {"counter_value": 700, "performance_counter_id": 4})
    plane.line("softmax").event(cycles, 10, 10, {"counter_value": 100})
    stats = {"kernel_details": "regs:1", "correlation_id": 1, "sm__inst_executed.sum": 8.0}
    space.plane("/device:GPU:0").line("Stream #1").event("gemm", 0, 10, stats)
    path = space.write(tmp_path / "h.xplane.pb")
    rows = query("counters", path)["rows"]
    assert figures(rows) == {
        "P State": (1, None, 3, 3),
        "cycles": (2, None, 400, 700),
        "sm__inst_executed.sum": (1, 8, 8, 8),
    }
    assert [row["description"] for row in rows if row["name"] == "cycles"] == ['All "cycles"']
    by_kernel = query("counters", path, group="kernel")["rows"]
    assert {row["name"]: row["max"] for row in by_kernel} == {"matmul": 700, "softmax": 100, "gemm": 8}
    assert [row["name"] for row in query("counters", path, device="/device:GPU:0")["rows"]] == ["sm__inst_executed.sum"]


def test_real_counters_equal_the_sums_in_the_file(query, corpus):
    (path,) = (corpus / "kineto-a100-cupti-counters").iterdir()
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    ranges = [event["args"] for event in events if event.get("cat") == "cuda_profiler_range"]
    wanted = {key: sum(args[key] for args in ranges) for key in ranges[0]}
    assert {row["name"]: row["total"] for row in query("counters", path)["rows"]} == wanted
    ops = {row["name"]: row["op"] for row in query("counters", path, group="kernel", q="ffma")["rows"]}
    assert ops["ampere_sgemm_32x32_sliced1x4_tn"] == "aten::addmm"


def test_a_capture_without_counters_and_a_track_that_is_none(query, sample):
    for view in ("counters", "counter_curve"):
        assert "gpu_pm_sample_counters" in query(view, sample("pytorch-gpu"))["unavailable"]
    assert "is not one counter" in query.error("counters", sample("pytorch-gpu"), track="0-0")


def test_an_op_that_the_clocks_squeeze_keeps_its_rate_and_its_work(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0", device_type_string="TPU v4")
    op = plane.metadata("fusion", stats={"hlo_category": "loop fusion", "flops": 1, "bytes_accessed": 800_000})
    plane.line("XLA Ops").event(op, 0, 10_000).event(op, 10_000, 5000, {"device_duration_ps": 10_000_000})
    path = space.write(tmp_path / "h.xplane.pb")
    answer = query("utilization_curve", path, buckets=3, peak=PEAKS)
    assert answer["curves"]["memory_share"] == pytest.approx([0.8, 0.8, 0.8])
    assert answer["memory_share"] == pytest.approx(query("utilization", path, peak=PEAKS)["rows"][0]["memory_share"])
