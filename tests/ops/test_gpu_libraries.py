"""What graphs, torch.compile and vendors' libraries leave in a GPU's capture."""

import pytest
from support import Instruction, Program, Space, Trace
from support.operators import Operators, Tensor, inputs
from support.samples import MS, US
from support.scan import by_name


def on_stream(folder, program, kernels):
    """Each kernel is given as its name and its op. The capture records no launches."""
    space = Space()
    space.add_program(program)
    stream = space.plane("/device:GPU:0").line("Stream #1")
    for at, (name, op) in enumerate(kernels):
        stats = {"correlation_id": at + 1, "hlo_op": op, "program_id": program.id, "kernel_details": "regs:1"}
        stream.event(name, at * US, US, stats)
    return space.write(folder / "h.xplane.pb")


def test_an_op_that_starts_with_one_kernel_twice_runs_once(query, tmp_path):
    program = Program("jit_f", 7).computation("main", Instruction("a", "add"), Instruction("b", "custom-call"))
    path = on_stream(tmp_path, program, [("add", "a"), ("fill", "b"), ("fill", "b"), ("work", "b")] * 3)
    assert by_name(query("ops", path)["rows"], "count") == {"a": 3, "b": 3}


def test_the_only_op_of_a_program_runs_each_time(query, tmp_path):
    path = on_stream(tmp_path, Program("jit_f", 7).computation("main", Instruction("a", "add")), [("add", "a")] * 3)
    assert by_name(query("ops", path)["rows"], "count") == {"a": 3}


@pytest.mark.parametrize(
    ("way", "changes", "flops"),
    [
        ("forward", {}, 2 * 8 * 200 * (16 + 32)),
        ("forward", {"mask_type": 2}, 2 * 8 * 55 * (16 + 32)),
        ("backward", {"mask_type": 4}, 2 * 8 * 155 * (3 * 16 + 2 * 32)),
        ("forward", {"mask_type": 3}, None),
        ("forward", {"window_size_left": 4}, None),
    ],
)
def test_transformer_engines_attention(query, tmp_path, way, changes, flops):
    settings = {"attn_heads": 4, "input_batch": 2, "kv_max_seqlen": 20, "q_max_seqlen": 10, "mask_type": 0}
    settings |= {"qk_head_dim": 16, "v_head_dim": 32, "window_size_left": -1} | changes
    config = "{" + ", ".join(f"{key} = {value} : i64" for key, value in settings.items()) + "}"
    call = Instruction("op", "custom-call", target=f"te_fused_attn_{way}_ffi", backend_config=config)
    (row,) = query("ops", on_stream(tmp_path, Program("jit_f", 7).computation("main", call), [("k", "op")]))["rows"]
    assert (row["category"], row["flops"]) == ("library attention", flops)


def test_generated_kernels_are_not_what_they_are_named_after(query, tmp_path):
    wanted = {
        "triton_red_fused_addmm_native_layer_norm_1": "generated reduction",
        "triton_poi_fused__scaled_dot_product_flash_attention_all_reduce_2": "generated pointwise",
        "triton_tem_fused_mm_relu_3": "matrix product",
        "symm_mem::multimem_all_reduce_": "communication",
    }
    trace = Operators()
    for name in wanted:
        trace.call((name, inputs(Tensor([8]))))
    assert by_name(query("ops", trace.write(tmp_path / "h.pt.trace.json"))["rows"], "category") == wanted


def test_kernels_of_a_graph_say_why_they_have_no_operator(query, tmp_path):
    trace = Trace()
    trace.span("cudaGraphLaunch", 0, US, cat="cuda_runtime", args={"correlation": 50})
    for at, name in enumerate(["gemm", "norm"], 1):
        trace.kernel(name, at * MS, MS, args={"correlation": 50})
    trace.launch("own", at_ns=2 * US, start_ns=3 * MS, duration_ns=2 * MS)
    ops = query("ops", trace.write(tmp_path / "h.pt.trace.json"))
    replayed = dict.fromkeys(["gemm", "norm"], "replayed from a graph")
    assert by_name(ops["rows"], "category") == replayed | {"own": "launched outside any operator"}
    assert any(note.startswith("50.0%") and "graph" in note for note in ops["notes"])


@pytest.mark.parametrize(("passes", "steps"), [(1, 0), (4, 4)])
def test_a_module_that_layers_share_marks_no_steps(query, tmp_path, passes, steps):
    trace = Trace()
    for start in range(0, passes * 10 * MS, 10 * MS):
        trace.python("nn.Module: Model_0", start, 9 * MS)
        for at in range(start, start + 8 * MS, MS):
            trace.python("nn.Module: Rotary_0", at + US, 100 * US)
            trace.operator("aten::mul", at + 2 * US, 50 * US)
    assert query("overview", trace.write(tmp_path / "h.pt.trace.json"))["steps"]["count"] == steps


def test_a_copy_to_pageable_memory_is_a_wait(query, tmp_path):
    trace = Trace()
    for at in range(0, 50 * MS, 10 * MS):
        trace.operator("aten::mm", at, 20 * US)
        trace.launch("gemm", at_ns=at + US, start_ns=at + 20 * US, duration_ns=6 * MS)
        trace.operator("aten::to", at + 30 * US, 6 * MS)
        trace.operator("aten::copy_", at + 31 * US, 5999 * US)
        times = {"at_ns": at + 32 * US, "call_ns": 5995 * US, "start_ns": at + 6020 * US, "duration_ns": US}
        trace.launch("Memcpy DtoH (Device -> Pageable)", **times, category="gpu_memcpy")
    findings = query("overview", trace.write(tmp_path / "h.pt.trace.json"))["findings"]
    said = "5 times, above all in aten::to. After 4 of those waits"
    assert [said in item["text"] for item in findings if item["code"] == "host_sync"] == [True]


@pytest.mark.parametrize(
    ("name", "shapes", "size"),
    [
        ("_C::rms_norm", [[4, 8], [4, 8], [8]], 2 * (32 + 32 + 8)),
        ("_C::silu_and_mul", [[4, 8], [4, 16]], 2 * (32 + 64)),
        ("_C::fused_add_rms_norm", [[4, 8], [4, 8], [8]], 2 * (4 * 32 + 8)),
    ],
)
def test_the_passes_of_vllm(query, tmp_path, name, shapes, size):
    trace = Operators().call((name, inputs(*map(Tensor, shapes))))
    assert by_name(query("ops", trace.write(tmp_path / "h.pt.trace.json"))["rows"], "bytes") == {name: size}


@pytest.mark.parametrize("producer", ["data.py(3): augment", None])
def test_a_wait_on_a_queue_names_the_producer_or_else_the_caller(query, tmp_path, producer):
    trace = Trace()
    for step, at in enumerate(range(0, 50 * MS, 10 * MS)):
        trace.step(step, at, 10 * MS)
        for depth, name in enumerate(["train.py(9): take", "queue.py(154): get", "threading.py(323): wait"], 1):
            trace.python(name, at + depth, 8 * MS - 2 * depth)
        if producer:
            trace.python(producer, at, 8 * MS, tid=2)
        trace.launch("gemm", at_ns=at + 8 * MS, start_ns=at + 8 * MS + US, duration_ns=2 * MS - US)
    causes = query("gaps", trace.write(tmp_path / "h.pt.trace.json"))["causes"]
    assert causes[0]["name"] == (producer or "train.py(9): take")


def idle_finding(query, folder, name, category, stall_ns):
    trace, at = Trace(), 0
    for work_ns in (stall_ns, stall_ns // 8, 3 * stall_ns, stall_ns // 2, stall_ns):
        trace.launch("gemm", at_ns=at, start_ns=at + US, duration_ns=work_ns - US)
        trace.span(name, at + work_ns, stall_ns, cat=category)
        at += work_ns + stall_ns
    findings = query("overview", trace.write(folder / "h.pt.trace.json"))["findings"]
    return next(item for item in findings if item["code"] == "device_idle")


@pytest.mark.parametrize(
    ("call", "stall_ns", "advice"),
    [("cudaFree", MS, "allocator"), ("hipLaunchKernel", 50 * MS, "loading"), ("cudaLaunchKernel", MS, "is slow")],
)
def test_the_advice_fits_the_runtimes_call(query, tmp_path, call, stall_ns, advice):
    assert advice in idle_finding(query, tmp_path, call, "cuda_runtime", stall_ns)["next_step"]


def test_a_long_path_gives_way_to_its_function(query, tmp_path):
    frame = "package/" * 9 + "images.py(235): preprocess"
    assert "/images.py(235): preprocess," in idle_finding(query, tmp_path, frame, "python_function", MS)["text"]


def test_what_torch_compile_traces_is_not_computed(query, tmp_path):
    trace, product = Trace(), inputs(Tensor([3, 5]), Tensor([5, 7]))
    trace.step(1, 0, 10 * MS)
    trace.operator("dynamo", 0, 8 * MS)
    trace.operator("bytecode_tracing", MS, 4 * MS)
    trace.operator("aten::mm", 2 * MS, MS, product)
    trace.operator("aten::mm", 8 * MS, 2 * MS, product)
    path = trace.write(tmp_path / "h.pt.trace.json")
    overview = query("overview", path)
    assert [overview["steps"]["parts"][part] for part in ("compile_ns", "compute_ns")] == [8 * MS, 2 * MS]
    assert (overview["findings"][0]["code"], overview["utilization"]["flops"]) == ("compiling", 210)


def test_a_compiled_region_does_not_hide_the_kernels_of_its_graph(query, tmp_path):
    trace, region = Trace(), "Torch-Compiled Region: 0/0"
    trace.python("model.py(4): forward", 0, 12 * US)
    trace.python("/tmp/torchinductor_user/ab/cab.py(90): call", 1, 11 * US)
    trace.operator(region, 2, 10 * US)
    trace.span("cudaGraphLaunch", US, US, cat="cuda_runtime", args={"correlation": 50})
    for at, name in enumerate(["gemm", "norm", "gemm"], 1):
        trace.kernel(name, at * MS, MS, args={"correlation": 50})
    rows = query("ops", trace.write(tmp_path / "h.pt.trace.json"))["rows"]
    assert by_name(rows, "self_ns") == {"gemm": 2 * MS, "norm": MS, region: 0}
    assert by_name(rows, "total_ns")[region] == 3 * MS
    assert by_name(rows, "source")["gemm"] == "model.py:4"
