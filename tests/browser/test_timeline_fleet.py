"""The timeline of a fleet, which has a row for each host."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from support import Space

MS = 1_000_000
HOSTS = 92


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each host records for 10 ms. Even hosts compute in the first half, and odd ones in the second."""
    path = tmp_path_factory.mktemp("fleet")
    for number in range(HOSTS):
        space = Space(f"host-{number:03}")
        space.plane("/device:TPU:0").line("XLA Ops").event("fusion.1", number % 2 * 5 * MS, 5 * MS)
        python = space.plane("/host:CPU").line("python").event("train", 0, 10 * MS)
        if number in (60, 90):
            python.event("save_checkpoint", number * MS // 10, MS // 2)
        space.write(path / f"host-{number:03}.xplane.pb")
    return path


@pytest.fixture
def fleet(view, folder):
    return view(folder).open("timeline")


def opened(viewer):
    """The names of the hosts whose tracks the page has asked for."""
    names = {host["id"]: host["name"] for host in viewer.server.get("timeline")["hosts"]}
    asked = [parse_qs(urlsplit(url).query)["hosts"][0] for url in viewer.requests if "/v1/timeline?" in url]
    return sorted({names[hosts] for hosts in asked if hosts != "auto"})


def test_a_row_shows_when_its_host_is_busy_and_unfolds_to_its_tracks(fleet):
    assert fleet.labels[:3] == ["host-000", "host-001", "host-002"] and opened(fleet) == []
    inks = [[fleet.ink(fleet.point(host, at * MS)) > 100 for at in (2.3, 7.3)] for host in ("host-000", "host-001")]
    assert inks == [[True, False], [False, True]]
    minimap = "(canvas) => canvas.getContext('2d').getImageData(50, 0, 1, 28).data.filter((v) => v < 200).length"
    assert fleet.page.locator(".minimap canvas").evaluate(minimap) > 0

    fleet.click(fleet.label("host-001").locator("button.name"))
    assert fleet.labels.index("host-001") < fleet.labels.index("XLA Ops") < fleet.labels.index("host-002")
    fleet.click_at("XLA Ops", 7 * MS)
    assert fleet.title == "fusion.1" and "host-001" in fleet.panel.inner_text() and opened(fleet) == ["host-001"]


def test_a_link_opens_its_events_host_and_a_pin_outlasts_the_fold(view, folder):
    fleet = view(folder)
    event = fleet.server.rows("events", q="save_checkpoint")[1]["id"]
    fleet.open("timeline", event=event)
    assert "python" in fleet.labels and opened(fleet) == ["host-090"]
    fleet.click(fleet.label("python").get_by_label("Pin to the top"))
    fleet.click(fleet.label("host-091").get_by_label("Pin to the top"))
    fleet.click(fleet.button("Fold all"))
    assert fleet.labels[0].split()[0] == "python" and fleet.labels[1] == "host-091"
    assert fleet.page.locator(".label.pinned .rank").all_inner_texts() == ["host-090"]
    assert all(label.startswith("host-") for label in fleet.labels[1:])
    before = fleet.state, fleet.labels
    fleet.reload()
    assert (fleet.state, fleet.labels) == before


def test_search_covers_folded_hosts_and_keeps_one_of_them_open(fleet):
    fleet.type("Search events", "save_check")
    assert fleet.page.inner_text(".hits") == "2 hits · 1.00 ms in all"
    for host in "host-060", "host-090":
        fleet.press("Enter")
        assert host in fleet.labels and host in fleet.panel.inner_text() and "python" in fleet.labels
    assert fleet.state["unfold"] == fleet.state["event"].split("-")[0]
    for text, hits in ("host-06", "1 hit"), ("XLA Ops", "No hits"), ("python", "2 hits"):
        fleet.type("Filter tracks", text)
        assert fleet.page.inner_text(".hits").startswith(f"{hits} on the filtered tracks")


def test_an_area_over_folded_hosts_holds_all_their_tracks(fleet):
    fleet.drag(fleet.point("host-001", 6 * MS), fleet.point("host-003", 8 * MS))
    assert {row["name"]: row["count"] for row in fleet.csv("selection")} == {"fusion.1": "2", "train": "3"}
    assert fleet.title.endswith("on 3 hosts") and opened(fleet) == []
    events = json.loads(fleet.download(fleet.button("Export")))["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == 5
