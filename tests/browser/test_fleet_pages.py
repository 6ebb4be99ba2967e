"""The hosts and communication pages, and choosing hosts on the timeline."""

import pytest
from support.fleet import MS, Fleet
from support.ranks import data_parallel


@pytest.fixture
def viewer(view, tmp_path):
    Fleet(hosts=20, steps=3, layers=2, offsets={3: 2 * MS}, slow_input={17: 3 * MS}).write(tmp_path)
    (tmp_path / "host-0019.xplane.pb").write_bytes(b"junk")
    return view(tmp_path)


def hosts_drawn(viewer):
    return [label for label in viewer.labels if label.startswith("host-")]


def test_from_the_finding_to_the_stragglers_step(viewer):
    viewer.open("overview")
    viewer.click(
        viewer.page.locator(".findings li", has_text="wait")
        .filter(has_text="host-0017")
        .get_by_role("link", name="Show evidence")
    )
    assert all(
        part in viewer.text for part in ("The straggler is host-0017", "load_batch", "host-0019", "1 clock is off")
    )
    assert (
        viewer.page.evaluate(
            "() => { const bar = document.querySelector('#topbar'); return bar.scrollWidth - bar.clientWidth }"
        )
        == 0
    )
    viewer.click(viewer.button("Devices").first)
    viewer.click(viewer.button("Highest 19"))
    viewer.reload()
    viewer.page.locator(".heat-map canvas").focus()
    viewer.press("ArrowDown", "ArrowRight")
    assert "host-0017 /device:TPU:" in viewer.page.inner_text("#tooltip")
    viewer.press("Enter")
    step = viewer.server.get("heat_map")["columns"][1]
    assert float(viewer.state["mark"].split(",")[0]) == step["start_ns"]
    assert len(hosts_drawn(viewer)) == 2 and "host-0017" in hosts_drawn(viewer)


def test_turning_the_clocks_off_holds_on_every_page(viewer):
    viewer.open("hosts", q="host-0003")
    assert viewer.table("hosts").locator(".row > :last-child").inner_text() == "\u22122.00 ms"
    viewer.click(viewer.button("As recorded"))
    assert "Applied" not in viewer.table("hosts").inner_text()
    viewer.requests.clear()
    viewer.click(viewer.link("Timeline"))
    tiles = [url for url in viewer.requests if "/tile?" in url]
    assert tiles and all("clocks=file" in url for url in tiles)


def test_from_a_collective_to_its_worst_instance_on_the_timeline(viewer):
    viewer.open("communication")
    assert viewer.names("collectives") == ["all-reduce.0", "all-reduce.1"]
    viewer.click(viewer.table("collectives").locator(".row").first)
    viewer.click(viewer.table("instances").locator(".row").last)
    viewer.reload()
    assert viewer.names("members")[0] == "host-0017"
    chosen = viewer.server.get("collective", id=viewer.state["collective"], instance=viewer.state["instance"])
    viewer.click(viewer.link("Show on the timeline →"))
    assert viewer.zoom[0] < chosen["start_ns"] < chosen["start_ns"] + chosen["duration_ns"] < viewer.zoom[1]
    pinned = {row["host"] for row in chosen["rows"] if row["track"] in viewer.state["pin"].split(",")}
    assert {chosen["first_host"], "host-0017"} <= pinned and viewer.page.locator(".label.pinned").count() == 8


def test_collectives_outside_the_steps_get_a_sentence_and_no_empty_chart(view, corpus):
    viewer = view(corpus / "tpu-v6e-4chip-inference").open("communication")
    assert "all ran outside the steps" in viewer.text and viewer.page.get_by_text("By step").count() == 0


def test_choosing_hosts_on_the_timeline(viewer):
    viewer.open("timeline")
    viewer.click(viewer.button("Hosts: 19 of 19"))
    viewer.click(viewer.button("None"))
    viewer.type("Search hosts", "001")
    viewer.click(viewer.page.get_by_label("host-0001"))
    viewer.click(viewer.page.get_by_label("host-0012"))
    viewer.click(viewer.button("Show 2 hosts"))
    ids = [host["id"] for host in viewer.server.get("timeline")["hosts"]]
    assert (viewer.state["hosts"], hosts_drawn(viewer)) == (f"{ids[1]},{ids[12]}", ["host-0001", "host-0012"])
    viewer.requests.clear()
    viewer.open("timeline", hosts="1,12", q="load_batch", event="15-0-0")
    assert hosts_drawn(viewer) == ["host-0001", "host-0012", "host-0015"]
    assert any("/events?" in url and f"hosts={ids[1]},{ids[12]},{ids[15]}" in url for url in viewer.requests)


def test_pages_call_a_rank_by_its_number(view, tmp_path):
    viewer = view(data_parallel(tmp_path, 3, 4, delay=lambda rank, _: 2 * MS * (rank == 1)))
    assert "The straggler is rank 1" in viewer.open("hosts").text
    for page in ("hosts", "overview", "idle", "timeline"):
        shown = viewer.open(page).page.inner_text("body") + " ".join(viewer.labels if page == "timeline" else [])
        assert "rank 1" in shown and "rank1" not in shown, page
