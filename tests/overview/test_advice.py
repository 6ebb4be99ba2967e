"""Advice follows from the evidence. Each capture that must get a piece of advice has a near miss that must not."""

import json

import pytest
from support import ROOT, Space, Trace
from support.bounds import PRODUCT
from support.operators import PEAKS, Operators, Tensor, inputs
from support.samples import MS, US
from support.scan import by_name


def findings(query, path, **params):
    return {item["code"]: item for item in query("overview", path, **params)["findings"]}


def write(trace, folder):
    return trace.write(folder / "h.pt.trace.json")


def graph_replay(trace, at_ns, starts_ns, duration_ns):
    trace.span("cudaGraphLaunch", at_ns, US, cat="cuda_runtime", args={"correlation": 10**6 + at_ns})
    for start in starts_ns:
        trace.kernel("node", start, duration_ns, args={"correlation": 10**6 + at_ns})


@pytest.mark.parametrize(
    ("at_us", "call_us", "gap_us", "stream", "kind"),
    [
        (1490, 5, 500, 7, "host_late"),
        (999, 1, 5, 7, "host_late"),  # launched before the gap, but started as soon as a launch can
        (1010, 485, 500, 7, "slow_launch"),
        (100, 5, 500, 7, "queued_wait"),
        (1010, 5, 500, 7, "queued_wait"),
        (100, 5, 5, 8, "queued_wait"),
        (100, 5, 5, 7, "device_pause"),
    ],
)
def test_the_kind_of_a_gap_follows_from_the_next_launch(query, tmp_path, at_us, call_us, gap_us, stream, kind):
    trace = Trace()
    trace.launch("first", at_ns=0, start_ns=0, duration_ns=MS)
    trace.launch(
        "next", at_ns=at_us * US, call_ns=call_us * US, start_ns=MS + gap_us * US, duration_ns=MS, stream=stream
    )
    gaps = query("gaps", write(trace, tmp_path))
    assert [row["kind"] for row in gaps["rows"]] == [row["kind"] for row in gaps["causes"]] == [kind]
    assert gaps["kinds"] == [{"name": kind, "count": 1, "total_ns": gap_us * US, "share": 1}]


def test_a_gap_inside_a_program_is_the_devices_own(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    plane.line("XLA Modules").event("jit_f(1)", 0, 3 * MS).event("jit_f(1)", 5 * MS, MS)
    plane.line("XLA Ops").event("fusion", 0, MS).event("fusion", 2 * MS, MS).event("fusion", 5 * MS, MS)
    rows = query("gaps", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert {row["start_ns"]: row["kind"] for row in rows} == {MS: "device_pause", 3 * MS: None}


def small_kernels(form, count=200):
    """Work of 5 µs every 50 µs."""
    trace, starts = Trace(), [MS + n * 50 * US for n in range(count)]
    if form == "in one graph":
        graph_replay(trace, 0, starts, 5 * US)
    for n, start in enumerate(starts):
        if form == "launched late":
            trace.launch("tiny", at_ns=start - 5 * US, start_ns=start, duration_ns=5 * US)
        elif form == "queued":
            trace.launch("tiny", at_ns=n * 20, start_ns=start, duration_ns=5 * US)
        elif form == "a graph each":
            graph_replay(trace, start - 5 * US, [start], 5 * US)
        elif form == "without launches":
            trace.kernel("tiny", start, 5 * US)
        elif form == "on a CPU":
            trace.operator("aten::add", start, 5 * US)
    return trace


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("launched late", "CUDA graphs"),
        ("queued", "waited for an event"),
        ("in one graph", "pauses inside graphs"),
        ("a graph each", "already in graphs"),
        ("without launches", "does not show when"),
        ("on a CPU", "framework between ops"),
    ],
)
@pytest.mark.parametrize("count", [200, 4500], ids=["all examined", "sampled"])
def test_graphs_are_advised_only_for_late_launches_on_a_gpu(query, tmp_path, form, words, count):
    said = json.dumps(findings(query, write(small_kernels(form, count), tmp_path))["device_idle"])
    assert words in said
    assert ("CUDA graphs" in said) == ("Launch fewer" in said) == (form == "launched late")


@pytest.mark.parametrize(
    ("names", "stall_ns", "words"),
    [
        (["fused"] * 2, 147 * MS, "a few long stalls"),
        (["aten::sort"] * 20, 800 * US, "This operator keeps the host busy"),
        ([f"aten::op{n}" for n in range(20)], 20 * MS, "This operator keeps the host busy"),
    ],
)
def test_slow_operators_on_the_host_are_not_too_many_launches(query, tmp_path, names, stall_ns, words):
    trace = Trace()
    trace.launch("gemm", at_ns=0, start_ns=0, duration_ns=MS)
    for n, name in enumerate(names):
        at = MS + n * (stall_ns + MS)
        trace.operator(name, at, stall_ns)
        trace.launch("gemm", at_ns=at + stall_ns - 5 * US, start_ns=at + stall_ns, duration_ns=MS)
    assert words in findings(query, write(trace, tmp_path))["device_idle"]["next_step"]


def test_launches_are_not_blamed_on_the_program_if_xla_turned_its_graphs_off(query, tmp_path):
    trace = small_kernels("launched late")
    trace.span("WARNING: CommandBuffer disabled when profiling", MS, 10 * MS)
    advice = findings(query, write(trace, tmp_path))["device_idle"]["next_step"]
    assert "xla_enable_command_buffers_during_profiling=true" in advice and "CUDA graphs" not in advice


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Memcpy HtoD (Pageable -> Device)", "pinned memory"),
        ("Memcpy DtoH", "pinned memory"),
        ("Memcpy HtoD (Pinned -> Device)", "already page-locked"),
        ("Memcpy DtoD (Device -> Device)", "one layout"),
        ("Memset (Device)", "one layout"),
        ("Memcpy PtoP (Device -> Device)", "one device to another"),
    ],
)
def test_pinned_memory_is_advised_only_for_copies_that_may_be_pageable(query, tmp_path, name, words):
    trace = Trace()
    trace.launch(name, at_ns=0, start_ns=0, duration_ns=MS, category="gpu_memcpy")
    trace.launch("gemm", at_ns=US, start_ns=MS, duration_ns=MS)
    advice = findings(query, write(trace, tmp_path))["exposed_copies"]["next_step"]
    assert words in advice and ("pinned" in advice) == (words == "pinned memory")


@pytest.mark.parametrize("source", ["pinned", "pageable"])
def test_an_xspace_states_pinned_memory_in_a_copys_details(query, tmp_path, source):
    space = Space()
    plane = space.plane("/device:GPU:0")
    copy = plane.metadata("MemcpyH2D", stats={"memcpy_details": f"kind_src:{source} kind_dst:device size:4096"})
    plane.line("Stream #7").event(copy, 0, MS).event("gemm", MS, MS)
    advice = findings(query, space.write(tmp_path / "h.xplane.pb"))["exposed_copies"]["next_step"]
    assert ("pinned" in advice) == (source == "pageable")


def test_a_programs_own_copies_stay_on_the_device(query, tmp_path):
    space = Space()
    space.plane("/device:TPU:0").line("XLA Ops").event("copy.1", 0, MS).event("fusion", MS, MS)
    assert "one layout" in findings(query, space.write(tmp_path / "h.xplane.pb"))["exposed_copies"]["next_step"]


@pytest.mark.parametrize(("code", "slowdown"), [("hot_op", 1.1), ("below_roof", 4)])
@pytest.mark.parametrize("is_product", [True, False])
def test_padding_is_advised_only_for_ops_of_the_matrix_unit(query, tmp_path, code, slowdown, is_product):
    trace = Operators().call(PRODUCT, duration_ns=int(slowdown * 100 * US))
    path = write(trace, tmp_path)
    if not is_product:
        space = Space()
        plane = space.plane("/device:TPU:0")
        facts = {"hlo_category": "loop fusion", "flops": 10**10, "bytes_accessed": 1000}
        op = plane.metadata("%fusion = bf16[8]{0} fusion(bf16[8]{0} %p)", display_name="fusion", stats=facts)
        plane.line("XLA Ops").event(op, 0, int(slowdown * 100 * US))
        path = space.write(tmp_path / "h.xplane.pb")
    finding = findings(query, path, peak=PEAKS)[code]
    assert "compute-bound" in finding["text"] + finding["next_step"]
    assert ("matrix unit" in finding["next_step"]) == is_product


def test_graphs_are_not_advised_for_the_run_time_of_small_ops(query, tmp_path):
    trace = Operators().call(("aten::neg", inputs(Tensor([1000]))), duration_ns=10 * US)
    advice = findings(query, write(trace, tmp_path), peak=PEAKS)["small_ops"]["next_step"]
    assert "fuse" in advice and "graph" not in advice


def stalled_steps(stalls, fill):
    """Steps of 10 ms, each after its stall. `fill` adds the events of a stall."""
    trace, at = Trace(), 0
    for step, stall in enumerate(stalls):
        trace.step(step, at, stall + 10 * MS)
        if stall:
            fill(trace, at, stall)
        trace.launch("gemm", at_ns=at + stall, start_ns=at + stall, duration_ns=10 * MS)
        at += stall + 10 * MS
    return trace


def overhead(name):
    def fill(trace, at, stall):
        trace.operator("aten::mm", at, stall)
        trace.span(name, at, stall, cat="overhead", pid=-1, tid=0)

    return fill


def capture(trace, at, stall):
    trace.operator("aten::mm", at + 2 * US, stall - 4 * US)
    trace.span("cudaStreamBeginCapture", at, US, cat="cuda_runtime")
    trace.span("cudaStreamEndCapture", at + stall - US, US, cat="cuda_runtime")


@pytest.mark.parametrize(
    ("fill", "code", "cause"),
    [
        (overhead("Activity Buffer Request"), "profiler_overhead", "Activity Buffer Request"),
        (overhead("Resource"), "profiler_overhead", "Resource"),
        (capture, "graph_capture", "Graph capture"),
    ],
)
def test_overhead_is_not_blamed_on_the_program(query, tmp_path, fill, code, cause):
    path = write(stalled_steps([0, 0, 30 * MS, 0, 0], fill), tmp_path)
    found = findings(query, path)
    assert found.keys() - {"hot_op"} == {code}
    assert found[code]["at_stake_ns"] == 30 * MS
    assert by_name(query("gaps", path)["causes"], "total_ns") == {cause: 30 * MS}


@pytest.mark.parametrize(
    ("name", "cause"), [("Lazy Function Loading", "Lazy Function Loading"), ("Command Buffer Full", "aten::mm")]
)
def test_the_drivers_overhead_is_not_the_profilers(query, tmp_path, name, cause):
    found = findings(query, write(stalled_steps([0, 0, 30 * MS, 0, 0], overhead(name)), tmp_path))
    assert found.keys() - {"hot_op"} == {"device_idle", "slow_steps"}
    assert cause in found["device_idle"]["text"]


def test_overhead_beside_a_busy_device_costs_nothing(query, tmp_path):
    trace = stalled_steps([0, 0, 30 * MS, 0, 0], lambda trace, at, stall: trace.operator("aten::sort", at, stall))
    trace.span("Buffer Flush", 0, 15 * MS, cat="overhead", pid=-1, tid=0)
    capture(trace, 52 * MS, 7 * MS)
    found = findings(query, write(trace, tmp_path))
    assert found.keys() - {"hot_op"} == {"device_idle", "slow_steps"}


def test_a_stall_that_is_partly_overhead_is_split(query, tmp_path):
    def fill(trace, at, stall):
        trace.operator("aten::sort", at, stall)
        trace.span("Activity Buffer Request", at, stall // 5, cat="overhead", pid=-1, tid=0)

    found = findings(query, write(stalled_steps([0, 0, 30 * MS, 0, 0], fill), tmp_path))
    stakes = {code: found[code]["at_stake_ns"] for code in ("profiler_overhead", "device_idle", "slow_steps")}
    assert stakes == {"profiler_overhead": 6 * MS, "device_idle": 24 * MS, "slow_steps": 24 * MS}
    assert "aten::sort, with 24 ms of gaps" in found["device_idle"]["text"]
    assert "aten::sort runs 24 ms longer" in found["slow_steps"]["text"]


def save_or_log(trace, at, stall):
    trace.annotation("save_checkpoint" if stall > 100 * MS else "log_metrics", at, stall)


def test_slow_steps_of_different_sizes_are_told_apart(query, tmp_path):
    mild = {1, 2, 8, 13, 25, 27, 33, 44, 57}
    stalls = [620 * MS if step % 20 == 10 else 25 * MS if step in mild else 0 for step in range(60)]
    finding = findings(query, write(stalled_steps(stalls, save_or_log), tmp_path))["slow_steps"]
    assert finding["text"] == (
        "12 of 60 steps are slower than the usual 10 ms, in 2 groups. "
        "3 steps take 630 ms, every 20 steps. save_checkpoint runs 620 ms longer in them on average, on the host. "
        "9 steps take 35 ms. log_metrics runs 25 ms longer in them on average, on the host."
    )
    assert finding["at_stake_ns"] == (3 * 620 + 9 * 25) * MS


def test_slow_steps_of_like_size_stay_one_group(query, tmp_path):
    stalls = [0, 20 * MS, 0, 0, 30 * MS, 0, 0, 40 * MS, 0]
    text = findings(query, write(stalled_steps(stalls, save_or_log), tmp_path))["slow_steps"]["text"]
    assert text.startswith("3 of 9 steps are slow, every 3 steps: 40 ms against the usual 10 ms.")


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        ("a100-torchscript-stalls", "device_idle", "a few long stalls"),
        ("b300-profiler-overhead", "profiler_overhead", "451 µs"),
        ("mi300-vllm-graph-capture", "graph_capture", "captured once"),
        ("jax-pallas", "exposed_copies", "which op or kernel makes"),
    ],
)
def test_real_captures_get_advice_that_can_help(query, case, code, words):
    path = ROOT.parent / "shared/cases" / case
    if not path.exists():
        pytest.skip("no shared cases")
    found = findings(query, path)
    assert words in found[code]["text"] + found[code]["next_step"]
    assert "CUDA graphs" not in json.dumps(found) and "pinned" not in json.dumps(found)


@pytest.mark.parametrize(("is_lost", "kind"), [(False, "queued_wait"), (True, None)])
def test_the_hole_of_a_missing_kernel_is_no_wait(query, tmp_path, is_lost, kind):
    trace = Trace()
    trace.launch("first", at_ns=0, start_ns=20 * US, duration_ns=MS)
    call = "cudaLaunchKernel" if is_lost else "cudaStreamWaitEvent"
    trace.span(call, 10 * US, US, cat="cuda_runtime", args={"correlation": 900})
    trace.launch("third", at_ns=20 * US, start_ns=5 * MS, duration_ns=MS)
    assert [row["kind"] for row in query("gaps", write(trace, tmp_path))["rows"]] == [kind]
