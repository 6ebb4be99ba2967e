"""Ops, steps and whole runs against their ceilings, in every view that shows them."""

import pytest
from support import Space
from support.bounds import PRODUCT, SUM, US, every_bound
from support.operators import PEAKS, Operators, Tensor, inputs
from support.scan import by_name


@pytest.fixture
def ask(query, tmp_path):
    def answer(trace, view="roofline", **params):
        return query(view, trace.write(tmp_path / "h.pt.trace.json"), **{"peak": PEAKS} | params)

    return answer


def test_each_op_has_its_bound_and_rows_are_ordered_by_lost_time(ask):
    rows = [(row["name"], row["bound"], row["ideal_ns"], row["lost_ns"]) for row in ask(every_bound())["rows"]]
    assert rows[:5] == [
        ("aten::add", "memory", 60 * US, 340 * US),
        ("aten::mm", "compute", 100 * US, 100 * US),
        ("record_param_comms", "communication", 40 * US, 60 * US),
        ("aten::copy_", "host_transfer", 50 * US, 50 * US),
        ("aten::neg", "too_small", 4, 10 * US - 4),
    ]
    assert [row[1:] for row in rows[5:]] == [(None, None, None)] * 3


def test_an_op_belongs_to_one_family(ask):
    answer = ask(every_bound())
    kinds = {row["name"]: row["kind"] for row in answer["rows"]}
    named = [kinds[name] for name in ("aten::mm", "aten::add", "aten::copy_", "record_param_comms")]
    assert named == ["product", "elementwise", "copy", "communication"]
    assert answer["kinds"] == ["product", "elementwise", "copy", "communication", "other"]
    for kind in answer["kinds"]:
        kept = ask(every_bound(), kind=kind)
        assert kept["rows"] == [row for row in answer["rows"] if row["kind"] == kind]
        assert kept["kinds"] == answer["kinds"]


def test_a_family_is_also_told_by_the_name(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    line = plane.line("XLA Ops")
    ops = {
        "flash_Attn": ("convolution", "attention"),
        "fusion.1": ("convolution", "product"),
        "reduce_sum": ("loop fusion", "reduction"),
        "loop_transpose_fusion": ("loop fusion", "copy"),
    }
    for at, (name, (category, _)) in enumerate(ops.items()):
        stats = {"hlo_category": category, "flops": 1000, "bytes_accessed": 1000}
        line.event(plane.metadata(name, stats=stats), at * US, US)
    rows = query("roofline", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert {row["name"]: row["kind"] for row in rows} == {name: kind for name, (_, kind) in ops.items()}


def test_a_row_has_its_rates(ask):
    row = by_name(ask(every_bound())["rows"])["aten::mm"]
    figures = [row[key] for key in ("intensity", "flops_per_s", "hbm_bytes_per_s", "roof_share", "roof_flops_per_s")]
    assert figures == pytest.approx([10_000 / 22, 50e12, 110e9, 0.5, 100e12])


def test_coverage_gives_both_shares(ask):
    coverage = ask(every_bound())["coverage"]
    assert [coverage[key] / US for key in ("compute_ns", "early_ns", "handwritten_ns")] == [800, 50, 100]
    assert (coverage["share"], coverage["eligible_share"]) == pytest.approx((610 / 800, 610 / 650))


def test_the_whole_run(ask, query, tmp_path):
    answer = ask(every_bound())
    run = answer["utilization"]
    assert (run["bound"], answer["ceilings"]["flops_per_s"]) == ("memory", 100e12)
    assert "fuse" in run["remedy"]
    assert not any("matrix unit" in (part["remedy"] or "") for part in answer["bounds"])  # Not every op uses one.
    assert (run["flops_share"], run["bandwidth_share"]) == pytest.approx((0.1001, 0.0905), rel=1e-3)
    assert sum(part["time_ns"] for part in answer["bounds"]) == 1000 * US
    assert ask(every_bound(), "overview")["utilization"] == run
    report = query.raw("report", tmp_path / "h.pt.trace.json", peak=PEAKS).decode()
    assert "10.0%  arithmetic, 10 TFLOP/s" in report
    assert "76% of the compute time" in report


def test_work_before_the_first_step_is_not_in_the_utilization(ask):
    trace = Operators().call(PRODUCT, duration_ns=200 * US).call(PRODUCT, duration_ns=200 * US)
    trace.step(1, 201 * US, 400 * US)
    run = ask(trace)["utilization"]
    assert (run["flops"], run["flops_share"]) == pytest.approx((2e10, 0.25))


def test_filters(ask):
    assert list(by_name(ask(every_bound(), bound="compute")["rows"])) == ["aten::mm"]
    assert ask(every_bound(), bound="unknown")["total"] == 3
    assert list(by_name(ask(every_bound(), category="copy")["rows"])) == ["aten::copy_"]


def test_a_window_takes_its_share_of_a_run(ask):
    (row,) = ask(Operators().call(PRODUCT, duration_ns=200 * US), start_ns=51 * US, end_ns=101 * US)["rows"]
    assert (row["flops"], row["ideal_ns"], row["roof_share"]) == (2.5e9, 25 * US, 0.5)


def test_an_operator_has_a_row_for_each_shape(ask):
    trace = Operators().call(PRODUCT).call(PRODUCT).call(("aten::mm", inputs(Tensor([2, 3]), Tensor([3, 4]))))
    assert sorted((row["count"], row["flops"]) for row in ask(trace)["rows"]) == [(1, 48), (2, 2e10)]


def test_steps_share_the_work(query, sample):
    answer = query("roofline", sample("tpu-training"))
    steps = answer["steps"]
    assert [step["name"] for step in steps] == [step["name"] for step in query("steps", sample("tpu-training"))["rows"]]
    for step in steps[:3]:
        window = {"start_ns": step["start_ns"], "end_ns": step["start_ns"] + step["duration_ns"]}
        alone = query("roofline", sample("tpu-training"), **window)["utilization"]
        assert (step["flops"], step["flops_per_s"]) == pytest.approx((alone["flops"], alone["flops_per_s"]))


def test_nothing_is_above_its_roof_without_a_flag(ask):
    image, weight = Tensor([64, 64, 64, 64]), Tensor([64, 64, 3, 3])
    convolution = ("aten::cudnn_convolution", inputs(image, weight, [1], [1], [1], 1))
    answer = ask(Operators().call(PRODUCT, duration_ns=50 * US).call(SUM, duration_ns=30 * US).call(convolution))
    assert {row["name"]: (row["above_roof"], row["lost_ns"]) for row in answer["rows"]} == {
        "aten::mm": ("ceiling", 0),
        "aten::add": ("cache", 0),
        "aten::cudnn_convolution": ("algorithm", 0),
    }
    assert "1 op is above the roof" in answer["notes"][0]


@pytest.mark.parametrize(
    ("kernel", "time", "roof"), [("sgemm", 2000, "fp32"), ("xmma_gemm_tf32f32", 2000, "tf32"), ("unnamed", 400, "tf32")]
)
def test_fp32_products_on_tensor_cores(ask, kernel, time, roof):
    product = ("aten::mm", inputs(Tensor([1000, 5000], "float"), Tensor([5000, 1000], "float")))
    (row,) = ask(Operators().call(product, kernel=kernel, duration_ns=time * US))["rows"]
    assert (row["roof"], row["above_roof"]) == (roof, None)


def test_without_ceilings_there_are_rates_but_no_ideal_times(query, tmp_path):
    answer = query("roofline", Operators().call(PRODUCT, duration_ns=200 * US).write(tmp_path / "h.pt.trace.json"))
    (row,) = answer["rows"]
    assert (row["flops_per_s"], row["ideal_ns"], row["bound"]) == (50e12, None, None)
    assert answer["utilization"]["flops_share"] is None


def test_without_shapes_the_view_says_how_to_record_them(ask):
    trace = Operators().call(("aten::mm", {})).call(("aten::copy_", {}), kernel="Memcpy HtoD", args={"bytes": 8})
    answer = ask(trace)
    assert "record_shapes=True" in answer["unavailable"]
    assert (answer["utilization"]["flops_share"], answer["steps"]) == (None, [])
    assert by_name(answer["rows"])["aten::copy_"]["host_bytes"] == 8


def test_the_ideal_time_is_the_same_in_every_view(ask):
    trace = Operators().call(("aten::matmul", PRODUCT[1]), PRODUCT, duration_ns=150 * US)
    trace.launch("split_k", at_ns=50, start_ns=200 * US, duration_ns=50 * US)
    card = ask(trace, "op", op="aten::mm")
    assert card["basis"] == "2 × M 1000 × N 1000 × K 5000"
    views = [card, by_name(ask(trace, "ops")["rows"])["aten::mm"], ask(trace, "op_profile")["root"]]
    views.append(ask(trace, "event", id=card["runs"]["rows"][0]["id"])["cost"])
    assert [(view["ideal_ns"], view["roof_share"]) for view in views] == [(100 * US, 0.5)] * 4


def test_a_kernel_has_the_cost_of_its_whole_run(query, sample):
    (kernel,) = query("events", sample("jax-gpu"), q="splitK", limit=1)["rows"]
    event = query("event", sample("jax-gpu"), id=kernel["id"])
    assert (event["cost"]["flops"], event["cost"]["time_ns"]) == (2 * 512**3, 4_000_000)
    assert event["op"]["in_program"]
    (derived,) = query("events", sample("jax-gpu"), q="custom-call.1", derived=1, limit=1)["rows"]
    assert query("event", sample("jax-gpu"), id=derived["id"])["cost"] == event["cost"]


@pytest.mark.parametrize(("start", "bound"), [(1, "compute"), (201, "communication")])
def test_hidden_communication_does_not_bound_the_run(ask, start, bound):
    trace = Operators().call(PRODUCT, duration_ns=200 * US)
    trace.kernel("ncclDevKernel", start * US, 250 * US, stream=8)
    assert ask(trace)["utilization"]["bound"] == bound


FP32_PRODUCT = ("aten::mm", inputs(Tensor([1000, 5000], "float"), Tensor([5000, 1000], "float")))


@pytest.mark.parametrize(
    ("op", "time", "stakes"),
    [
        (PRODUCT, 110, {}),
        (PRODUCT, 400, {"below_roof": 300}),
        (SUM, 80, {"memory_bound": 80}),
        (FP32_PRODUCT, 1200, {"fp32_products": 1080}),
        (("aten::neg", inputs(Tensor([1000]))), 10, {"small_ops": 10}),
    ],
)
def test_findings(ask, op, time, stakes):
    findings = ask(Operators().call(op, duration_ns=time * US), "overview")["findings"]
    mine = [finding for finding in findings if finding["link"]["view"] == "roofline"]
    assert {finding["code"]: finding["at_stake_ns"] / US for finding in mine} == pytest.approx(stakes)
    assert all(finding["link"]["peak"] == PEAKS for finding in mine)


WITH_COSTS = [
    *(f"amd-mi300-jax-{name}" for name in ("attention", "gemm", "conv-8gpu", "conv-hloprotos")),
    *("jax-cpu-transformer", "jax-cpu-transformer-wider", "jax-cpu-2host", "nvidia-jax-e3nn-2023"),
    *("tpu-v4-jax-matmul-1", "tpu-v4-jax-matmul-50", "tpu-v6e-4chip-inference"),
    *("tpu-vllm-tracejson-a", "tpu-vllm-tracejson-b"),
    *("kineto-h100-qwen-memory", "kineto-rocm-mi300-qwen-memory", "kineto-v100-resnet50-memory"),
]


@pytest.mark.parametrize("name", WITH_COSTS)
def test_real_captures_are_covered_and_under_their_roofs(query, corpus, name):
    answer = query("roofline", corpus / name, limit=100_000)
    assert answer["coverage"]["eligible_share"] >= 0.9
    bandwidth = answer["ceilings"]["bytes_per_s"]
    for row in answer["rows"]:
        rates = [(row["flops_per_s"], row["roof_flops_per_s"]), (row["hbm_bytes_per_s"], bandwidth)]
        assert row["above_roof"] or all(rate <= peak for rate, peak in rates if rate and peak), row
        assert row["above_roof"] != "ceiling", row
