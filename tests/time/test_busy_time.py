"""What counts as a device's work, and that every view agrees on it."""

import pytest
from support import Instruction, Program, Space
from support.scan import by_name
from support.trace import Trace

US, MS = 1000, 1000_000
TASK = "ThreadpoolListener::StartRegion"


def op(name, device=0, run=1, **more):
    return {"hlo_op": name, "program_id": 7, "run_id": run, "device_ordinal": device, **more}


def self_times(query, path, **params):
    return by_name(query("ops", path, **params)["rows"], "self_ns")


def test_an_op_in_the_thread_pool_has_one_time_in_every_view(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    host.line("caller").event("dot", 0, MS, op("dot")).event("add", 2 * MS, MS, op("add")).event("end: add", 3 * MS)
    host.line("worker").event(TASK, MS).event("end: dot", 10 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert self_times(query, path) == {"dot": 10 * MS, "add": MS}
    assert self_times(query, path, start_ns=5 * MS, end_ns=7 * MS) == {"dot": 2 * MS}
    assert query("op", path, op="dot")["total_ns"] == 10 * MS
    assert query("overview", path)["busy_ns"] == 10 * MS
    assert query("gaps", path)["total"] == 0
    assert query("utilization", path)["rows"][0]["busy_share"] == pytest.approx(1)
    assert by_name(query("events", path)["rows"], "duration_ns")["dot"] == MS


def test_a_late_marker_keeps_the_device_busy_but_hides_no_collective(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    host.line("caller").event("dot", 0, MS, op("dot"))
    worker = host.line("worker").event(TASK, MS).event("all-reduce", 4 * MS, 5 * MS, op("all-reduce"))
    worker.event("end: all-reduce", 9 * MS).event("end: dot", 10 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert self_times(query, path) == {"dot": 4 * MS, "all-reduce": 5 * MS}
    assert query("overview", path)["busy_ns"] == 10 * MS
    assert query("communication", path)["exposed_ns"] == 5 * MS


def test_markers_find_their_own_devices_run_by_id(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    host.line("first").event("dot", 0, MS, op("dot", 0, _pt=0, _p=11))
    host.line("second").event("dot", MS, MS, op("dot", 1, _pt=0, _p=12))
    host.line("worker").event("end: dot", 4 * MS, 0, {"_ct": 0, "_c": 11}).event(
        "end: dot", 9 * MS, 0, {"_ct": 0, "_c": 12}
    )
    path = space.write(tmp_path / "h.xplane.pb")
    assert [self_times(query, path, device=f"CPU {n}")["dot"] for n in range(2)] == [4 * MS, 8 * MS]


def test_a_loop_that_returns_early_lasts_as_long_as_its_body(query, tmp_path):
    program = Program("jit_f", 7).computation("body", Instruction("dot", "add"), Instruction("tanh", "add"))
    program.computation("main", Instruction("while", "while", calls=["body"]), Instruction("after", "add"))
    space = Space()
    space.add_program(program)
    host = space.plane("/host:CPU")
    host.line("caller").event("while", 0, 2 * MS, op("while")).event("dot", MS, MS, op("dot"))
    worker = host.line("worker").event(TASK, 3 * MS)
    worker.event("tanh", 5 * MS, MS, op("tanh")).event("end: tanh", 6 * MS)
    worker.event("after", 7 * MS, 2 * MS, op("after")).event("end: after", 9 * MS)
    worker.event("end: while", 10 * MS).event("end: dot", 11 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert self_times(query, path) == {"while": MS, "dot": 4 * MS, "tanh": MS, "after": 2 * MS}
    assert by_name(query("ops", path)["rows"], "total_ns")["while"] == 7 * MS


def test_the_last_op_needs_no_marker(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    host.line("caller").event("dot", 0, MS, op("dot", run=1)).event("dot", 10 * MS, MS, op("dot", run=2))
    host.line("worker").event(TASK, MS).event("end: dot", 9 * MS).event(TASK, 11 * MS).event(TASK, 19 * MS)
    assert self_times(query, space.write(tmp_path / "h.xplane.pb")) == {"dot": 18 * MS}


def test_a_compilation_inside_an_operator_is_no_work(query, tmp_path):
    trace = Trace()
    trace.step(1, 0, 100 * MS)
    trace.operator("CompiledFunctionBackward", 0, 100 * MS)
    trace.operator("entire_backward_compile", 10 * MS, 80 * MS)
    trace.operator("some_pass", 20 * MS, 50 * MS)
    trace.operator("aten::mm", 30 * MS, MS)
    trace.operator("aten::mm", 92 * MS, 5 * MS)
    path = trace.write(tmp_path / "t.json")
    for side in ("device", "host"):
        rows = query("ops", path, side=side)["rows"]
        assert {row["name"]: (row["count"], row["self_ns"], row["total_ns"]) for row in rows} == {
            "CompiledFunctionBackward": (1, 15 * MS, 20 * MS),
            "aten::mm": (1, 5 * MS, 5 * MS),
        }
    parts = query("overview", path)["steps"]["parts"]
    assert (parts["compute_ns"], parts["compile_ns"]) == (20 * MS, 80 * MS)
    assert query("utilization", path)["rows"][0]["busy_share"] == pytest.approx(0.2)


def test_an_operator_that_is_only_traced_is_not_counted_on_a_gpu(query, tmp_path):
    trace = Trace()
    trace.operator("dynamo", 0, 10 * MS)
    trace.operator("aten::mm", MS, MS)
    trace.operator("aten::mm", 20 * MS, MS)
    trace.launch("gemm", at_ns=20 * MS + US, start_ns=21 * MS, duration_ns=MS)
    assert by_name(query("ops", trace.write(tmp_path / "t.json"))["rows"], "count") == {"aten::mm": 1}


def test_a_datasets_operators_are_input(query, tmp_path):
    trace = Trace()
    trace.step(1, 0, 50 * MS)
    trace.annotation("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 0, 30 * MS)
    trace.operator("aten::randn", MS, 25 * MS)
    trace.operator("aten::mm", 30 * MS, 20 * MS)
    path = trace.write(tmp_path / "t.json")
    parts = query("overview", path)["steps"]["parts"]
    assert (parts["input_ns"], parts["compute_ns"]) == (30 * MS, 20 * MS)
    assert self_times(query, path) == {"aten::mm": 20 * MS}
    assert self_times(query, path, side="host") == {"aten::mm": 20 * MS, "aten::randn": 25 * MS}


def test_a_cpus_collectives_are_ops(query, tmp_path):
    trace = Trace()
    trace.operator("aten::mm", 0, 5 * MS)
    trace.annotation("gloo:all_reduce", 5 * MS, 17 * MS, tid=99)
    path = trace.write(tmp_path / "t.json")
    first = query("ops", path)["rows"][0]
    assert (first["name"], first["activity"], first["self_ns"]) == ("gloo:all_reduce", "communication", 17 * MS)
    assert query("op", path, op="gloo:all_reduce")["total_ns"] == 17 * MS


def add_ops(plane, line_name, *ops):
    """Each op is its line of HLO, its category, its start, its duration and more stats."""
    line = plane.line(line_name)
    for text, category, start, duration, stats in ops:
        known = {"hlo_category": category, "program_id": 7, "flops": 0} | stats
        line.event(plane.metadata(text, text[1:].split()[0], known), start, duration)


def tpu(*ops):
    space = Space()
    add_ops(space.plane("/device:TPU:0", device_type_string="TPU v4"), "XLA Ops", *ops)
    return space


def fusion(name, start, duration, flops=0):
    return (f"%{name} = f32[8]{{0}} fusion(f32[8]{{0}} %x)", "loop fusion", start, duration, {"flops": flops})


def test_a_mosaic_plane_is_no_device(query, tmp_path):
    space = tpu(fusion("attention", 0, 10 * MS))
    space.plane("/device:CUSTOM:MOSAIC:0").line("block 0").event("softmax", MS, 5 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert query("overview", path)["busy_ns"] == 10 * MS
    assert self_times(query, path) == {"attention": 10 * MS}
    assert "softmax" in by_name(query("events", path)["rows"])


def test_a_sparse_cores_ops_are_its_own(query, tmp_path):
    space, sparse = tpu(fusion("dense", 0, 10 * MS)), "/device:TPU:0 SparseCore 0"
    add_ops(space.plane(sparse), "Sparse Core Ops", fusion("lookup", 0, 30 * MS))
    path = space.write(tmp_path / "h.xplane.pb")
    ops = query("ops", path)
    assert (ops["self_ns"], ops["sparse_core_ns"], by_name(ops["rows"], "share")) == (10 * MS, 30 * MS, {"dense": 1})
    assert query("op_profile", path)["root"]["self_ns"] == 10 * MS
    assert self_times(query, path, device=sparse) == {"lookup": 30 * MS}
    assert query("op", path, op="lookup")["total_ns"] == 30 * MS


@pytest.mark.parametrize(("inner_flops", "all_flops"), [(10**9, 10**9), (0, 10**9), (8, 10**9 + 8)])
def test_an_op_that_holds_ops_does_not_add_their_flops_again(query, tmp_path, inner_flops, all_flops):
    space = tpu(fusion("outer", 0, 10 * MS, 10**9), fusion("inner", MS, 8 * MS, inner_flops))
    path = space.write(tmp_path / "h.xplane.pb")
    assert query("overview", path)["utilization"]["flops"] == all_flops
    assert query("op_profile", path)["root"]["flops"] == all_flops
    assert query("utilization", path)["rows"][0]["flops_per_s"] == pytest.approx(all_flops / 0.01)
    assert by_name(query("ops", path)["rows"], "flops")["outer"] == 10**9


def copy(number, start, wait, end, source="", result="", attributes=""):
    """The two ops of an asynchronous copy of 4 MB between memory spaces."""
    source, result = (f"f32[1000000]{{0{space}}}" for space in (source, result))
    both, stats = f"({result}, {source}, u32[])", {"bytes_accessed": 4_000_000}
    return [
        (f"%copy-start.{number} = {both} copy-start({source} %p){attributes}", "copy-start", start, 1, stats),
        (
            f"%copy-done.{number} = {result} copy-done({both} %copy-start.{number})",
            "copy-done",
            wait,
            end - wait,
            stats,
        ),
    ]


def test_copies_from_the_host_queue_for_the_link(query, tmp_path):
    ops = [each for n in range(3) for each in copy(n, n, n * MS + 10, (n + 1) * MS, source=":S(5)")]
    path = tpu(*sorted(ops, key=lambda each: each[2])).write(tmp_path / "h.xplane.pb")
    rates = query("utilization_curve", path, buckets=3)["curves"]["host_link_bytes_per_s"]
    assert rates == pytest.approx([4e9] * 3, rel=1e-3)


def test_a_prefetch_that_found_its_data_in_place_moves_no_bytes(query, tmp_path):
    prefetch = {"result": ":S(3)", "attributes": ", cross_program_prefetch_index=0"}
    ops = copy(0, 0, 10, MS, **prefetch) + copy(0, MS + 10, MS + 20, MS + 50, **prefetch)
    path = tpu(*ops, fusion("f", MS + 50, MS - 50, 8)).write(tmp_path / "h.xplane.pb")
    rates = query("utilization_curve", path, buckets=2)["curves"]["memory_bytes_per_s"]
    assert rates == pytest.approx([4e9, 0], abs=1e6)
    assert query("utilization", path)["rows"][0]["memory_bytes_per_s"] == pytest.approx(2e9, rel=1e-3)
    assert query("overview", path)["utilization"]["hbm_bytes"] == 4_000_000
    done = by_name(query("ops", path)["rows"])["copy-done.0"]
    assert (done["count"], done["bytes"]) == (2, 8_000_000)


@pytest.mark.parametrize("name", ["tpu-v6e-4chip-inference", "tpu-v4-jax-matmul-50"])
def test_no_curve_of_a_real_tpu_passes_its_ceiling(query, corpus, name):
    curves = query("utilization_curve", corpus / name)["curves"]
    assert 0.5 < max(max(curves[key] or [0]) for key in ("memory_share", "host_link_share")) <= 1


def test_the_ops_that_tf_data_runs_are_no_work(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")

    def add(line, name, start):
        line.event(host.metadata(f"{name}:{name}", name), start, MS)

    add(host.line("tf_Compute/1"), "MatMul", 0)
    add(host.line("tf_data_private_threadpool/2"), "DecodeJpeg", 2 * MS)
    add(host.line("tf_Compute/3").event("Iterator::Root::Map", 4 * MS, 3 * MS), "Cast", 5 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert query("overview", path)["busy_ns"] == MS
    assert self_times(query, path) == {"MatMul": MS}
    assert self_times(query, path, side="host") == {"MatMul": MS, "DecodeJpeg": MS, "Cast": MS}


def test_the_idle_page_and_the_finding_have_one_figure(query, tmp_path):
    trace = Trace()
    trace.python("profiler.py(1): start_trace", 0, 50 * MS)
    for step in range(4):
        start = (50 + 10 * step) * MS
        trace.step(step, start, 10 * MS)
        trace.python("train.py(3): tidy", start, 6 * MS)
        trace.launch("gemm", at_ns=start + 6 * MS, start_ns=start + 6 * MS, duration_ns=4 * MS)
    trace.python("profiler.py(2): stop_trace", 90 * MS, 70 * MS)
    path = trace.write(tmp_path / "h.json")
    gaps, finding = query("gaps", path), query("overview", path)["findings"][0]
    (cause,) = gaps["causes"]
    assert finding["at_stake_ns"] == gaps["device_means"]["other_idle_ns"] == 24 * MS
    assert gaps["total_ns"] == cause["total_ns"] == cause["other_idle_ns"] == 24 * MS
    assert query("gaps", path, start_ns=0, end_ns=160 * MS)["total_ns"] == 144 * MS
