"""The timeline page, used as a person uses it."""

import json

import pytest
from support import Space, Trace

MS = 1_000_000
MAIN, STREAM = "main thread", "stream 7"


def four_steps(kernel="gemm_kernel"):
    """Four steps of 10 ms. In each, aten::mm (1 to 3 ms) launches a kernel (4 to 8 ms)."""
    trace = Trace()
    for step in range(4):
        at = step * 10 * MS
        trace.step(step, at, 10 * MS)
        trace.operator("aten::mm", at + 1 * MS, 2 * MS, {"Input Dims": [[8, 16], [16, 4]]})
        trace.launch(kernel, at_ns=at + 2 * MS, call_ns=MS // 2, start_ns=at + 4 * MS, duration_ns=4 * MS)
    trace.name_thread(trace.events[0]["pid"], trace.events[0]["tid"], MAIN)
    trace.name_thread(0, 7, STREAM)
    return trace


@pytest.fixture
def timeline(view, tmp_path):
    four_steps().write(tmp_path / "run.pt.trace.json")
    return view(tmp_path).open("timeline")


def test_events_are_painted_where_they_happen_with_steps_and_devices_on_top(timeline):
    order = [timeline.labels.index(name) for name in ("Steps", STREAM, MAIN)]
    assert order[0] == 0 and order == sorted(order)
    for step in range(4):
        assert timeline.ink(timeline.point(STREAM, (step * 10 + 6.3) * MS)) > 100
        assert timeline.ink(timeline.point(STREAM, (step * 10 + 9.3) * MS)) == 0


def test_keys_and_wheel_zoom_and_pan(timeline):
    timeline.press("w", "w")
    start, end = timeline.zoom
    assert start > 0 and end - start < 30 * MS
    timeline.press("d")
    assert timeline.zoom[0] > start
    assert timeline.zoom[1] - timeline.zoom[0] == pytest.approx(end - start)
    timeline.press("0")
    assert timeline.zoom == (0, 40 * MS)

    pointer = timeline.point(STREAM, 30 * MS)
    timeline.page.mouse.move(*pointer)
    timeline.page.keyboard.down("Control")
    timeline.page.mouse.wheel(0, -100)
    timeline.page.keyboard.up("Control")
    timeline.page.wait_for_url(lambda url: "from_ns=0&" not in url)
    assert timeline.ready().point(STREAM, 30 * MS) == pytest.approx(pointer, abs=1.5)


def test_a_click_shows_the_chain_and_each_step_of_it_is_a_link(timeline):
    timeline.click_at(STREAM, 16 * MS)
    assert timeline.title == "gemm_kernel"
    assert "4.00 ms" in timeline.panel.inner_text()
    timeline.click(timeline.panel.locator(".trail").get_by_role("link", name="aten::mm"))
    assert timeline.title == "aten::mm"
    assert "[[8,16],[16,4]]" in timeline.panel.inner_text()
    timeline.back()
    assert timeline.title == "gemm_kernel"
    timeline.press("Escape")
    assert timeline.panel.is_hidden() and "event" not in timeline.state


def test_keys_step_fit_mark_and_follow_flows(timeline):
    timeline.click_at(STREAM, 16 * MS)
    timeline.press(".", "f", "m")
    assert timeline.zoom == pytest.approx((23.6 * MS, 28.4 * MS))
    assert timeline.state["mark"] == f"{24 * MS},{28 * MS}"
    timeline.press("[")
    assert timeline.title == "cudaLaunchKernel"
    timeline.press("u")
    assert timeline.title == "aten::mm"
    timeline.press("?")
    assert "Fit the selection" in timeline.page.inner_text(".popup")


def test_a_reload_shows_the_same_picture(timeline):
    timeline.press("w", "/")
    timeline.page.keyboard.type("gemm")
    timeline.press("Enter")
    timeline.click(timeline.label(STREAM).get_by_label("Pin to the top"))
    timeline.click(timeline.label(MAIN).locator("button.name"))
    canvas = timeline.page.locator(".stage canvas")
    before = (timeline.state, timeline.labels, timeline.title, canvas.evaluate("(canvas) => canvas.toDataURL()"))
    assert {"from_ns", "event", "q", "pin", "fold"} <= set(before[0])
    assert timeline.labels[0].startswith(STREAM)
    timeline.reload()
    assert (timeline.state, timeline.labels, timeline.title, canvas.evaluate("(c) => c.toDataURL()")) == before


def test_search_dims_the_rest_steps_both_ways_and_frees_the_keys(timeline):
    hits = [row["id"] for row in timeline.server.rows("events", q="gemm_k")]
    step = timeline.point(MAIN, 9.3 * MS)
    plain = timeline.ink(step)
    timeline.press("/")
    timeline.page.keyboard.type("GEMM_K")
    timeline.ready()
    assert 0 < timeline.ink(step) < plain / 2
    assert timeline.ink(timeline.point(STREAM, 6.3 * MS)) > 100
    visited = []
    for key in ("Enter", "Enter", "Shift+Enter", "Shift+Enter", "Enter"):
        timeline.press(key)
        visited.append(hits.index(timeline.state["event"]))
    assert visited == [0, 1, 0, 3, 0]
    assert timeline.page.inner_text(".hits") == "1 of 4 hits · 16.0 ms in all"
    timeline.press("w")
    assert timeline.state["q"] == "GEMM_K" and timeline.zoom != (0, 40 * MS)


def test_search_starts_in_the_view_and_crosses_pages_of_hits(view, tmp_path):
    trace = Trace()
    for number in range(200):
        trace.span(f"tick {number}", number * MS, MS // 2)
    trace.write(tmp_path / "run.trace.json")
    timeline = view(tmp_path).open("timeline", q="tick", from_ns=98.7 * MS, to_ns=110 * MS)
    for number in (99, 100, 101, 102):
        timeline.press("Enter")
        assert timeline.title == f"tick {number}"


def test_an_area_lists_its_events_exports_them_and_scopes_the_analyses(timeline):
    timeline.drag(timeline.point(STREAM, 9 * MS), timeline.point(STREAM, 29 * MS))
    [row] = timeline.csv("selection")
    assert (row["name"], row["count"], float(row["total_ns"])) == ("gemm_kernel", "2", 8 * MS)
    exported = json.loads(timeline.download(timeline.button("Export")))["traceEvents"]
    assert [event["name"] for event in exported if event["ph"] == "X"] == ["gemm_kernel"] * 2
    timeline.click(timeline.panel.get_by_role("link", name="Kernels"))
    assert timeline.csv("kernels")[0]["count"] == "2"
    timeline.click(timeline.button("Analyse the whole session"))
    assert timeline.csv("kernels")[0]["count"] == "4"


def test_a_drag_on_the_minimap_zooms(timeline):
    box = timeline.page.locator(".minimap canvas").bounding_box()
    y = box["y"] + 10
    timeline.drag((box["x"] + box["width"] / 4, y), (box["x"] + box["width"] / 2, y))
    assert timeline.zoom == pytest.approx((10 * MS, 20 * MS), rel=0.01)


def test_the_coarser_tile_is_drawn_until_the_finer_one_comes(timeline):
    held = []
    timeline.page.route("**/api/v1/tile?*", lambda route: held.append(route))
    timeline.page.mouse.move(*timeline.point(STREAM, 16 * MS))
    for _ in range(7):
        timeline.page.keyboard.press("w")
    timeline.page.wait_for_url(lambda url: "from_ns" in url and timeline_span(url) < 4 * MS)
    assert held and timeline.page.get_attribute("body", "data-ready") is None
    assert timeline.ink(timeline.point(STREAM, 16.1 * MS)) > 100
    timeline.page.unroute_all()
    timeline.ready()


def timeline_span(url):
    state = dict(pair.split("=") for pair in url.split("?")[1].split("&"))
    return float(state["to_ns"]) - float(state["from_ns"])


def test_a_sparse_bucket_is_paler_than_a_full_one(view, tmp_path):
    trace = Trace()
    for number in range(8000):
        trace.span("work", number * 1000, 1000 if number < 4000 else 50, pid=1, tid=1)
    trace.name_thread(1, 1, MAIN)
    trace.write(tmp_path / "run.trace.json")
    timeline = view(tmp_path).open("timeline")
    full, sparse = (timeline.ink(timeline.point(MAIN, at * MS)) for at in (2.3, 6.3))
    assert 0 < sparse < full * 0.6


def test_lanes_past_the_first_band_are_drawn(view, tmp_path):
    trace = Trace()
    for depth in range(100):
        trace.span(f"depth {depth}", depth * 1000, (200 - 2 * depth) * 1000)
    trace.write(tmp_path / "run.trace.json")
    timeline = view(tmp_path)
    timeline.open("timeline", event=timeline.server.rows("events", q="depth 90")[0]["id"])
    box = timeline.page.locator(".stage canvas").bounding_box()
    timeline.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 60)
    assert 64 < int(timeline.ready().title.split()[1]) < 90


def test_idle_pools_are_folded_and_only_tracks_in_sight_are_fetched(view, tmp_path):
    space = Space("host")
    plane = space.plane("/host:CPU")
    plane.line("python").event("train", 0, 100 * MS)
    for number in range(300):
        plane.line(f"pool_worker/{number}").event(f"task {number};", number * 1000, 1000)
    space.write(tmp_path / "host.xplane.pb")
    timeline = view(tmp_path).open("timeline")
    assert [label.split()[0] for label in timeline.labels] == ["/host:CPU", "python", "pool_worker"]

    timeline.type("Search events", "task 250;")
    timeline.press("Enter")
    assert "pool_worker/250" in timeline.labels
    lists = [url.split("tracks=")[1].split("&")[0] for url in timeline.requests if "/tile?" in url]
    assert len({track for tracks in lists for track in tracks.split(",")}) < 100
    labels = timeline.labels
    timeline.reload()
    assert timeline.labels == labels

    timeline.type("Filter tracks", "worker/299")
    assert timeline.labels[-1] == "pool_worker/299" and len(timeline.labels) == 3


def test_a_counter_keeps_a_short_spike(view, tmp_path):
    trace = Trace()
    for number in range(20_000):
        trace.counter("queue", number * 1000, depth=900 if number == 12_345 else 1)
    trace.write(tmp_path / "run.trace.json")
    timeline = view(tmp_path).open("timeline")
    x, y = timeline.point("queue", 12_345_000)
    assert max(timeline.ink((x + shift, y)) for shift in range(-2, 3)) > 60
    assert timeline.ink((x + 20, y)) == 0


def test_a_changed_file_is_read_again_when_the_window_regains_focus(timeline, tmp_path):
    four_steps("another_kernel").write(tmp_path / "next").replace(tmp_path / "run.pt.trace.json")
    timeline.page.evaluate("() => dispatchEvent(new Event('focus'))")
    assert "changed" in timeline.page.wait_for_selector("#toast").inner_text()
    timeline.ready().click_at(STREAM, 16 * MS)
    assert timeline.title == "another_kernel"


def test_a_version_that_is_gone_reloads_the_session(timeline):
    refusal = {"error": {"code": "changed", "message": "gone"}}
    timeline.page.route("**/api/v1/event?*", lambda route: route.fulfill(status=409, json=refusal), times=1)
    timeline.click_at(STREAM, 16 * MS)
    assert timeline.title == "gemm_kernel"
    assert sum("/v1/timeline?" in url for url in timeline.requests) == 2


def test_the_first_picture_needs_only_preloaded_modules_and_one_list_of_tracks(timeline):
    named = timeline.page.evaluate(
        "() => [...document.querySelectorAll('link[rel=modulepreload], script[src]')].map((e) => e.href ?? e.src)"
    )
    imported = timeline.page.evaluate("() => performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert {url for url in imported if url.endswith(".js")} == set(named)
    assert all(timeline.page.request.get(url).ok for url in named)
    assert sum("/v1/timeline?" in url for url in timeline.requests) == 1


def test_derived_tracks_are_not_counted_twice(timeline):
    timeline.type("Search events", "aten::mm")
    assert timeline.server.get("events", q="aten::mm", derived=1)["total"] == 8
    assert timeline.page.inner_text(".hits") == "4 hits · 8.00 ms in all"
    timeline.drag(timeline.point("Steps", 0.5 * MS), timeline.point(MAIN, 39.5 * MS))
    assert {row["count"] for row in timeline.csv("selection") if row["name"] == "aten::mm"} == {"4"}
    timeline.open("timeline", start_ns=0, end_ns=40 * MS)
    assert {row["count"] for row in timeline.csv("selection") if row["name"] == "aten::mm"} == {"4"}


def test_an_arrow_joins_a_kernel_to_its_launch(timeline):
    def darkest_between_tracks():
        (left, low), (right, high) = timeline.point(MAIN, 12 * MS), timeline.point(STREAM, 14 * MS)
        return max(timeline.ink((x, (low + high) / 2)) for x in range(int(left), int(right)))

    assert darkest_between_tracks() < 100
    timeline.click_at(STREAM, 16 * MS)
    assert darkest_between_tracks() > 200


def test_time_with_lost_events_is_hatched(view, tmp_path):
    space = Space("host")
    plane = space.plane("/device:TPU:0")
    plane.line("XLA Ops").event("fusion.1", 0, MS).event("fusion.2", 9 * MS, MS)
    plane.line("XLA TraceMe").event("Trace Buffers Dropped", 5 * MS, 4 * MS)
    space.write(tmp_path / "host.xplane.pb")
    timeline = view(tmp_path).open("timeline")
    (idle, y), (lost, _) = timeline.point("XLA Ops", 3.3 * MS), timeline.point("XLA Ops", 7.3 * MS)
    assert max(timeline.ink((idle + shift, y)) for shift in range(8)) == 0
    assert max(timeline.ink((lost + shift, y)) for shift in range(8)) > 50


def test_in_a_large_capture_a_hover_has_the_links_indexed_before_the_click(timeline):
    large = timeline.server.get("timeline") | {"event_count": 10**7}
    timeline.page.route("**/api/v1/timeline?*", lambda route: route.fulfill(json=large))
    timeline.reload()
    with timeline.page.expect_response("**/api/v1/event?*") as asked:
        for at_ms in 5, 6:
            timeline.page.mouse.move(*timeline.point(STREAM, at_ms * MS))
    assert asked.value.ok and "event" not in timeline.state


def test_a_filter_narrows_the_export_and_one_that_matches_nothing_leaves_none(timeline):
    timeline.type("Filter tracks", STREAM)
    exported = json.loads(timeline.download(timeline.button("Export")))["traceEvents"]
    assert [event["name"] for event in exported if event["ph"] == "X"] == ["gemm_kernel"] * 4
    timeline.type("Filter tracks", "no such track")
    assert timeline.button("Export").is_disabled()
    box = timeline.page.locator(".stage canvas").bounding_box()
    timeline.drag((box["x"] + 100, box["y"] + 10), (box["x"] + 300, box["y"] + 10))
    assert "start_ns" not in timeline.state


@pytest.mark.parametrize("hiding", ["fold", "filter"])
def test_a_fold_or_filter_that_hides_the_selected_event_is_kept(timeline, hiding):
    timeline.click_at(STREAM, 16 * MS)
    if hiding == "fold":
        timeline.click(timeline.label("GPU 0").locator("button.name"))
    else:
        timeline.type("Filter tracks", MAIN)
    left = timeline.state, timeline.labels, timeline.title
    assert STREAM not in timeline.labels
    timeline.reload()
    assert (timeline.state, timeline.labels, timeline.title) == left
    for away in timeline.link("Ops"), timeline.panel.get_by_role("link", name="aten::mm").last:
        timeline.click(away)
        timeline.back()
        assert (timeline.state, timeline.labels, timeline.title) == left
    timeline.open("timeline", event=left[0]["event"], **{hiding: left[0][hiding]})
    assert timeline.labels == left[1]
    timeline.click(timeline.button("Zoom to it"))
    assert STREAM in timeline.labels and hiding not in timeline.state


def test_the_tab_returns_to_the_view_as_it_was_left(timeline):
    timeline.click_at(STREAM, 16 * MS)
    timeline.press("m", "w")
    timeline.click(timeline.label(STREAM).get_by_label("Pin to the top"))
    timeline.click(timeline.label(MAIN).locator("button.name"))
    timeline.type("Filter tracks", MAIN)
    left = timeline.state, timeline.labels
    assert {"from_ns", "mark", "pin", "fold", "filter"} <= set(left[0])
    timeline.go("Kernels")
    timeline.click(timeline.link("Timeline"))
    assert (timeline.state, timeline.labels) == left


def test_a_link_that_names_hosts_by_number_still_works(timeline):
    kernel = timeline.server.rows("events", q="gemm_k")[1]
    host = kernel["id"].split("-")[0]
    timeline.open("timeline", event=kernel["id"].replace(host, "0"), pin=kernel["track"].replace(host, "0"))
    assert timeline.state["event"] == kernel["id"] and timeline.labels[0].startswith(STREAM)


def test_search_honours_the_track_filter_and_leaves_it(timeline):
    timeline.type("Search events", "kernel ")
    assert timeline.page.inner_text(".hits").startswith("8 hits")
    timeline.type("Filter tracks", STREAM)
    assert timeline.page.inner_text(".hits") == "4 hits on the filtered tracks · 16.0 ms in all"
    timeline.press("Enter", "Enter", "Enter")
    assert (timeline.title, timeline.state["filter"]) == ("gemm_kernel", STREAM)


def test_a_link_finds_exactly_one_name_until_the_text_is_edited(view, tmp_path):
    trace = Trace()
    for at, name in enumerate(["fusion.1", "fusion.12", "Fusion.1", "fusion.1"]):
        trace.span(name, at * MS, MS)
    trace.name_thread(trace.events[0]["pid"], trace.events[0]["tid"], MAIN)
    trace.write(tmp_path / "run.trace.json")
    timeline = view(tmp_path).open("timeline", q="fusion.1", match="exact")
    assert timeline.page.inner_text(".hits").startswith("2 hits of exactly this name")
    assert timeline.ink(timeline.point(MAIN, 1.7 * MS)) < timeline.ink(timeline.point(MAIN, 0.7 * MS)) / 2
    timeline.type("Search events", "fusion.")
    assert timeline.page.inner_text(".hits").startswith("4 hits ·")


def test_a_search_that_failed_says_so_and_is_tried_again(timeline):
    timeline.page.route("**/api/v1/events?*", lambda route: route.abort(), times=1)
    timeline.type("Search events", "gemm_k")
    assert timeline.page.inner_text(".hits").startswith("The search failed")
    timeline.press("Enter")
    assert timeline.title == "gemm_kernel"


def test_an_operator_lists_its_kernels(timeline):
    timeline.click_at(MAIN, 11.5 * MS, lane=1)
    assert timeline.title == "aten::mm"
    timeline.click(timeline.panel.locator("section", has_text="Its kernels").get_by_role("link"))
    assert timeline.state["event"] == timeline.server.rows("events", q="gemm_k")[1]["id"]


@pytest.fixture
def streams(view, tmp_path):
    """Two ranks, each with 40 streams that hold one kernel from 2 to 3 ms."""
    for rank in range(2):
        trace = Trace(distributedInfo={"rank": rank, "world_size": 2})
        trace.span("train", 0, 10 * MS)
        for stream in range(10, 50):
            trace.kernel(f"kernel {stream}", 2 * MS, MS, stream=stream)
            trace.name_thread(0, stream, f"stream {stream}")
        trace.write(tmp_path / f"worker{rank}.pt.trace.json")
    return view(tmp_path)


def test_a_double_click_zooms_although_the_panel_opens_under_the_pointer(streams):
    pool = "p" + next(track["id"] for track in streams.server.get("timeline")["tracks"] if track["name"] == "stream 14")
    point = streams.open("timeline", unfold=pool).point("stream 35", 2.5 * MS)
    streams.page.mouse.dblclick(*point)
    assert streams.ready().title == "kernel 35" and streams.zoom == pytest.approx((1.9 * MS, 3.1 * MS))
    assert streams.point("stream 35", 0)[1] < streams.panel.bounding_box()["y"] < point[1]
    streams.open("timeline", unfold=pool).drag(
        streams.point("stream 33", 2.2 * MS), streams.point("stream 35", 2.8 * MS)
    )
    assert streams.point("stream 35", 0)[1] < streams.panel.bounding_box()["y"]


def test_pinned_tracks_name_their_rank_and_scroll_when_they_are_many(streams):
    tracks = streams.server.get("timeline")["tracks"]
    pins = [track["id"] for track in tracks if track["host"] == "worker1" and track["role"] == "stream"]
    streams.open("timeline", pin=",".join(pins))
    assert streams.labels[0].split() == ["stream", "10", "GPU", "0"]
    label = streams.page.locator(".label.pinned").first
    label.locator(".cut").evaluate("(title) => title.prepend('a very long name '.repeat(9))")
    rank = label.locator(".rank .tail")
    assert rank.inner_text() == "rank 1" and rank.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    streams.page.mouse.move(*streams.point("stream 10", 2.5 * MS))
    streams.page.mouse.wheel(0, 2000)
    streams.page.wait_for_url(lambda url: "pin_y" in url)
    streams.reload()
    streams.click_at("stream 49", 2.5 * MS)
    assert streams.title == "kernel 49" and streams.state["event"].startswith(pins[-1])
