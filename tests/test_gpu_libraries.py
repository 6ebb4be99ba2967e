"""What graphs, torch.compile and vendors' libraries leave in a GPU's capture."""

import pytest
from support import Instruction, Program, Space, Trace
from support.operators import Operators, Tensor, inputs
from support.samples import MS, US
from support.scan import by_name


def on_stream(folder, program, kernels):
    """Each kernel is its name and its op. No launch is recorded."""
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


@pytest.mark.parametrize(("passes", "steps"), [(1, 0), (4, 3)])
def test_a_module_that_layers_share_marks_no_steps(query, tmp_path, passes, steps):
    trace = Trace()
    for start in range(0, passes * 10 * MS, 10 * MS):
        trace.python("nn.Module: Model_0", start, 9 * MS)
        for at in range(start, start + 8 * MS, MS):
            trace.python("nn.Module: Rotary_0", at + US, 100 * US)
            trace.operator("aten::mul", at + 2 * US, 50 * US)
    assert query("overview", trace.write(tmp_path / "h.pt.trace.json"))["steps"]["count"] == steps
