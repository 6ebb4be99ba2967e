"""Work without an operator gets the owner that covers it, and tables total by the user's own scopes and passes."""

import pytest
from support import Instruction, Program, Space, Trace
from support.samples import MS, US
from support.scan import by_name

PASSES = ("forward_ns", "backward_ns", "rematerialized_ns")


def figures(reply, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in reply["rows"]}


def write(trace, folder):
    return trace.write(folder / "h.pt.trace.json")


def test_a_kernel_without_an_operator_belongs_to_what_covers_its_launch(query, tmp_path):
    trace = Trace()
    trace.annotation("experts", 0, 100)
    trace.python("model.py(3): route", 200, 100)
    for at, name in [(10, "grouped_gemm"), (210, "router"), (410, "stray")]:
        trace.launch(name, at_ns=at, start_ns=1000 + at, duration_ns=100)
    path = write(trace, tmp_path)
    ops = query("ops", path)
    assert figures(ops, "owner", "category", *PASSES) == {
        "grouped_gemm": ("experts", "custom kernel", None, None, None),
        "router": ("model.py(3): route", "custom kernel", None, None, None),
        "stray": (None, "launched outside any operator", None, None, None),
    }
    assert [note[:5] for note in ops["notes"]] == ["33.3%"]
    assert figures(query("kernels", path), "op", "owner")["grouped_gemm"] == (None, "experts")


def test_work_without_a_launch_is_early_only_ahead_of_launched_work(query, tmp_path):
    trace = Trace()
    trace.kernel("early", 50, 100)
    trace.operator("aten::mm", 0, 100)
    trace.launch("gemm", at_ns=10, start_ns=200, duration_ns=100)
    trace.kernel("lost", 400, 10)
    trace.span("decode", 500, 100, cat="gpu_user_annotation", pid=0, tid=7)
    trace.kernel("covered", 510, 20)
    trace.annotation("load", 700, 200)
    trace.operator("aten::copy_", 710, 100)
    trace.span("Memcpy HtoD", 720, 30, cat="gpu_memcpy", pid=0, tid=8, args={"device": 0, "stream": 8})
    trace.span("Memcpy DtoH", 950, 30, cat="gpu_memcpy", pid=0, tid=8, args={"device": 0, "stream": 8})
    rows = figures(query("ops", write(trace, tmp_path)), "self_ns", "category", "owner", "scope")
    assert rows["(launched before recording began)"][0] == 100
    assert rows["lost"] == (10, "launch not recorded", None, None)
    assert rows["covered"] == (20, "custom kernel", "decode", "decode")
    assert rows["Memcpy HtoD"] == (30, "copy", "aten::copy_", "load")
    assert rows["Memcpy DtoH"] == (30, "launch not recorded", None, None)


def test_a_backward_op_without_its_forward_op_is_in_the_waiting_threads_annotation(query, tmp_path):
    trace = Trace()
    trace.operator("aten::relu", 0, 10, {"Sequence number": 9})
    trace.annotation("attn backward", 100, 200)
    trace.operator("AttentionBackward", 150, 100, {"Sequence number": 3}, tid=77)
    trace.launch("flash", at_ns=160, start_ns=200, duration_ns=50, tid=77)
    assert figures(query("ops", write(trace, tmp_path), group="scope"), *PASSES)["attn backward"] == (0, 50, 0)


def test_an_instruction_without_a_scope_belongs_to_the_loop_that_runs_it(query, tmp_path):
    program = Program("jit_step", 1)
    program.computation("body", Instruction("p", "parameter"), Instruction("copy.1", "copy", operands=["p"]))
    loop = Instruction("while.1", "while", operands=["x"], calls=["body", "body"], op_name="jit(step)/kernel/while")
    space = Space()
    space.add_program(program.computation("main", Instruction("x", "parameter"), loop))
    stats = {"hlo_op": "copy.1", "hlo_module": "jit_step", "program_id": 1, "kernel_details": "regs:1"}
    space.plane("/device:GPU:0").line("Stream #7(Compute)").event("copy_1", 0, MS, stats)
    rows = figures(query("ops", space.write(tmp_path / "h.xplane.pb")), "owner", "scope")
    assert rows == {"copy.1": ("while.1", "jit(step)/kernel")}


def tpu_ops(folder, ops):
    """Each op is (name, category, the framework's name, start, duration), in microseconds."""
    space = Space()
    line = space.plane("/device:TPU:0").line("XLA Ops")
    for name, category, scope, start, duration in ops:
        line.event(name, start * US, duration * US, {"hlo_category": category, "program_id": 1, "tf_op": scope})
    return space.write(folder / "h.xplane.pb")


def test_a_tpus_op_without_a_scope_belongs_to_the_loop_around_it(query, tmp_path):
    ops = [
        ("while.1", "while", "jit(f)/kernel/while", 0, 10),
        ("copy.1", "copy", "", 1, 5),
        ("copy.2", "copy", "", 10, 5),
    ]
    scopes = by_name(query("ops", tpu_ops(tmp_path, ops), group="scope")["rows"], "self_ns")
    assert scopes == {"kernel": 10 * US, "(no scope)": 5 * US}


@pytest.mark.parametrize(
    ("scope", "own"),
    [
        ("jit(f)/jit(main)/transpose(jvp(a/b))/vmap(c)/jit(_where)", "a/b/c"),
        ("jit(f)/body/cond/branch_1_fun/custom_vjp_call/ab,bc->ac", "body"),
        ("jit(f)/while/body/jit(attention)", "jit(f)/jit(attention)"),
        ("jit(f)/scan/shard_map/layer(3)", "scan/layer(3)"),
        ("gradient_tape/model/dense", "model/dense"),
    ],
)
def test_a_scope_keeps_only_the_users_names(query, tmp_path, scope, own):
    path = tpu_ops(tmp_path, [("fusion.1", "loop fusion", f"{scope}/mul", 0, 1)])
    assert [row["name"] for row in query("ops", path, group="scope")["rows"]] == [own]


def test_scan_and_remat_total_by_scope_and_pass(query, tmp_path):
    forward, backward = "jit(f)/jvp(net)/while/body/closed_call", "jit(f)/transpose(jvp(net))/while/body/closed_call"
    scopes = [f"{forward}/mlp", f"{backward}/checkpoint/mlp", f"{backward}/checkpoint/rematted_computation/mlp"]
    ops = [
        (f"fusion.{n}", "loop fusion", f"{scope}/mul", 10 * n, n + 1)
        for n, scope in enumerate([*scopes, "jit(f)/update"])
    ]
    path = tpu_ops(tmp_path, ops)
    assert figures(query("ops", path, group="scope"), *PASSES) == {"net/mlp": (US, 2 * US, 3 * US), "update": (0, 0, 0)}
    net = query("op_profile", path, by="scope")["root"]["children"][0]
    assert [net[key] for key in ("name", *PASSES)] == ["net", US, 2 * US, 3 * US]
    for params in ({"scope": "net/mlp"}, {"q": "net/mlp", "match": "groups", "limit": 1}):
        reply = query("ops", path, **params)
        assert (reply["total"], reply["self_ns"], reply["all_self_ns"]) == (3, 6 * US, 10 * US)


def checkpointed(node, gradient_args):
    """A forward op in "model/mlp", and a backward node that runs the op again before it works out a gradient."""
    trace = Trace()
    trace.annotation("model", 0, 200)
    trace.annotation("mlp", 10, 100)
    trace.operator("aten::addmm", 20, 50, {"Sequence number": 1})
    trace.operator(node, 1000, 500, {"Sequence number": 1}, tid=77)
    trace.annotation("mlp", 1010, 100, tid=77)
    trace.operator("aten::addmm", 1020, 50, {"Sequence number": 40}, tid=77)
    trace.operator("aten::mm", 1200, 50, gradient_args, tid=77)
    trace.launch("gemm", at_ns=30, start_ns=100, duration_ns=10)
    trace.launch("gemm", at_ns=1030, start_ns=1100, duration_ns=20, tid=77)
    trace.launch("other", at_ns=1210, start_ns=1300, duration_ns=40, tid=77)
    return trace


@pytest.mark.parametrize(
    ("gradient_args", "times"),
    [({}, (10, 40, 20)), ({"Sequence number": 41}, (10, 60, 0))],
    ids=["checkpoint", "create_graph"],
)
def test_recomputation_is_found_without_python_stacks(query, tmp_path, gradient_args, times):
    path = write(checkpointed("AddmmBackward0", gradient_args), tmp_path)
    assert figures(query("ops", path, group="scope"), *PASSES) == {"model/mlp": times}


def test_a_compiled_backward_pass_hides_its_recomputation(query, tmp_path):
    path = write(checkpointed("CompiledFunctionBackward", {"Sequence number": 41}), tmp_path)
    assert figures(query("ops", path), *PASSES)["aten::mm"] == (0, 40, None)


def test_a_finding_has_its_rows_figure_when_streams_overlap(query, tmp_path):
    trace = Trace()
    for stream, (name, ms) in enumerate([("long", 10), ("short", 8)]):
        trace.launch(name, at_ns=20 * stream, start_ns=100, duration_ns=ms * MS, stream=stream + 1)
    path = write(trace, tmp_path)
    (finding,) = [each for each in query("overview", path)["findings"] if each["code"] == "hot_op"]
    assert finding["at_stake_ns"] == by_name(query("ops", path)["rows"], "self_ns")["long"] == 10 * MS
    assert "(10 ms)" in finding["text"]
    assert query("kernels", path, q="short")["total_ns"] == 8 * MS


@pytest.mark.parametrize(("device_type", "reserved", "is_bound"), [(0, 0, True), (1, 1024, False)], ids=["cpu", "gpu"])
def test_a_peak_without_earlier_allocations_is_a_lower_bound(query, tmp_path, device_type, reserved, is_bound):
    trace = Trace()
    trace.operator("aten::empty", 0, 100)
    args = {"Total Allocated": 512, "Total Reserved": reserved, "Bytes": 512, "Device Type": device_type}
    trace.add("i", "[memory]", 10, cat="cpu_instant_event", s="t", args=args | {"Device Id": device_type - 1})
    (allocator,) = query("memory_profile", write(trace, tmp_path))["allocators"]
    assert (allocator["peak_bytes"], allocator["peak_is_lower_bound"]) == (512, is_bound)


def test_real_captures(query, corpus):
    cases = corpus.parent / "cases"
    if not cases.is_dir():
        pytest.skip("the real captures are not at ../shared/cases")
    scopes = by_name(query("ops", corpus / "kineto-h800-deepseek-train", group="scope")["rows"], "share")
    assert scopes.get("(no scope)", 0) < 0.01
    scopes = by_name(query("ops", cases / "jax-pallas", group="scope")["rows"], "self_ns")
    assert scopes["pallas/my_pallas_mm"] == pytest.approx(450 * MS, rel=0.02)
    count, *passes = figures(query("ops", cases / "torch-checkpointing"), "count", *PASSES)["aten::addmm"]
    assert (count, [time > 0 for time in passes]) == (72, [True, False, True])
    assert query("run", cases / "torch-checkpointing")["run"]["peak_is_lower_bound"] == 1
