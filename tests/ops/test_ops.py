"""Ops, the op profile, the details of one op and kernels."""

import pytest
from support import Instruction, Program, Ref, Space, Trace
from support.samples import MS, US, gpu_program
from support.scan import by_name, diagnostics, walk
from support.spans import FORMATS, write_spans
from support.tpu_training import EVAL_ID, TRAIN_ID


def figures(answer, *keys):
    return {name: tuple(row[key] for key in keys) for name, row in by_name(answer["rows"]).items()}


def test_an_xla_op_counts_runs_not_kernels(query, sample):
    assert figures(query("ops", sample("jax-gpu")), "count", "total_ns", "p50_ns", "activity", "source") == {
        "custom-call.1": (8, 32 * MS, 4 * MS, "compute", "model.py:11"),
        "loop_multiply_fusion": (8, 16 * MS, 2 * MS, "compute", "model.py:22"),
        "all-reduce.1": (8, 16 * MS, 2 * MS, "communication", "train.py:42"),
    }


def test_a_pytorch_operator_has_the_work_launched_inside_it(query, sample):
    ops = figures(query("ops", sample("pytorch-gpu")), "count", "total_ns", "self_ns")
    assert ops["aten::mm"] == (16, 40 * MS, 40 * MS)
    assert ops["aten::linear"] == (8, 16 * MS, 0)
    assert ops["aten::copy_"] == (8, 4 * MS, 4 * MS)
    host = figures(query("ops", sample("pytorch-gpu"), side="host"), "count", "total_ns", "self_ns")
    assert host["aten::linear"] == (8, 2400 * US, 800 * US)


def test_an_operator_inside_its_namesake_is_not_counted_twice(query, tmp_path):
    trace = Trace()
    trace.operator("aten::sum", 0, 100)
    trace.operator("aten::sum", 10, 80)
    trace.launch("reduce", at_ns=20, start_ns=200, duration_ns=50)
    ops = query("ops", trace.write(tmp_path / "h.pt.trace.json"))
    assert figures(ops, "total_ns", "self_ns") == {"aten::sum": (50, 50)}


def test_kernels_launched_before_recording_count(query, tmp_path):
    trace = Trace()
    trace.kernel("early", 0, 300)
    trace.operator("aten::mm", 100, 100)
    trace.launch("gemm", at_ns=120, start_ns=300, duration_ns=700)
    path = trace.write(tmp_path / "h.pt.trace.json")
    ops = by_name(query("ops", path)["rows"], "self_ns")
    assert ops.pop("aten::mm") == 700
    ((name, time),) = ops.items()
    assert "before" in name
    assert (time, query("overview", path)["busy_ns"]) == (300, 1000)


def test_a_window_counts_the_time_inside_it(query, sample):
    ops = query("ops", sample("jax-gpu"), start_ns=2 * MS, end_ns=6 * MS)
    assert figures(ops, "count", "self_ns") == {"custom-call.1": (1, 3 * MS), "loop_multiply_fusion": (1, MS)}


def test_two_programs_that_both_have_fusion_1(query, sample):
    path = sample("tpu-training")
    rows = {row["program_id"]: row for row in query("ops", path, q="fusion.1")["rows"]}
    assert {key: row["source"] for key, row in rows.items()} == {
        str(TRAIN_ID): "model.py:12",
        str(EVAL_ID): "model.py:70",
    }
    assert (rows[str(TRAIN_ID)]["flops"], rows[str(EVAL_ID)]["flops"]) == (12 << 20, 12 << 10)
    for program_id, row in rows.items():
        card = query("op", path, op="fusion.1", program_id=program_id)
        assert {key: card[key] for key in row} == row
        assert query("event", path, id=card["runs"]["rows"][0]["id"])["op"]["program_id"] == program_id


def test_ops_without_a_program_id_take_it_from_their_module(query, tmp_path):
    """The input imitates the trace.json.gz that JAX writes for a TPU."""
    trace = Trace()
    trace.name_process(1, "/device:TPU:0")
    trace.name_thread(1, 1, "XLA Modules")
    trace.name_thread(1, 2, "XLA Ops")
    for start, module, length in [(0, "jit_f(11)", 3 * US), (10 * US, "jit_g(22)", 5 * US)]:
        trace.span(module, start, length + 2, pid=1, tid=1)
        args = {"hlo_category": "loop fusion", "long_name": "%fusion = f32[8] fusion()", "model_flops": "64"}
        trace.span("fusion", start + 1, length, pid=1, tid=2, args=args)
    path = trace.write(tmp_path / "h.trace.json")
    rows = query("ops", path)["rows"]
    assert [(row["program_id"], row["self_ns"], row["flops"]) for row in rows] == [
        ("22", 5 * US, 64),
        ("11", 3 * US, 64),
    ]
    assert by_name(query("ops", path, group="module")["rows"], "self_ns") == {"jit_f(11)": 3 * US, "jit_g(22)": 5 * US}


def test_impossible_launch_details_are_unknown(query, tmp_path):
    space = Space()
    details = "regs:2191500840 static_shared:32462 dynamic_shared:0 grid:8,1,1 block:256,1,1 occ_pct:0"
    space.plane("/device:GPU:0").line("Stream #1").event("k", 0, MS, {"kernel_details": details})
    (row,) = query("kernels", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert (row["registers"], row["grid"]) == (None, "8,1,1")


def test_a_tpu_op_takes_the_time_that_the_device_measured(query, tmp_path):
    space = Space()
    line = space.plane("/device:TPU:0").line("XLA Ops")
    for name, start, drawn, measured in [("while", 0, 10, 7), ("stretched", 1, 5, 2), ("true", 6, 3, 3)]:
        line.event(name, start * MS, drawn * MS, {"device_duration_ps": measured * MS * 1000})
    path = space.write(tmp_path / "h.xplane.pb")
    wanted = {"while": (7 * MS, 2 * MS), "stretched": (2 * MS, 2 * MS), "true": (3 * MS, 3 * MS)}
    assert figures(query("ops", path), "total_ns", "self_ns") == wanted
    assert [row["duration_ns"] for row in query("events", path)["rows"]] == [10 * MS, 5 * MS, 3 * MS]
    overview = query("overview", path)
    assert (overview["busy_ns"], diagnostics(overview)) == (10 * MS, {"clock_drift": 2})
    halves = [query("ops", path, q="stretched", **{edge: 3 * MS}) for edge in ("start_ns", "end_ns")]
    assert sum(half["rows"][0]["self_ns"] for half in halves) == pytest.approx(2 * MS)


def test_rematerialized_time(query, sample):
    rows = query("ops", sample("tpu-training"))["rows"]
    assert [(row["name"], row["rematerialized_ns"] == row["self_ns"]) for row in rows if row["rematerialized_ns"]] == [
        ("fusion.4.remat", True)
    ]


@pytest.mark.parametrize(("stat", "metadata_id"), [("Hlo Proto", None), ("HLO Proto", None), ("Hlo Proto", 1)])
def test_programs_are_found_however_they_are_stored(query, tmp_path, stat, metadata_id):
    space = Space()
    other = Program("jit_init", 3).computation("main", Instruction("custom-call.1", "add", stack=[("init.py", "f", 1)]))
    space.add_program(other, stat=stat, metadata_id=metadata_id and 7)
    space.add_program(gpu_program(), stat=stat, metadata_id=metadata_id)
    line = space.plane("/host:CPU").line("tf_XLAEigen/1")
    line.event("custom-call.1", 0, MS, {"hlo_op": "custom-call.1", "hlo_module": "jit_step", "program_id": 7})
    ops = query("ops", space.write(tmp_path / "h.xplane.pb"))
    assert figures(ops, "source", "self_ns") == {"custom-call.1": ("model.py:11", MS)}


def test_jax_on_cpu_has_ops_on_many_threads(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    for number in range(2):
        stats = {"hlo_op": Ref("dot.1"), "hlo_module": Ref("jit_f"), "program_id": 0, "run_id": number}
        host.line(f"tf_XLAEigen/{number}").event("dot.1", number * MS, 2 * MS, stats).event("end: dot.1", 4 * MS, 0)
    path = space.write(tmp_path / "h.xplane.pb")
    assert figures(query("ops", path), "program_id", "count", "self_ns") == {"dot.1": ("0", 2, 7 * MS)}
    assert query("overview", path)["busy_ns"] == 4 * MS


def test_kernels_of_a_command_buffer_go_back_to_their_ops(query, tmp_path):
    space = Space()
    numbered = Instruction("input_reduce_fusion.2", "fusion")
    space.add_program(gpu_program().computation("entry", numbered))
    stream = space.plane("/device:GPU:0").line("Stream #7(Compute)")
    stats = {"hlo_op": "command_buffer_1", "hlo_module": "jit_step", "program_id": 7, "correlation_id": 1}
    stats["kernel_details"] = "regs:1"
    stream.event("loop_multiply_fusion", 0, 5 * MS, stats).event("input_reduce_fusion_2", 5 * MS, 3 * MS, stats)
    stream.event("some_library_kernel", 8 * MS, 2 * MS, stats)
    ops = query("ops", space.write(tmp_path / "h.xplane.pb"))
    wanted = {"loop_multiply_fusion": 5 * MS, "input_reduce_fusion.2": 3 * MS, "command_buffer_1": 2 * MS}
    assert by_name(ops["rows"], "self_ns") == wanted
    assert any("20" in note and "%" in note for note in ops["notes"])


def test_a_large_program_and_a_call_without_operands(query, tmp_path):
    items = [Instruction(f"custom-call.{n}", "custom-call", "f32[]", target="t", op_name="x" * 60) for n in range(3000)]
    space, program = Space(), Program("jit_big", 5).computation("main", *items)
    assert len(program.encode()) > 300 << 10
    space.add_program(program)
    line = space.plane("/host:CPU").line("main")
    line.event("custom-call.2999", 0, 0, {"hlo_op": "custom-call.2999", "hlo_module": "jit_big", "program_id": 5})
    card = query("op", space.write(tmp_path / "h.xplane.pb"), op="custom-call.2999", program_id=5)
    assert "custom-call()" in card["hlo"]
    assert (card["count"], card["flops_per_s"]) == (1, None)


@pytest.mark.parametrize("name", ["tpu-training", "jax-gpu-2host", "pytorch-gpu"])
def test_every_grouping_has_the_same_sum(serve, sample, name):
    server = serve(sample(name))
    total = server.get("ops")["self_ns"]
    for group in ("op", "category", "module", "scope", "source"):
        rows = server.rows("ops", group=group)
        assert (sum(row["self_ns"] for row in rows), sum(row["share"] for row in rows)) == pytest.approx((total, 1))
    for by in ("program", "scope", "source"):
        root = server.get("op_profile", by=by)["root"]
        assert root["self_ns"] == total
        for node in walk(root):
            if node["type"] not in ("op", "fused"):
                times = [child["self_ns"] for child in node["children"]]
                assert (sum(times), times) == (node["self_ns"], sorted(times, reverse=True))


def test_an_op_card(query, sample):
    path = sample("jax-gpu")
    card = query("op", path, op="custom-call.1", program_id=7, limit=3)
    assert [(row["count"], row["total_ns"]) for row in card["kernels"]] == [(8, 24 * MS), (8, 8 * MS)]
    assert (card["runs"]["total"], [row["duration_ns"] for row in card["runs"]["rows"]]) == (8, [4 * MS] * 3)
    assert sum(item["count"] for item in card["histogram"]) == 8
    assert "tanh(" in "".join(query("op", path, op="loop_multiply_fusion", program_id=7)["fused"])
    assert "tanh.1" in [node["name"] for node in walk(query("op_profile", path)["root"]) if node["type"] == "fused"]
    shapes = query("op", sample("pytorch-gpu"), op="aten::mm")["shapes"]
    assert [(row["count"], row["total_ns"]) for row in shapes if "512" in (row["shapes"] or "")] == [(8, 16 * MS)]


def test_quantiles_of_runs(query, tmp_path):
    space = Space()
    line = space.plane("/device:TPU:0").line("XLA Ops")
    for number in range(200):
        line.event("fusion", number * 1000, 1 + number * 37 % 200)
    ops = query("ops", space.write(tmp_path / "h.xplane.pb"))
    assert figures(ops, "mean_ns", "p50_ns", "p99_ns") == {"fusion": (100.5, 100, 198)}


def test_kernel_columns(query, sample):
    keys = ("count", "total_ns", "registers", "shared_bytes", "occupancy", "launch_delay_ns", "op", "tensor_core")
    answer = query("kernels", sample("jax-gpu"))
    gemm = figures(answer, *keys)["sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n"]
    assert gemm == (8, 24 * MS, 64, 3072, 0.5, pytest.approx(790 * US, abs=10 * US), "custom-call.1", "yes")
    assert (answer["total_ns"], answer["tensor_core_ns"]) == (64 * MS, 24 * MS)
    answer = query("kernels", sample("pytorch-gpu"))
    assert (answer["total"], answer["total_ns"]) == (4, 56 * MS), "a memcpy is not a kernel"
    assert figures(answer, "op", "registers")["vectorized_elementwise_kernel"] == ("aten::relu", 32)


@pytest.mark.parametrize("form", FORMATS)
def test_what_the_names_of_kernels_say(query, tmp_path, form):
    collectives = [
        "ncclKernel_AllGather_RING_LL_Sum_int8_t",
        "rccl_main_kernel",
        "void dpsk::ep::internode::dispatch<4>()",
        "void deep_ep::intranode::combine<8>()",
        "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>()",
    ]
    tensor_core = {"ampere_fp16_s16816gemm_fp16_128x128": "yes", "volta_sgemm_128x64_nn": "no", "my_kernel": "unknown"}
    names = [*collectives, *tensor_core, "reduce_kernel", "gather_kernel", "broadcast_fusion"]
    rows = query("kernels", write_spans(tmp_path, form, {}, [(name, n, 1) for n, name in enumerate(names)]))["rows"]
    assert {row["name"] for row in rows if row["activity"] == "communication"} == set(collectives)
    assert tensor_core.items() <= by_name(rows, "tensor_core").items()


@pytest.mark.parametrize("limit", [0, 1, 3])
def test_a_limited_tree_keeps_the_costliest_ops_and_every_sum(serve, sample, limit):
    server = serve(sample("tpu-training"))
    whole, cut = (list(walk(server.get("op_profile", **more)["root"])) for more in ({}, {"limit": limit}))
    all_ops, ops = (sorted((n["self_ns"] for n in nodes if n["type"] == "op"), reverse=True) for nodes in (whole, cut))
    assert ops == all_ops[:limit]
    assert sum(int(node["name"][1:].split()[0]) for node in cut if node["type"] == "others") == len(all_ops) - limit
    for node in cut:
        if node["type"] not in ("op", "fused", "others"):
            for key in "self_ns", "count":
                assert sum(child[key] for child in node["children"]) == node[key]


def test_thousands_of_ops_and_kernels_are_each_summed_and_in_order(serve, tmp_path):
    trace, count = Trace(), 9000  # enough for the work to be split between threads
    times = [1 + number * 37 % count for number in range(count)]
    for run in range(2 * count):
        number, start = run % count, run * 10_000
        trace.operator(f"op {number}", start, 100)
        trace.launch(f"kernel {number}", at_ns=start + 10, start_ns=start + 200, duration_ns=times[number])
    server = serve(trace.write(tmp_path / "h.pt.trace.json"))
    order = sorted(range(count), key=lambda number: -times[number])
    ops = [(row["name"], row["self_ns"], row["p50_ns"]) for row in server.rows("ops")]
    assert ops == [(f"op {number}", 2 * times[number], times[number]) for number in order]
    kernels = [(row["name"], row["op"], row["mean_ns"]) for row in server.rows("kernels")]
    assert kernels == [(f"kernel {number}", f"op {number}", times[number]) for number in order]


def test_a_kernel_that_two_operators_launch_in_turn_belongs_to_the_costlier(query, tmp_path):
    trace = Trace()
    for run, (name, duration_ns) in enumerate([("aten::add", 30), ("aten::mul", 50), ("aten::add", 30)]):
        trace.operator(name, run * 1000, 100)
        trace.launch("pointwise", at_ns=run * 1000 + 10, start_ns=run * 1000 + 200, duration_ns=duration_ns)
    kernels = query("kernels", trace.write(tmp_path / "h.pt.trace.json"))
    assert figures(kernels, "op", "op_count") == {"pointwise": ("aten::add", 2)}


@pytest.mark.parametrize("group", ["category", "module", "scope", "source"])
def test_a_filter_finds_the_ops_of_a_group_when_asked(serve, sample, group):
    server = serve(sample("tpu-training"))
    rows = [row for row in server.rows("ops", group=group) if not row["name"].startswith("(")]
    found = server.rows("ops", q=rows[0]["name"], match="groups")
    assert rows[0]["self_ns"] <= sum(row["self_ns"] for row in found)
    assert all(rows[0]["name"] in row["name"] for row in server.rows("ops", q=rows[0]["name"]))
    assert server.rows("ops", q="no such thing", match="groups") == []


def test_an_operator_is_placed_by_frames_far_above_it(query, tmp_path):
    trace, depth = Trace(), 3000
    frames = ["train.py(7): main", "nn.Module: Net_0", "torch/utils/checkpoint.py(9): recompute_fn"]
    for level, name in enumerate(frames + ["torch/walk.py(1): visit"] * depth):
        trace.python(name, level, 100_000 - 2 * level)
    for level in range(depth):
        trace.operator("inner" if level else "outer", 10_000 + level, 20_000 - 2 * level)
    trace.launch("kernel", at_ns=20_000, start_ns=21_000, duration_ns=500)
    path = trace.write(tmp_path / "h.pt.trace.json")
    assert figures(query("ops", path), "source", "scope", "rematerialized_ns")["inner"] == ("train.py:7", "Net_0", 500)
    assert [(row["name"], row["total_ns"]) for row in query("op", path, op="outer")["kernels"]] == [("kernel", 500)]
