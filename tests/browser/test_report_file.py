"""A report opened from disk, with the network refused, against the live pages of the same capture."""

import re
from urllib.parse import urlencode

import pytest
from support.hostile import MARK, hostile_trace
from support.runs import noisy_steps, write_run
from support.serving import busy_batches, vllm_server
from support.sharing.html_report import read_report, write_report
from viewer import Viewer

MS = 1_000_000
FIGURES = "#view :is(.stat b, .findings .text, .gain b, .tally, .row > .number)"
REFUSAL = "This report does not hold that"


@pytest.fixture
def open_report(browser, query, tmp_path):
    """open_report(*arguments) writes a report and opens it. The test fails on a script error or on any request."""
    viewers = []

    def start(*arguments, command="report"):
        report = write_report(query, tmp_path / "r.html", *arguments, command=command)
        viewers.append(Viewer(context.new_page(), None))
        viewers[-1].report = report
        return viewers[-1].visit(report.path.as_uri())

    with browser.new_context(viewport={"width": 1280, "height": 800}, offline=True) as context:
        yield start
    for viewer in viewers:
        assert viewer.errors == []
        assert {url.partition("?")[0] for url in viewer.requests} == {viewer.report.path.as_uri()}


def show(viewer, **params):
    return viewer.visit(f"{viewer.report.path.as_uri()}?{urlencode(params)}")


def figures(viewer):
    return viewer.page.locator(FIGURES).all_text_contents()


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("tpu-training", ["overview", "op_profile", "idle", "communication", "roofline&bound=memory"]),
        ("pytorch-gpu-2rank", ["kernels", "op_profile&group=category", "hosts", "memory_profile"]),
    ],
)
def test_the_figures_are_the_live_pages(view, open_report, sample, name, states):
    live, report = view(sample(name)), open_report(sample(name))
    for state in states:
        page, *rest = state.split("&")
        params = dict(each.split("=") for each in rest)
        assert figures(show(report, view=page, **params)) == figures(live.open(page, **params)) != [], state
        assert report.state["view"] == page


def test_a_server_s_report_has_the_serving_page(view, open_report, tmp_path):
    path = vllm_server(busy_batches(20)).write(tmp_path / "logs/h.pt.trace.json")
    assert figures(show(open_report(path), view="serving")) == figures(view(path).open("serving")) != []


def test_the_live_page_downloads_the_report_of_its_selection(view, sample, tmp_path):
    live = view(sample("pytorch-gpu-2rank")).open("overview", host="rank-1")
    live.click(live.page.locator("#topbar .session"))
    (tmp_path / "r.html").write_text(live.download(live.link("Download a report")))
    report = read_report(tmp_path / "r.html")
    assert report.reply("report")["parameters"] == {"host": "rank-1"}
    assert report.reply("overview")["busy_ns"] == live.server.get("overview", host="rank-1")["busy_ns"]


def test_tables_sort_and_filter_and_rows_open(open_report, query, sample):
    report = open_report(sample("pytorch-gpu"))
    report.go("Kernels")
    by_time = report.names("kernels")
    report.click(report.table("kernels").get_by_role("columnheader").first.get_by_role("button"))
    assert report.names("kernels") == sorted(by_time, key=str.lower) != by_time
    report.type("Filter kernels", "gemm")
    assert [name for name in by_time if "gemm" in name] == report.names("kernels") != []
    report.click(report.table("kernels").locator(".row").first)
    assert "gemm" in report.title and "grid" in report.panel.inner_text()


def test_the_timeline_zooms_pans_searches_and_opens_events(view, open_report, query, sample):
    path = sample("pytorch-gpu")
    report = open_report(path)
    excerpt = report.report.reply("excerpt")
    step = excerpt["step"]
    report.go("Timeline")
    report.click(report.button("Zoom in (W)"))
    start, end = report.zoom
    assert end - start == pytest.approx((excerpt["end_ns"] - excerpt["start_ns"]) / 2)
    report.drag((1200, 600), (300, 600))
    assert report.zoom == pytest.approx((excerpt["end_ns"] - (end - start), excerpt["end_ns"]))

    inside = {"start_ns": step["start_ns"], "end_ns": step["start_ns"] + step["duration_ns"]}
    kernel = next(
        row for row in query("events", path, q="gemm", **inside)["rows"] if row["start_ns"] > step["start_ns"]
    )
    zoom = {
        "from_ns": kernel["start_ns"] - kernel["duration_ns"],
        "to_ns": kernel["start_ns"] + 2 * kernel["duration_ns"],
    }
    live = view(path).open("timeline", **zoom)
    show(report, view="timeline", **zoom)
    for viewer in (live, report):
        viewer.click_at("stream 7", kernel["start_ns"] + kernel["duration_ns"] / 2)
    assert report.state["event"] == kernel["id"]
    assert report.panel.locator(".facts").all_inner_texts() == live.panel.locator(".facts").all_inner_texts()

    hits = query("events", path, q="gemm", start_ns=excerpt["start_ns"], end_ns=excerpt["end_ns"])["total"]
    report.type("Search events", "gemm")
    assert report.page.locator(".hits").inner_text().startswith(f"{hits} hit")


def test_what_the_file_cannot_answer_is_hidden_or_said(open_report, sample):
    report = open_report(sample("pytorch-gpu-2rank"))
    assert not {"Compare", "Query", "Program"} & set(report.page.locator("#topbar nav a").all_inner_texts())
    buttons = report.page.get_by_role("button").all_inner_texts()
    assert not [text for text in buttons if re.search("marker|Copy link|Go to|Try it", text)]
    report.click(report.table("devices").locator(".row").first)
    assert REFUSAL in report.page.inner_text("#toast") and "device" not in report.state
    assert show(report, view="query").state["view"] == "overview"
    show(report, view="op_profile", row="0123456789abcdef")
    assert REFUSAL in report.panel.inner_text()


def test_names_stay_text_and_the_policy_forbids_the_network(open_report, tmp_path):
    trace = hostile_trace(0)
    trace.kernel("</script><!--\u2028", 0, 90 * MS)
    report = open_report(trace.write(tmp_path / "h.pt.trace.json"))
    report.go("Kernels")
    assert MARK in report.text and "</script><!--" in report.text
    assert report.page.locator("img").count() == 0
    assert report.page.evaluate("() => fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    assert report.errors and all("Content Security Policy" in error for error in report.errors)
    report.errors.clear()


def test_a_comparison_has_the_live_page_s_figures(view, open_report, tmp_path):
    before = write_run(tmp_path / "logs/before", noisy_steps(1))
    after = write_run(tmp_path / "logs/after", noisy_steps(2, slower={"aten::mm": 100_000}))
    live, report = view(tmp_path / "logs"), open_report(before, after, command="compare")
    ids = {session["name"]: session["id"] for session in live.server.get("sessions")["sessions"]}
    live.open("compare", session=ids["after"], baseline=ids["before"])
    for viewer in (live, report):
        viewer.click(viewer.button("Kernels"))
    assert figures(report) == figures(live) != []
    assert not report.page.get_by_label("Baseline", exact=True).is_visible()
