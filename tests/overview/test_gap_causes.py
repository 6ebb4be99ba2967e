"""A finding and the gaps that it links to give the same cause."""

import pytest
from support import Trace
from support.samples import MS, US
from support.spans import write_spans


@pytest.mark.parametrize(("gap_us", "said"), [(400, "with 1.2 s of gaps"), (2, "with at least 500 ms of gaps")])
def test_a_cause_is_summed_over_all_gaps_that_matter(query, tmp_path, gap_us, said):
    """One stall of 500 ms, and 3,000 shorter gaps with another cause."""
    trace = Trace()
    trace.launch("gemm", at_ns=0, start_ns=0, duration_ns=MS)
    at = MS
    for name, gap_ns in [("aten::sort", 500 * MS)] + [("aten::copy_", gap_us * US)] * 3000:
        trace.operator(name, at, gap_ns)
        trace.launch("gemm", at_ns=at + gap_ns - US, start_ns=at + gap_ns, duration_ns=20 * US)
        at += gap_ns + 20 * US
    findings = query("overview", trace.write(tmp_path / "h.pt.trace.json"))["findings"]
    (finding,) = (each for each in findings if each["code"] == "device_idle")
    assert said in finding["text"]


@pytest.mark.parametrize(("call", "cause"), [("IteratorGetNext", "IteratorGetNext"), ("load_batch", "execute")])
def test_a_wait_for_the_next_batch_is_a_cause_on_any_thread(query, tmp_path, call, cause):
    threads = {"main": [("step", 0, 12 * MS), ("execute", MS, 10 * MS)], "pool": [(call, MS, 10 * MS)]}
    path = write_spans(tmp_path, "xplane", threads, [("gemm", 0, MS), ("gemm", 11 * MS, MS)])
    assert [row["cause"] for row in query("gaps", path)["rows"]] == [cause]


@pytest.mark.parametrize("next_launch_ns", [20 * US, 5 * MS - 5 * US])
@pytest.mark.parametrize(
    ("call", "code"), [("cudaLaunchKernel", "dropped_events"), ("cudaLaunchHostFunc", "device_idle")]
)
def test_the_hole_of_a_missing_kernel_is_not_stated_as_idle(query, tmp_path, call, code, next_launch_ns):
    trace = Trace()
    trace.launch("first", at_ns=0, start_ns=20 * US, duration_ns=MS)
    trace.span(call, 15 * US, US, cat="cuda_runtime", args={"correlation": 900})
    trace.launch("third", at_ns=next_launch_ns, start_ns=5 * MS, duration_ns=MS)
    path = trace.write(tmp_path / "h.pt.trace.json")
    overview, gaps = query("overview", path), query("gaps", path)
    assert {each["code"] for each in overview["findings"]} & {"dropped_events", "device_idle"} == {code}
    bounds = [overview["at_least"], overview["at_most"], gaps["at_least"], gaps["at_most"]]
    marked = [["busy_ns", "busy_share"], ["idle_ns"], [], ["total_ns", "input_ns", "compile_ns", "other_idle_ns"]]
    assert bounds == (marked if code == "dropped_events" else [[]] * 4)
