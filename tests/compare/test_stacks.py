"""One model on two stacks or chips: what is fused in only one, and what the framework itself costs."""

import pytest
from support.comparing import as_json, printed
from support.hlo import Instruction, Program
from support.trace import Trace
from support.xspace import Space

US, STEP_NS, STEPS = 1000, 2_000_000, 8


def torch_run(folder, operators, *, python=False, device_lag_ns=0):
    """Each operator takes 30 µs on the host, of which a launch is the last 10, after 20 µs of Python. Its kernels
    share 10 µs, and start when the launch ends. `operators` has each one's name and number of kernels."""
    trace = Trace()
    for step in range(STEPS):
        begin = at = US + step * STEP_NS
        trace.step(step, begin, STEP_NS)
        for name, kernels in operators:
            if python:
                trace.python("model.py(3): forward", at, 50 * US)
            trace.operator(name, at + 20 * US, 30 * US)
            for number in range(kernels):
                length = 10 * US // kernels
                start = at + 50 * US + number * length + device_lag_ns
                call_ns = at + 40 * US + number * length
                trace.launch(f"k{number}", at_ns=call_ns, call_ns=length, start_ns=start, duration_ns=length)
            at += 50 * US
        if not device_lag_ns:
            trace.span("cudaDeviceSynchronize", at, begin + STEP_NS - at, cat="cuda_runtime")
    trace.write(folder / "host.pt.trace.json")
    return folder


def alone(*names):
    return [(name, 1) for name in names]


def tpu_run(folder, opcodes, *, has_program=True):
    """One fusion of these opcodes a step. The host dispatches all of the steps at once, in 100 µs each."""
    program, space = Program("jit_step", 7), Space()
    parts = [Instruction("p", "parameter")]
    parts += [Instruction(f"{opcode}.{at}", opcode, operands=["p"]) for at, opcode in enumerate(opcodes)]
    program.computation("fused", *parts)
    fusion = Instruction("fusion.1", "fusion", operands=["x"], calls=["fused"], fusion_kind="kLoop")
    fusion.op_name, fusion.category = "jit(step)/mul", "loop fusion"
    program.computation("main", Instruction("x", "parameter"), fusion)
    plane = space.plane("/device:TPU:0", plane_id=1, device_type_string="TPU v6 Lite")
    marks, ops, python = plane.line("Steps"), plane.line("XLA Ops"), space.plane("/host:CPU").line("python")
    for step in range(STEPS):
        marks.event(str(step), US + step * STEP_NS, STEP_NS)
        ops.event(plane.op(program, "fusion.1"), US + step * STEP_NS, STEP_NS)
        python.event("PjitFunction(step)", step * 100 * US, 100 * US)
        python.event("PjRtCApiLoadedExecutable::Execute", step * 100 * US + 60 * US, 40 * US)
    if has_program:
        space.add_program(program)
    space.write(folder / "host.xplane.pb")
    return folder


def fused(reply):
    return {
        row["name"]: (row["fused_in"], row["evidence"], row["baseline_count"], row["count"]) for row in reply["fusion"]
    }


def costs(reply, key):
    return {row["name"]: row[key] for row in reply["framework"]}


def test_generated_kernels_name_what_they_fuse(query, tmp_path):
    eager = alone("aten::mm", "aten::mul", "aten::mul_", "aten::silu", "aten::native_layer_norm", "aten::_softmax")
    kernels = ["triton_poi_fused__unsafe_view_mm_mul_silu_2", "triton_per_fused__softmax_native_layer_norm_0"]
    before, after = torch_run(tmp_path / "a", eager), torch_run(tmp_path / "b", alone("aten::mm", *kernels))
    reply = query("compare", after, baseline=before)
    once = ("run", "contents", 1, 0)
    assert fused(reply) == {"mul": ("run", "contents", 2, 0), "silu": once, "layer_norm": once, "softmax": once}
    first = reply["fusion"][0]
    assert (first["baseline_ns"], first["time_ns"], first["fusions"]) == (20 * US, 0, kernels[0].removesuffix("_2"))
    assert {row["id"]: row["name"] for row in reply["rows"]}[first["row_id"]] == kernels[0]
    assert fused(query("compare", before, baseline=after))["mul"] == ("baseline", "contents", 0, 2)
    assert "mul run 2 in 20 µs 0 triton_poi_fused" in " ".join(printed(query, before, after).split())


def test_an_op_that_merely_went_or_fell_is_not_fused(query, tmp_path):
    fusion = "triton_poi_fused_add_mul_0"
    before = torch_run(tmp_path / "a", alone("aten::mul", "aten::mul", "aten::tanh", fusion))
    assert as_json(query, before, torch_run(tmp_path / "b", alone("aten::mul", fusion)))["fusion"] == []


def test_a_fusion_of_both_runs_explains_nothing(query, tmp_path):
    before = torch_run(tmp_path / "a", alone("aten::addmm", "aten::add_", "aten::add_"))
    after = torch_run(tmp_path / "b", alone("aten::addmm"), python=True)
    assert as_json(query, before, after)["fusion"] == []


def test_relu_is_found_under_the_operator_that_launches_it(query, tmp_path):
    before = torch_run(tmp_path / "a", alone("aten::clamp_min", "aten::threshold_backward"))
    reply = as_json(query, before, torch_run(tmp_path / "b", alone("triton_poi_fused_relu_threshold_backward_1")))
    assert set(fused(reply)) == {"relu", "relu_backward"}


def test_a_launch_that_waits_for_a_full_queue_is_no_cost(query, tmp_path):
    trace = Trace()
    for step in range(STEPS):
        at = US + step * STEP_NS
        trace.step(step, at, STEP_NS)
        trace.launch("a", at_ns=at, call_ns=10 * US, start_ns=at + 10 * US, duration_ns=STEP_NS // 2)
        start = at + 10 * US + STEP_NS // 2
        trace.launch("b", at_ns=at + 20 * US, call_ns=900 * US, start_ns=start, duration_ns=STEP_NS // 4)
    path = trace.write(tmp_path / "host.pt.trace.json")
    assert costs(as_json(query, path, path), "time_ns")["launch"] == 10 * US


def test_library_attention_fuses_what_the_plain_path_runs_apart(query, tmp_path):
    before = torch_run(tmp_path / "a", alone("aten::bmm", "aten::_softmax", "aten::bmm"))
    reply = as_json(query, before, torch_run(tmp_path / "b", alone("aten::_flash_attention_forward")))
    assert fused(reply) == {"matmul": ("run", "contents", 2, 0), "softmax": ("run", "contents", 1, 0)}


def test_one_operator_takes_more_kernels_on_another_chip(query, tmp_path):
    before = torch_run(tmp_path / "a", [("aten::addmm", 1), ("aten::sum", 2)])
    reply = as_json(query, before, torch_run(tmp_path / "b", [("aten::addmm", 2), ("aten::sum", 2)]))
    assert fused(reply) == {"aten::addmm": ("baseline", "kernels", 1, 2)}


@pytest.mark.parametrize("has_program", [True, False])
def test_xla_against_pytorch(query, tmp_path, has_program):
    before = torch_run(tmp_path / "torch", alone("aten::mm", "aten::mul", "aten::exp"))
    after = tpu_run(tmp_path / "jax", ["multiply", "broadcast", "exponential"], has_program=has_program)
    row = ("run", "contents" if has_program else "absence", 1, 0)
    assert fused(as_json(query, before, after)) == {"mul": row, "exp": row}


def test_the_hosts_time_and_the_idle_time_that_it_leaves(query, tmp_path):
    before = torch_run(tmp_path / "a", alone(*["aten::mul"] * 10), python=True)
    reply = as_json(query, before, torch_run(tmp_path / "b", alone(*["aten::mul"] * 4), python=True))
    each = {"total": 50, "python": 20, "dispatch": 20, "launch": 10, "untraced": 0}
    assert costs(reply, "baseline_ns") == pytest.approx({name: 10 * US * time for name, time in each.items()})
    assert costs(reply, "change_ns") == pytest.approx({name: -6 * US * time for name, time in each.items()})
    # Each kernel but the last hides 10 µs of the Python that follows it.
    idle = {"total": 170, "python": 50, "dispatch": 80, "launch": 40, "untraced": 0}
    assert costs(reply, "idle_ns") == pytest.approx({name: US * time for name, time in idle.items()})


def test_a_host_that_is_ahead_leaves_nothing_idle(query, tmp_path):
    path = torch_run(tmp_path, alone(*["aten::mul"] * 10), device_lag_ns=3 * STEP_NS)
    reply = as_json(query, path, path)
    assert (costs(reply, "time_ns")["total"], costs(reply, "idle_ns")["total"]) == (300 * US, 0)


def test_python_that_was_not_traced_is_unknown(query, tmp_path):
    before = torch_run(tmp_path / "a", alone("aten::mul"))
    reply = as_json(query, before, torch_run(tmp_path / "b", alone("aten::mul"), python=True))
    known = {"total": 30 * US, "dispatch": 20 * US, "launch": 10 * US}
    assert costs(reply, "baseline_ns") == known | {"python": None, "untraced": 20 * US}
    assert costs(reply, "time_ns") == known | {"python": 20 * US, "untraced": 0}
    assert "Only this run traced Python, which slows its host down." in reply["notes"]


def test_jax_that_dispatches_all_steps_at_once(query, tmp_path):
    path = tpu_run(tmp_path, ["add"])
    reply = as_json(query, path, path)
    assert costs(reply, "time_ns") == {
        "total": 100 * US,
        "dispatch": 60 * US,
        "launch": 40 * US,
        "python": None,
        "untraced": 0,
    }


def test_repeats_are_pooled(query, tmp_path):
    for name, count in [("a/1", 2), ("a/2", 4), ("b", 1)]:
        torch_run(tmp_path / name, alone(*["aten::mul"] * count))
    assert costs(as_json(query, tmp_path / "a", tmp_path / "b"), "baseline_ns")["total"] == pytest.approx(90 * US)


def test_real_eager_against_compiled(query, corpus):
    reply = as_json(query, corpus.parent / "cases/torch-eager", corpus.parent / "cases/torch-compiled")
    found = fused(reply)
    assert found["gelu"] == found["gelu_backward"] == ("run", "absence", 2, 0)
    assert not {"matmul", "view", "t", "linear"} & set(found)
    assert costs(reply, "change_high_ns")["dispatch"] < 0


def test_real_qwen_on_two_chips(query, corpus):
    reply = as_json(query, corpus / "kineto-h100-qwen-memory", corpus / "kineto-rocm-mi300-qwen-memory")
    assert {row["evidence"] for row in reply["fusion"]} <= {"kernels"}
    for idle, part in [("baseline_idle_ns", "baseline_ns"), ("idle_ns", "time_ns")]:
        assert 0 < costs(reply, idle)["total"] <= reply["parts"]["idle"][part]
