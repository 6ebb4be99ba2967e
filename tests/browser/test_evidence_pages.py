"""A finding's link opens the very rows and the column that its sentence is about.

tests/overview/test_evidence.py checks each finding's figures against the views. Here the pages are checked.
"""

from pathlib import Path

import pytest
from pytest import approx
from support import Server, Trace
from support.problems import CEILINGS, PROBLEMS, finding_codes
from viewer import Viewer

CHECKS = {}


def check(*codes):
    def register(function):
        CHECKS.update(dict.fromkeys(codes, function))
        return function

    return register


def follow(viewer, code, **params):
    """Clicks the finding's link on the overview, and returns the finding."""
    (finding,) = (each for each in viewer.server.get("overview", **params)["findings"] if each["code"] == code)
    if finding["link"]["view"] == "memory_viewer":  # these captures are dumps, which have no overview page
        viewer.open(**params | finding["link"])
    else:
        viewer.open("overview", **params)
        viewer.click(
            viewer.page.locator(".findings li", has_text=finding["text"]).get_by_role("link", name="Show evidence")
        )
    assert viewer.page.get_by_role("alert").count() == 0
    return finding


def sorted_by(viewer, table):
    return viewer.table(table).locator("[aria-sort=descending]").inner_text()


def total(viewer, table, key):
    return sum(float(row[key] or 0) for row in viewer.csv(table))


def stat(viewer, title):
    return viewer.page.locator(".stats > *", has=viewer.page.get_by_text(title, exact=True)).inner_text()


@check("input_wait", "compiling", "profiler_overhead", "graph_capture")
def cause(viewer, finding):
    name = finding["link"]["cause"]
    assert viewer.cell("causes", "What the host was doing") == name
    assert {gap["cause"] for gap in viewer.csv("gaps")} == {name}
    assert total(viewer, "gaps", "duration_ns") >= finding["at_stake_ns"]


@check("device_idle")
def idle(viewer, finding):
    assert total(viewer, "causes", "total_ns") == approx(finding["at_stake_ns"])


@check("exposed_communication")
def communication(viewer, finding):
    assert sorted_by(viewer, "collectives") == "Exposed" and viewer.names("collectives")[0][:40] in finding["text"]


@check("exposed_copies")
def copies(viewer, finding):
    assert total(viewer, "ops", "self_ns") == approx(finding["at_stake_ns"])
    assert viewer.cell("ops", "Op") == viewer.title


@check("scheduler_gaps")
def scheduler_gaps(viewer, finding):
    assert sorted_by(viewer, "iterations") == "Gap"
    assert total(viewer, "iterations", "gap_ns") == approx(finding["at_stake_ns"])


@check("decode_stalled")
def decode_stalled(viewer, finding):
    assert sorted_by(viewer, "iterations") == "Stall"
    assert total(viewer, "iterations", "stall_ns") == approx(finding["at_stake_ns"])


@check("pipeline_imbalance")
def pipeline_imbalance(viewer, finding):
    assert finding["text"] in viewer.text and "slow stage" in viewer.table("stages").inner_text()


@check("pipeline_bubbles")
def pipeline_bubbles(viewer, finding):
    bubble = finding["text"].partition("(")[2].partition(")")[0]
    assert float(bubble.split()[0]) == float(viewer.text.partition("Bubble")[2].split()[0])


@check("straggler")
def straggler(viewer, finding):
    assert finding["text"] in viewer.text and viewer.cell("hosts", "Host").endswith("straggler")


@check("slow_steps")
def slow_step(viewer, _finding):
    start, end = map(float, viewer.state["mark"].split(","))
    steps = viewer.server.rows("steps", session=viewer.state["session"])
    assert end - start == max(step["duration_ns"] for step in steps)
    assert [step["start_ns"] for step in steps if step["id"] == viewer.state["step"]] == [start]
    assert viewer.zoom[0] <= start < end <= viewer.zoom[1]


@check("host_sync")
def waits(viewer, finding):
    assert viewer.state["match"] == "exact" and f"above all in {viewer.state['q']}" in finding["text"]
    assert viewer.page.locator("input[type=search]:not(.track-filter)").input_value() == viewer.state["q"]
    found = viewer.server.get("events", session=viewer.state["session"], q=viewer.state["q"], match="exact")
    assert f"waits for the device {found['total']} times" in finding["text"]
    # No work follows the capture's last wait.
    assert f"After {found['total'] - 1} of those waits" in finding["text"]


@check("dropped_events")
def dropped(viewer, finding):
    assert viewer.state["view"] == "timeline" and viewer.labels
    start, end = map(float, viewer.state["mark"].split(","))
    assert (start, end - start) == (50e6, finding["at_stake_ns"])


@check("rematerialization")
def recomputed(viewer, finding):
    assert sorted_by(viewer, "ops by scope") == "Recomputed"
    assert total(viewer, "ops by scope", "rematerialized_ns") == approx(finding["at_stake_ns"])


@check("hot_op")
def hot_op(viewer, finding):
    assert finding["text"].startswith(viewer.title) and viewer.cell("op tree", "Name") == viewer.title


@check("below_roof")
def below_roof(viewer, finding):
    assert finding["text"].startswith(viewer.title) and viewer.cell("roofline", "Op").startswith(viewer.title)


@check("memory_bound", "small_ops")
def bound(viewer, finding):
    assert sorted_by(viewer, "roofline") == "Time"
    assert total(viewer, "roofline", "time_ns") == approx(finding["at_stake_ns"])


@check("fp32_products")
def fp32(viewer, finding):
    assert {row["data_type"] for row in viewer.csv("roofline")} == {"f32"}
    gain = int(finding["text"].split(" times as high")[0].split()[-1])
    assert total(viewer, "roofline", "time_ns") * (1 - 1 / gain) == approx(finding["at_stake_ns"])


@check("throttling")
def throttling(viewer, finding):
    meter = finding["text"].split(" was ")[0].removeprefix("The device that gpu.csv calls ")
    assert meter in viewer.table("power").locator("[aria-selected=true]").inner_text()


@check("out_of_memory")
def failure(viewer, _finding):
    (allocator,) = viewer.server.get("memory_profile", session=viewer.state["session"])["allocators"]
    assert viewer.state["event"] == allocator["failures"][0]["event"] and viewer.panel.is_visible()
    assert total(viewer, "allocations by op", "size_bytes") == allocator["failures"][0]["in_use_bytes"]


@check("memory_leak")
def leak(viewer, finding):
    assert "made since" in viewer.text
    assert total(viewer, "allocations by op", "size_bytes") >= finding["at_stake_bytes"]


@check("memory_nearly_full")
def nearly_full(viewer, finding):
    assert total(viewer, "allocations by op", "size_bytes") == finding["at_stake_bytes"]


@check("memory_fragmented")
def fragmented(viewer, _finding):
    assert viewer.page.locator(".stats > *", has_text="%").filter(has_text="at the peak").count() == 1


@check("program_near_capacity")
def near_capacity(viewer, finding):
    assert stat(viewer, "Allocated").split("\n")[1] in finding["text"]


@check("program_fragmentation")
def empty_space(viewer, finding):
    assert finding["text"].split(" of the ")[0] in viewer.page.locator(".plan-head").inner_text()


@check("layout_copies", "resharding")
def added_work(viewer, finding):
    (row,) = viewer.csv(finding["link"]["only"])
    assert row["name"] == "added" and float(row["transfer_ns"]) == finding["at_stake_ns"]


@check("recompilation")
def recompilation(viewer, finding):
    assert (viewer.state["view"], viewer.state["q"]) == ("timeline", "PjitFunction(step)")
    start_ns, end_ns = map(float, viewer.state["mark"].split(","))
    assert end_ns - start_ns == approx(finding["at_stake_ns"], rel=0.01)


@check("padding")
def padding(viewer, finding):
    assert sorted_by(viewer, "buffers") == "Padding"
    assert total(viewer, "buffers", "padding_bytes") == finding["at_stake_bytes"]


@check("undonated_buffers")
def undonated(viewer, finding):
    assert {row["kind"] for row in viewer.csv("buffers")} == {"output"}
    assert total(viewer, "buffers", "size_bytes") >= finding["at_stake_bytes"]


@pytest.fixture(scope="module")
def problems(binary, browser, tmp_path_factory):
    """A tab on a server that has a capture for each finding, and the session of each."""
    parent = tmp_path_factory.mktemp("problems")
    for code, write in PROBLEMS.items():
        write(parent / code, True)
    server = Server(binary, [parent])
    sessions = {
        Path(each["files"][0]["path"]).resolve().relative_to(parent.resolve()).parts[0]: each["id"]
        for each in server.get("sessions")["sessions"]
    }
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        yield Viewer(context.new_page(), server), sessions
    server.stop()


def test_every_finding_has_a_check():
    assert sorted(CHECKS) == sorted(finding_codes())


@pytest.mark.parametrize("code", PROBLEMS)
def test_a_link_shows_its_evidence(problems, code):
    viewer, sessions = problems
    CHECKS[code](viewer, follow(viewer, code, session=sessions[code], peak=CEILINGS))
    assert viewer.errors == []


def test_a_hot_scope_opens_on_its_row(view, corpus):
    viewer = view(corpus / "jax-cpu-transformer-wider")
    finding = follow(viewer, "hot_op")
    assert finding["text"].startswith("The ops under")
    assert f"in {viewer.cell('ops by scope', 'Runs').replace(',', '')} runs" in finding["text"]


def test_the_idle_page_blames_what_the_finding_blames(view, corpus):
    viewer = view(corpus / "tpu-v4-jax-matmul-50")
    follow(viewer, "device_idle")
    assert viewer.state["view"] == "idle" and "stop_trace" not in viewer.text


def test_links_about_ranks_lead_to_those_ranks(view, corpus):
    viewer = view(corpus / "kineto-v100-dlrm-8rank-nccl").open("idle")
    longest = max(viewer.server.rows("gaps", cause=viewer.names("causes")[0]), key=lambda gap: gap["duration_ns"])
    viewer.click(viewer.table("causes").locator(".row").first.get_by_role("link"))
    assert (viewer.state["host"], viewer.state.get("event")) == (longest["host"], longest["event"])
    assert float(viewer.state["mark"].split(",")[0]) == longest["start_ns"]

    (row,) = viewer.server.get("communication", sort="-longest_wait_ns", limit=1)["rows"]
    viewer.open("communication", collective=row["id"], instance=1)
    members = viewer.server.rows("collective", id=row["id"], instance=1)
    viewer.click(viewer.link("Show on the timeline →"))
    assert set(viewer.state["pin"].split(",")) == {member["track"] for member in members} and len(members) == 8
    assert viewer.page.locator(".label.pinned").count() == 8
    for member in members:
        assert member["start_ns"] in [
            event["start_ns"] for event in viewer.server.rows("events", track=member["track"])
        ]


def test_a_missing_kernel_marks_busy_and_idle_time_as_bounds(view, tmp_path):
    trace = Trace()
    trace.launch("first", at_ns=0, start_ns=20_000, duration_ns=1_000_000)
    trace.span("cudaLaunchKernel", 15_000, 1000, cat="cuda_runtime", args={"correlation": 900})
    trace.launch("third", at_ns=20_000, start_ns=5_000_000, duration_ns=1_000_000)
    viewer = view(trace.write(tmp_path / "h.pt.trace.json")).open("overview")
    assert "≥" in stat(viewer, "Devices busy") and "≤" in stat(viewer, "Idle at work")
    assert [viewer.table("devices").inner_text().count(sign) for sign in "≥≤"] == [2, 1]
    viewer.open("idle")
    assert "≤" in stat(viewer, "Idle in gaps") and "≤" in stat(viewer, "Other idle")
