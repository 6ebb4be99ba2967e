"""XLA's count of dropped traces is reported."""

import pytest
from support import Space
from support.samples import MS


@pytest.mark.parametrize("count", [0, 1234])
@pytest.mark.parametrize("carrier", ["plane", "event"])
def test_dropped_traces_raise_a_diagnostic(query, tmp_path, carrier, count):
    space, stats = Space(), {"dropped_traces": count}
    ops = space.plane("/device:TPU:0", **(stats if carrier == "plane" else {})).line("XLA Ops")
    ops.event("fusion", 0, MS).event("fusion", MS, MS, stats if carrier == "event" else {})
    diagnostics = query("timeline", space.write(tmp_path / "h.xplane.pb"))["diagnostics"]
    assert [each["code"] for each in diagnostics] == ["dropped_events"] * bool(count)
    assert all("missing from /device:TPU:0: 1234." in each["message"] for each in diagnostics)


def write_gapped(folder, *, is_marked=False):
    """Two TPUs are busy for 2 of 10 ms, and the first has lost entries."""
    space = Space()
    for number, stats in enumerate([{"dropped_traces": 5}, {}]):
        plane = space.plane(f"/device:TPU:{number}", **stats)
        plane.line("XLA Ops").event("fusion", 0, MS).event("fusion", 9 * MS, MS)
        if is_marked and stats:
            plane.line("XLA TraceMe").event("Trace Buffers Dropped", MS, 7 * MS)
    return space.write(folder / "h.xplane.pb")


def test_a_loss_without_a_time_makes_idle_time_unknown(query, tmp_path):
    path = write_gapped(tmp_path)
    overview = query("overview", path, device="/device:TPU:0")
    assert (overview["busy_ns"], overview["idle_ns"], overview["active"]["busy_share"]) == (2 * MS, None, None)
    texts = {finding["code"]: finding["text"] for finding in overview["findings"]}
    assert "device_idle" not in texts and "missing for up to 8 ms" in texts["dropped_events"]
    both = query("overview", path)
    assert [device["busy_share"] for device in both["devices"]] == [None, 0.2]
    assert "device_idle" not in [finding["code"] for finding in both["findings"]]
    assert query("gaps", path)["total_ns"] is None


def test_a_marker_gives_the_loss_its_time(query, tmp_path):
    overview = query("overview", write_gapped(tmp_path, is_marked=True))
    assert [device["idle_ns"] for device in overview["devices"]] == [MS, 8 * MS]


@pytest.mark.parametrize("is_marked", [False, True])
def test_the_utilisation_marks_a_lossy_devices_busy_share_as_a_bound(query, tmp_path, is_marked):
    rows = query("utilization", write_gapped(tmp_path, is_marked=is_marked))["rows"]
    assert {row["name"]: "busy_share" in row["at_least"] for row in rows} == {
        "/device:TPU:0": True,
        "/device:TPU:1": False,
    }
