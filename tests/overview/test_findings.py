"""Each kind of finding, on a capture made to have it, and the overview's other summaries."""

import re

import pytest
from support import Space, Trace
from support.samples import MS, US
from support.scan import by_name, nonzero_parts
from support.spans import FORMATS, write_spans


def findings(query, path, **params):
    return {item["code"]: item for item in query("overview", path, **params)["findings"]}


def tpu_steps(folder, *cores):
    """Ten steps of 10 ms. A core is the (name, start, duration) of its ops in each of them."""
    space = Space()
    for number, ops in enumerate(cores):
        plane = space.plane(f"/device:TPU:{number}")
        steps, line = plane.line("Steps"), plane.line("XLA Ops")
        for step in range(10):
            steps.event(str(step), step * 10 * MS, 10 * MS)
            for name, start, duration in ops:
                line.event(name, step * 10 * MS + start, duration)
    return space.write(folder / "h.xplane.pb")


@pytest.mark.parametrize("form", FORMATS)
def test_only_communication_that_compute_does_not_hide_counts(query, tmp_path, form):
    kernels = [("gemm", 0, 6 * MS), ("ncclKernel_AllReduce", 2 * MS, 7 * MS), ("MemcpyH2D", 8 * MS, 2 * MS)]
    path = write_spans(tmp_path, form, {}, kernels)
    parts = nonzero_parts(query("overview", path)["devices"][0])
    assert parts == {"compute_ns": 6 * MS, "communication_ns": 3 * MS, "copy_ns": MS}
    stakes = {code: item["at_stake_ns"] for code, item in findings(query, path).items()}
    assert list(stakes) == ["exposed_communication", "exposed_copies", "hot_op"]
    assert (stakes["exposed_communication"], stakes["exposed_copies"]) == (3 * MS, MS)


def test_a_loop_is_what_its_body_does(query, tmp_path):
    path = tpu_steps(tmp_path, [("while.1", 0, 10 * MS), ("all-reduce.2", MS, 8 * MS)])
    assert nonzero_parts(query("steps", path)["rows"][0]) == {"compute_ns": 2 * MS, "communication_ns": 8 * MS}
    assert "all-reduce" in findings(query, path)["exposed_communication"]["text"]


def test_waiting_in_infeed_is_waiting_for_input(query, tmp_path):
    path = tpu_steps(tmp_path, [("infeed.1", 0, 4 * MS), ("fusion", 4 * MS, 6 * MS)])
    assert nonzero_parts(query("steps", path)["rows"][0]) == {"input_ns": 4 * MS, "compute_ns": 6 * MS}
    assert findings(query, path)["input_wait"]["at_stake_ns"] == 40 * MS


def test_uneven_devices(query, tmp_path):
    path = tpu_steps(tmp_path, [("fusion", 0, 10 * MS)], [("fusion", 0, 2 * MS)])
    finding = findings(query, path)["device_idle"]
    assert finding["at_stake_ns"] == 40 * MS
    assert "other devices" in finding["text"]
    assert "device_idle" not in findings(query, path, device="/device:TPU:0")
    assert nonzero_parts(query("steps", path, device="/device:TPU:1")["rows"][0]) == {
        "compute_ns": 2 * MS,
        "other_idle_ns": 8 * MS,
    }


def test_many_short_gaps(query, tmp_path):
    path = write_spans(tmp_path, "trace", {}, [("tiny", n * 20 * US, 5 * US) for n in range(3001)])
    finding = findings(query, path)["device_idle"]
    assert finding["at_stake_ns"] == 3000 * 15 * US
    assert "3000 gaps" in finding["text"].replace(",", "")


def test_an_op_that_slows_some_steps(query, tmp_path):
    main, kernels, at = [], [], 0
    for step in range(10):
        extra = 20 * MS if step == 6 else 0
        main.append(("step", at, 10 * MS + extra))
        kernels += [("gemm", at, 9 * MS), ("sort", at + 9 * MS, MS + extra)]
        at += 10 * MS + extra
    finding = findings(query, write_spans(tmp_path, "trace", {"main": main}, kernels))["slow_steps"]
    assert finding["at_stake_ns"] == 20 * MS
    assert "sort" in finding["text"]


def test_the_profiler_is_not_blamed_on_the_run(query, tmp_path):
    main = [("$profiler.py:93 start_trace", 0, 100 * MS), ("$profiler.py:195 stop_trace", 110 * MS, 1000 * MS)]
    overview = query("overview", write_spans(tmp_path, "xplane", {"python": main}, [("gemm", 100 * MS, 10 * MS)]))
    assert overview["active"] == {"start_ns": 100 * MS, "end_ns": 110 * MS, "busy_share": 1}
    assert [item["code"] for item in overview["findings"]] == ["hot_op"]


def test_a_loader_in_the_background_is_not_a_wait(query, tmp_path):
    threads = {"main": [("step", 0, 10 * MS)], "prefetch": [("load_batch", 0, 10 * MS)]}
    overview = query("overview", write_spans(tmp_path, "xplane", threads, [("gemm", 0, 5 * MS)]))
    assert overview["steps"]["parts"]["input_ns"] == 0


def test_a_range_keeps_the_steps_whose_middle_it_holds(query, tmp_path):
    path = tpu_steps(tmp_path, [("fusion", 0, 10 * MS)])
    assert list(by_name(query("steps", path, start_ns=14 * MS, end_ns=44 * MS)["rows"])) == ["1", "2", "3"]


def test_precision_is_that_of_a_products_operands(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    dot = plane.metadata("%dot = f32[8,8] dot(bf16[8,8] %a, bf16[8,8] %b)", "dot", {"hlo_category": "dot"})
    add = plane.metadata("%add = f32[8,8] add(f32[8,8] %dot, f32[8,8] %c)", "add", {"hlo_category": "add"})
    plane.line("XLA Ops").event(dot, 0, 3 * MS).event(add, 3 * MS, MS)
    precision = query("overview", space.write(tmp_path / "h.xplane.pb"))["precision"]
    assert by_name(precision, "share") == {"bf16": 0.75, "f32": 0.25}


def test_precision_of_pytorch_operators(query, tmp_path):
    trace = Trace()
    for at, types in [(0, ["float", "c10::Half"]), (100, ["double", "long int"])]:
        trace.operator("aten::mul", at, 50, {"Input Dims": [[8], [8]], "Input type": types})
        trace.launch("k", at_ns=at + 10, start_ns=at + 60, duration_ns=40)
    precision = query("overview", trace.write(tmp_path / "h.pt.trace.json"))["precision"]
    assert by_name(precision, "self_ns") == {"f16": 40, "f64": 40}


@pytest.mark.parametrize("queued", [True, False])
def test_short_gaps_are_blamed_on_the_host_only_if_it_launched_late(query, tmp_path, queued):
    trace = Trace()
    for n in range(100):
        start = MS + n * 20 * US
        trace.launch("tiny", at_ns=n * US if queued else start - US, start_ns=start, duration_ns=5 * US)
    text = findings(query, trace.write(tmp_path / "h.pt.trace.json"))["device_idle"]["text"]
    assert ("already queued" in text) == queued
    assert ("the host" in text) != queued


def test_devices_that_run_a_step_at_different_times_are_not_idle_in_it(query, tmp_path):
    space = Space()
    for number, start in enumerate([0, 500 * MS]):
        plane = space.plane(f"/device:TPU:{number}")
        plane.line("Steps").event("0", start, 10 * MS)
        plane.line("XLA Ops").event("fusion", start, 10 * MS)
    overview = query("overview", space.write(tmp_path / "h.xplane.pb"))
    assert overview["active"]["busy_share"] == 1
    assert [finding["code"] for finding in overview["findings"]] == ["hot_op"]


def steps_with_loading(folder, waits):
    main, kernels, at = [], [], 0
    for wait in waits:
        main += [("step", at, wait + 10 * MS), ("load_batch", at, wait)]
        kernels.append(("gemm", at + wait, 10 * MS))
        at += wait + 10 * MS
    return write_spans(folder, "trace", {"main": main}, kernels)


def test_one_very_slow_step_is_not_averaged_with_mild_ones_or_counted_twice(query, tmp_path):
    found = findings(query, steps_with_loading(tmp_path, [US] * 6 + [4 * MS, 990 * MS, 4 * MS]))
    assert "1 step takes 1 s. load_batch runs 990 ms longer in it" in found["slow_steps"]["text"]
    assert "2 steps take 14 ms. load_batch runs 4 ms longer in them" in found["slow_steps"]["text"]
    assert "part of the wait for input" in found["slow_steps"]["next_step"]
    assert found["input_wait"]["next_step"] != found["slow_steps"]["next_step"]


def test_a_cause_in_several_slow_steps_is_given_as_a_mean(query, tmp_path):
    found = findings(query, steps_with_loading(tmp_path, [US] * 6 + [20 * MS, 30 * MS, 40 * MS]))
    assert "load_batch runs 30 ms longer in them on average" in found["slow_steps"]["text"]


def test_a_step_marker_is_no_record_of_what_the_host_did(query, tmp_path):
    trace, at = Trace(), 0
    for step, length in enumerate([10 * MS] * 4 + [30 * MS]):
        trace.step(step, at, length)
        trace.operator("aten::mm", at, MS)
        trace.operator("aten::add", at + length - MS, MS)
        at += length
    found = findings(query, trace.write(tmp_path / "h.pt.trace.json"))
    assert "For most of that, the host recorded nothing" in found["device_idle"]["text"]
    assert "Record Python frames" in found["device_idle"]["next_step"]
    assert "No single op or call" in found["slow_steps"]["text"]


@pytest.mark.parametrize(("call", "words"), [("backend_compile", "compiling"), ("load_batch", "the waits for input")])
def test_idle_time_beside_a_wait_is_not_blamed_on_a_small_gap_elsewhere(query, tmp_path, call, words):
    kernels = [("gemm", 0, MS), ("gemm", 101 * MS, MS), ("gemm", 104 * MS, MS)]
    path = write_spans(tmp_path, "trace", {"main": [(call, 31 * MS, 70 * MS), ("log", 102 * MS, 2 * MS)]}, kernels)
    assert f"just before or after {words}" in findings(query, path)["device_idle"]["text"]


@pytest.mark.parametrize(("stalls", "advice"), [(1, "one stall"), (6, "The call itself is slow")])
def test_a_single_stall_in_a_launch_is_not_too_many_launches(query, tmp_path, stalls, advice):
    calls = [("cudaLaunchKernel", MS + n * 11 * MS, 10 * MS) for n in range(stalls)]
    trace = Trace()
    trace.launch("gemm", at_ns=0, start_ns=10 * US, duration_ns=MS - 10 * US)
    for name, at, length in calls:
        trace.span(name, at, length, cat="cuda_runtime")
        trace.launch("gemm", at_ns=at + length - 20 * US, start_ns=at + length, duration_ns=MS)
    assert advice in findings(query, trace.write(tmp_path / "h.pt.trace.json"))["device_idle"]["next_step"]


def test_idle_time_that_is_spread_over_operators_is_not_blamed_on_one(query, tmp_path):
    trace = Trace()
    for n in range(60):
        trace.operator(f"aten::op{n % 6}", n * MS, 900 * US)
        trace.launch("tiny", at_ns=n * MS + 850 * US, start_ns=n * MS + 900 * US, duration_ns=100 * US)
    finding = findings(query, trace.write(tmp_path / "h.pt.trace.json"))["device_idle"]
    assert "spread over many calls" in finding["text"] and "Launch fewer" in finding["next_step"]


def test_a_hot_op_is_named_as_the_framework_knows_it(query, sample):
    finding = findings(query, sample("jax-gpu"))["hot_op"]
    assert re.match(r"custom-call\.1 \(dot_general, \w+\.py:\d+\) is", finding["text"])


def test_the_same_op_in_many_unrolled_layers_is_one_hot_spot(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    line = plane.line("XLA Ops")
    for n in range(40):
        scope = "jit(step)/mlp" if n % 2 else f"jit(step)/part_{n}"
        line.event(plane.metadata(f"fusion.{n}", stats={"tf_op": f"{scope}/dot_general"}), n * MS, MS)
    text = findings(query, space.write(tmp_path / "h.xplane.pb"))["hot_op"]["text"]
    assert "under mlp are the costliest computation: 50% of all op time, in 20 runs" in text


def reading_back(folder, kernel_ns, between=None):
    """Ten rounds of a kernel, a wait for it in .item(), and 3 ms on the host."""
    trace, at = Trace(), 0
    for _ in range(10):
        trace.operator("aten::mm", at, 100 * US)
        trace.launch("gemm", at_ns=at + US, start_ns=at + 100 * US, duration_ns=kernel_ns)
        at += 100 * US
        trace.python("train.py(7): log", at, kernel_ns)
        trace.operator("aten::item", at, kernel_ns)
        trace.span("cudaStreamSynchronize", at + 1, kernel_ns - 2, cat="cuda_runtime", args={"correlation": at})
        if between:
            trace.annotation(between, at + kernel_ns, 3 * MS)
        at += kernel_ns + 3 * MS
    return trace.write(folder / "h.pt.trace.json")


@pytest.mark.parametrize(("kernel_ns", "stake_ns"), [(10 * MS, 9 * 3100 * US), (MS, 9 * MS)])
def test_a_host_that_waits_gives_up_its_lead(query, tmp_path, kernel_ns, stake_ns):
    finding = findings(query, reading_back(tmp_path, kernel_ns))["host_sync"]
    assert finding["at_stake_ns"] == stake_ns
    assert "10 times, above all in aten::item at train.py:7. After 9 of those waits" in finding["text"]


@pytest.mark.parametrize(("kernel_ns", "between"), [(20 * US, None), (10 * MS, "load_batch")])
def test_waits_are_not_blamed_for_a_slow_host_or_loader(query, tmp_path, kernel_ns, between):
    found = findings(query, reading_back(tmp_path, kernel_ns, between))
    assert "host_sync" not in found
    assert ("input_wait" if between else "device_idle") in found
