"""A cost or a ceiling that the capture gives only as an upper bound is marked in every view, and raises no finding."""

import pytest
from support import Space
from support.bounds import COLLECTIVE, PRODUCT, SUM, US
from support.operators import PEAKS, Operators, Tensor, inputs

HEADS = Tensor([8, 8, 1024, 64])
IMAGE, WEIGHT = Tensor([64, 64, 64, 64]), Tensor([64, 64, 3, 3])
ATTENTION = inputs(HEADS, HEADS, HEADS, 0.0, False)
GRADIENTS = inputs(IMAGE, IMAGE, WEIGHT, [0], [1], [1], [1], False, [0], 1, [True, True, False])
ROOF_FINDINGS = {"below_roof", "memory_bound", "small_ops", "fp32_products"}


def without_scalars(arguments):
    """As PyTorch recorded inputs before version 2.1."""
    return {key: value for key, value in arguments.items() if key != "Concrete Inputs"}


def on_gpu(name, cores, capability=90, gib=80):
    trace = Operators()
    device = {"id": 0, "name": name, "numSms": cores, "totalGlobalMem": gib << 30}
    trace.header["deviceProperties"] = [device | {"computeMajor": capability // 10, "computeMinor": capability % 10}]
    return trace


def roof_findings(reply):
    return {finding["code"] for finding in reply["findings"]} & ROOF_FINDINGS


@pytest.mark.parametrize(
    ("open_call", "exact_call"),
    [
        (("aten::_scaled_dot_product_flash_attention", without_scalars(ATTENTION)), ATTENTION),
        (("aten::convolution_backward", without_scalars(GRADIENTS)), GRADIENTS),
        (
            ("aten::_grouped_mm", inputs(Tensor([4096, 1024]), Tensor([4, 1024, 1024]), Tensor([4], "int"))),
            inputs(Tensor([4, 1024, 1024]), Tensor([4, 1024, 1024])),
        ),
    ],
    ids=["attention", "convolution gradients", "groups"],
)
def test_an_open_cost_is_the_highest_that_fits_and_is_marked(query, tmp_path, open_call, exact_call):
    def ask(call, view):
        return query(view, Operators().call(call, duration_ns=5000 * US).write(tmp_path / "h.json"), peak=PEAKS)

    exact = (open_call[0], exact_call)
    ((bounded,), (known,)) = (ask(call, "roofline")["rows"] for call in (open_call, exact))
    assert (bounded["flops"], bounded["upper_bound"], known["upper_bound"]) == (known["flops"], "cost", None)
    assert (
        ask(open_call, "ops")["rows"][0]["upper_bound"] == ask(open_call, "op_profile")["root"]["upper_bound"] == "cost"
    )
    assert {"flops_per_s", "compute_share"} <= set(ask(open_call, "utilization")["rows"][0]["at_most"])
    overview, exact_overview = ask(open_call, "overview"), ask(exact, "overview")
    assert "flops_share" in overview["utilization"]["at_most"] and not exact_overview["utilization"]["at_most"]
    assert (roof_findings(overview), roof_findings(exact_overview)) == (set(), {"below_roof"})
    assert not any("of its roof" in finding["next_step"] for finding in overview["findings"])


@pytest.mark.parametrize(
    ("name", "upper_bound", "findings"),
    [("NVIDIA H100 80GB HBM3", None, {"below_roof"}), ("NVIDIA H15", "ceiling", set())],
)
def test_an_unlisted_gpu_may_have_capped_matrix_units(query, tmp_path, name, upper_bound, findings):
    large = ("aten::mm", inputs(Tensor([8192, 8192]), Tensor([8192, 8192])))
    path = on_gpu(name, 132).call(large, duration_ns=8000 * US).write(tmp_path / "h.json")
    reply = query("roofline", path)
    assert [(row["bound"], row["upper_bound"]) for row in reply["rows"]] == [("compute", upper_bound)]
    assert ("flops_share" in reply["utilization"]["at_least"]) == bool(upper_bound)
    assert roof_findings(query("overview", path)) == findings
    assert query("roofline", path, peak="bf16:148T")["rows"][0]["upper_bound"] is None


def test_a_product_is_memory_bound_only_if_capped_matrix_units_would_not_change_that(query, tmp_path):
    trace = on_gpu("NVIDIA H15", 132)
    for rows in (1, 128):
        trace.call(("aten::mm", inputs(Tensor([rows, 8192]), Tensor([8192, 8192]))), duration_ns=(100 + rows) * US)
    found = query("roofline", trace.write(tmp_path / "h.json"), peak="hbm:4T", sort="time_ns")["rows"]
    assert [(row["bound"], row["upper_bound"]) for row in found] == [("memory", None), (None, "ceiling")]


def test_a_profilers_peak_for_an_unlisted_gpu_is_an_upper_bound(query, tmp_path):
    space, stats = (
        Space(),
        {"device_vendor": "Nvidia", "compute_cap_major": 9, "compute_cap_minor": 0, "core_count": 60},
    )
    plane = space.plane("/device:GPU:0", peak_teraflops_per_second=480.0, **stats)
    plane.line("Stream #1").event("fusion", 0, 100, {"kernel_details": "regs:1"})
    figures = query("ceilings", space.write(tmp_path / "h.xplane.pb"))["ceilings"]["figures"]
    assert [(each["origin"], each["is_upper_bound"]) for each in figures if each["key"] == "bf16"] == [("file", True)]


def test_two_chips_that_fit_alike_give_the_higher_ceiling_as_a_bound(query, tmp_path):
    path = on_gpu("NVIDIA Graphics Device", 142, 89, 48).call(PRODUCT).write(tmp_path / "h.json")  # an L40 or an L40S
    figures = {
        each["key"]: (each["value"], each["is_upper_bound"]) for each in query("ceilings", path)["ceilings"]["figures"]
    }
    assert (figures["bf16"], figures["hbm"]) == ((362e12, True), (864e9, False))


def test_a_mig_slice_has_its_share_of_the_bandwidth(query, tmp_path):
    path = on_gpu("NVIDIA A100-SXM4-80GB MIG 2g.20gb", 28, 80, 19).call(SUM).write(tmp_path / "h.json")
    assert query("ceilings", path)["ceilings"]["bytes_per_s"] == pytest.approx(2039e9 / 4)


@pytest.mark.parametrize(
    ("members", "peak", "rate", "upper_bound"),
    [(8, "hbm:3T", 450e9, "ceiling"), (16, "hbm:3T", None, None), (16, "dcn:50G", 50e9, None)],
)
def test_a_collective_is_rated_against_the_link_that_it_needs(query, tmp_path, members, peak, rate, upper_bound):
    call = ("record_param_comms", COLLECTIVE | {"dtype": "Float", "Group size": members})
    trace = on_gpu("NVIDIA H100 80GB HBM3", 132).call(call, kernel="ncclDevKernel", duration_ns=1000 * US)
    path = trace.write(tmp_path / "h.json")
    (row,) = query("roofline", path, peak=peak)["rows"]
    share = rate and pytest.approx(row["link_bytes"] / 1e-3 / rate, rel=1e-2)
    assert (row["roof_share"], row["upper_bound"]) == (share, upper_bound)
    assert query("utilization", path, peak=peak)["rows"][0]["link_share"] == share


@pytest.mark.parametrize(
    ("call", "time_us", "share", "run_share"),
    [
        (SUM, 30, "memory_share", "bandwidth_share"),
        (("aten::cudnn_convolution", inputs(IMAGE, WEIGHT, [1], [1], [1], 1)), 100, "compute_share", "flops_share"),
    ],
    ids=["cache", "Winograd"],
)
def test_an_op_that_beats_a_ceiling_uses_at_most_all_of_it(query, tmp_path, call, time_us, share, run_share):
    trace = Operators().call(call, duration_ns=time_us * US)
    trace.device_ns += time_us * US
    path = trace.call(call, duration_ns=time_us * US).write(tmp_path / "h.json")
    window = {"start_ns": 1000, "end_ns": 1000 + 3 * time_us * US, "peak": PEAKS}
    reply = query("utilization_curve", path, buckets=3, **window)
    assert reply["curves"][share] == pytest.approx([1, 0, 1], abs=1e-6)
    assert (reply[share], reply["at_most"]) == (pytest.approx(2 / 3), [share])
    run = query("roofline", path, **window)["utilization"]
    assert (run[run_share], run["at_most"]) == (pytest.approx(2 / 3), [run_share])
    assert b"(at most)" in query.raw("report", path, peak=PEAKS)


def test_ops_side_by_side_do_not_pass_a_ceiling(query, tmp_path):
    trace, (name, arguments) = Operators(), SUM
    for stream in (7, 8):
        trace.operator(name, stream * 100, 90, arguments)
        trace.launch("add", at_ns=stream * 100 + 10, start_ns=1000, duration_ns=80 * US, stream=stream)
    reply = query("utilization_curve", trace.write(tmp_path / "h.json"), peak=PEAKS)
    assert max(reply["curves"]["memory_share"]) == reply["memory_share"] == 1


def test_utilisation_rates_an_unnamed_tf32_kernel_as_the_roofline_does(query, tmp_path):
    product = ("aten::mm", inputs(Tensor([1000, 5000], "float"), Tensor([5000, 1000], "float")))
    path = Operators().call(product, duration_ns=400 * US).write(tmp_path / "h.json")
    window = {"start_ns": 1000, "end_ns": 1000 + 400 * US, "peak": PEAKS}
    assert query("utilization", path, **window)["rows"][0]["compute_share"] == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["jax-cpu-transformer", "kineto-v100-resnet50-memory"])
def test_the_rate_of_one_real_device_is_the_same_on_both_pages(query, corpus, name):
    run, devices = query("roofline", corpus / name), query("utilization", corpus / name)["rows"]
    mean = sum(device["flops_per_s"] for device in devices) / len(devices)
    assert run["utilization"]["flops_per_s"] == pytest.approx(mean, rel=0.01)
    step = run["steps"][1]
    assert step["flops_per_s"] == pytest.approx(step["flops"] / len(devices) / step["duration_ns"] * 1e9)
    assert max(query("utilization_curve", corpus / name)["curves"]["compute_share"] or [0]) <= 1
