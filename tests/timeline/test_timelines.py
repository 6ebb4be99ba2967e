"""Timelines that mislead other viewers: crossings, wrong stamps, outliers, lost events and short peaks."""

import pytest
from support import Ref, Space
from support.samples import EPOCH_NS, MS, US
from support.scan import by_name, diagnostics, nonzero_parts
from support.spans import FORMATS, write_spans

YEAR_NS = 365 * 86_400 * 10**9


@pytest.fixture(params=FORMATS)
def form(request):
    return request.param


def details(query, path):
    return by_name(query("event", path, id=row["id"]) for row in query("events", path)["rows"])


def test_crossing_kernels(query, tmp_path, form):
    path = write_spans(tmp_path, form, {}, [("A", 0, 4 * US), ("B", 3 * US, 3 * US)])
    a, b = details(query, path).values()
    assert a["lane"] != b["lane"]
    assert (a["parent"], b["parent"], a["self_ns"], b["self_ns"]) == (None, None, 4 * US, 3 * US)
    assert query("overview", path)["busy_ns"] == 6 * US
    assert by_name(query("kernels", path)["rows"], "total_ns") == {"A": 4 * US, "B": 3 * US}


def test_a_step_that_crosses_frames(query, tmp_path, form):
    events = [("step", 0, 100), ("frame", 90, 20), ("step", 100, 100), ("inner", 102, 3)]
    path = write_spans(tmp_path, form, {"main": events}, [("k", 10, 50), ("k", 110, 50)])
    assert query("events", path)["total"] == 6
    assert query("event", path, id=query("events", path, q="frame")["rows"][0]["id"])["parent"] is None
    assert [row["duration_ns"] for row in query("steps", path)["rows"]] == [100, 100]


def test_equal_starts_and_a_child_that_ends_late(query, tmp_path, form):
    events = [("short", 0, 2 * US), ("twin 1", 0, 9 * US), ("twin 2", 0, 9 * US), ("late", 3 * US, 7 * US)]
    found = details(query, write_spans(tmp_path, form, {"main": events}))
    assert list(found) == ["twin 1", "twin 2", "short", "late"]
    assert [event["self_ns"] for event in found.values()] == [0, 7 * US, 2 * US, 7 * US]


@pytest.mark.parametrize(("first_ns", "flags"), [(81 * US, {"late_end": 1}), (900, {})])
def test_a_late_end_stamp_is_flagged(query, tmp_path, form, first_ns, flags):
    kernels = [("first", 0, first_ns), *(("next", n * US, 900) for n in range(1, 200))]
    assert diagnostics(query("timeline", write_spans(tmp_path, form, {}, kernels))) == flags


@pytest.mark.parametrize("stray_ns", [0, EPOCH_NS - 3600 * 10**9, EPOCH_NS + 3600 * 10**9, EPOCH_NS + 5 * YEAR_NS])
def test_outliers_are_listed_and_left_out_of_the_focus(query, tmp_path, stray_ns):
    space = Space()
    space.plane("/host:CPU").line("stray", timestamp_ns=stray_ns).event("stray", 0, 10).event("stray", 20, 10)
    ops = space.plane("/device:TPU:0").line("XLA Ops", timestamp_ns=EPOCH_NS)
    for number in range(1000):
        ops.event("dense", number * US, US)
    path = space.write(tmp_path / "h.xplane.pb")
    timeline = query("timeline", path)
    assert timeline["focus"]["end_ns"] - timeline["focus"]["start_ns"] == MS
    assert [count for code, count in diagnostics(timeline).items() if "outliers" in code] == [2]
    assert query("events", path, q="stray")["total"] == 2
    assert query("overview", path)["busy_share"] == 1


def test_lost_events_are_not_idle_time(query, tmp_path):
    space = Space()
    tpu = space.plane("/device:TPU:0")
    tpu.line("XLA Ops").event("fusion", 0, MS).event("fusion", 9 * MS, MS)
    tpu.line("XLA TraceMe").event("Trace Buffers Dropped", MS, 7 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    timeline, overview = query("timeline", path), query("overview", path)
    assert [(item["start_ns"], item["end_ns"]) for item in timeline["blind_ranges"]] == [(MS, 8 * MS)]
    assert "dropped_events" in diagnostics(timeline)
    assert nonzero_parts(overview["devices"][0]) == {"compute_ns": 2 * MS, "unrecorded_ns": 7 * MS, "other_idle_ns": MS}
    assert overview["idle_ns"] == query("gaps", path)["total_ns"] == MS


def test_a_collector_that_says_it_lost_events(query, tmp_path):
    space = Space()
    space.warnings.append("Already too many activity events, drop the buffer of 1024 bytes of event to reuse.")
    space.plane("/device:GPU:0").line("Stream #7").event("k", 0, MS, {"kernel_details": "regs:1"})
    space.plane("/host:CPU").line("main").event("run", 0, 10 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    timeline = query("timeline", path)
    assert any("too many activity events" in item["message"] for item in timeline["diagnostics"])
    assert [(item["start_ns"], item["end_ns"]) for item in timeline["blind_ranges"]] == [(MS, 10 * MS)]
    assert query("overview", path)["idle_ns"] == 0


def test_a_short_peak_among_100000_allocations(query, tmp_path):
    space = Space()
    line = space.plane("/host:CPU").line("main")
    for number in range(100_000):
        used = 1 << 34 if number == 61_803 else 1000 + number % 100
        line.event("MemoryAllocation", number * US, 0, {"allocator_name": Ref("GPU_0_bfc"), "bytes_allocated": used})
    path = space.write(tmp_path / "h.xplane.pb")
    (counter,) = (track for track in query("timeline", path)["tracks"] if track["role"] == "counter")
    assert (counter["event_count"], counter["max"], counter["unit"]) == (100_000, 1 << 34, "bytes")
    (track,) = query("tile", path, level=0, index=0, tracks=counter["id"])["tracks"]
    assert len(track["samples"]) == 4 * 1024
    assert max(track["samples"][2::4]) == 1 << 34


def test_a_capture_without_events_says_so(query, tmp_path):
    space = Space("idle")
    space.plane("/host:CPU").line("main")
    path = space.write(tmp_path / "h.xplane.pb")
    assert query("timeline", path)["tracks"] == query("tile", path, level=0, index=0)["tracks"] == []
    for view in ("steps", "ops", "op_profile", "kernels", "gaps", "input"):
        assert query(view, path)["unavailable"], view
    assert query("overview", path)["steps"]["source"] == "none"
