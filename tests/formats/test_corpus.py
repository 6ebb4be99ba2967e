"""On every real capture, every view answers, and each total equals a sum over the timeline's events."""

import functools
from collections import Counter, defaultdict

import pytest
from support import ROOT, Server
from support.scan import PARTS, covered, diagnostics, merge, ps, span_of

LATE_PS = 5_000_000  # An end mark sooner than this after its op is only bookkeeping.
WORK = ("op", "kernel", "copy")


def capture_names():
    folder = ROOT.parent / "shared/corpus"
    files = [path for pattern in ("*/*.xplane.pb", "*/*trace.json*", "kineto-*/*") for path in folder.glob(pattern)]
    return sorted({path.parent.name for path in files if not path.parent.name.startswith("broken")}) or ["absent"]


class Capture:
    def __init__(self, server):
        self.server, self.timeline, self.events = server, server.get("timeline"), server.rows("events")
        self.tracks = {track["id"]: track for track in self.timeline["tracks"]}
        self.overview = server.get("overview")

    @functools.cached_property
    def input_spans(self):
        spans = defaultdict(list)
        for row in self.events:
            if row["activity"] == "input" or row["kind"] == "input_stage":
                spans[row["track"]].append(span_of(row))
        return {track: merge(found) for track, found in spans.items()}

    def loads_input(self, row):
        start, end = span_of(row)
        if self.tracks[row["track"]]["name"].startswith("tf_data"):
            return True
        return any(first <= start and end <= last for first, last in self.input_spans.get(row["track"], ()))

    @functools.cached_property
    def end_marks(self):
        """When XLA on the CPU said that an op was complete, by host and by the id that the op and its mark share."""
        op_ends, marks = {}, {}
        for row in self.events:
            start, end = span_of(row)
            if row["kind"] == "op":
                op_ends[row["track"], f"end: {row['name']}"] = end
            elif row["name"].startswith("end: ") and start > op_ends.get((row["track"], row["name"]), -1e18) + LATE_PS:
                key = self.server.get("event", id=row["id"])["args"].get("_c", row["id"])
                marks[self.tracks[row["track"]]["host"], key] = start
        return marks

    def work_span(self, row):
        """An op that went to the thread pool lasts until its mark."""
        start, end = span_of(row)
        mark = self.end_marks.get((self.tracks[row["track"]]["host"], row.get("producer")), end)
        return start, mark if mark - end > LATE_PS else end

    @functools.cached_property
    def device_work(self):
        """Event rows by host and device. Without a device, XLA's ops on threads stand in, or else the operators
        of a run that launched no kernels."""
        on_devices, ops, operators = defaultdict(list), defaultdict(list), defaultdict(list)
        for row in self.events:
            track = self.tracks[row["track"]]
            if track["role"] in ("ops", "stream") and row["kind"] in WORK:
                on_devices[track["host"], track["process_id"]].append(row)
            elif track["role"] == "thread" and row["kind"] == "op":
                args = self.server.get("event", id=row["id"])["args"]
                ops[track["host"], args.get("device_ordinal")].append(row | {"producer": args.get("_p")})
            elif track["role"] == "thread" and row["kind"] == "operator" and not self.loads_input(row):
                operators[track["host"], None].append(row)
        launches = any(row["kind"] == "launch" and "Launch" in row["name"] for row in self.events)
        return on_devices or ops or ({} if launches else operators)


@pytest.fixture(scope="module", params=capture_names())
def capture(request, binary, corpus):
    server = Server(binary, [corpus / request.param])
    try:
        yield Capture(server)
    finally:
        server.stop()


def near(value):
    return pytest.approx(value, rel=1e-9, abs=0.01)


def test_tracks_and_tiles_hold_every_event(capture):
    spans = defaultdict(list)
    for row in capture.events:
        spans[row["track"]].append(span_of(row))
    assert spans
    drawn = Counter()
    for band in range(max(track["lanes"] for track in capture.tracks.values()) // 64 + 1):
        for track in capture.server.get("tile", level=0, index=0, band=band)["tracks"]:
            drawn[track["id"]] += sum(sum(lane["rows"][4::6]) for lane in track.get("lanes", ()))
    for key, track in capture.tracks.items():
        if track["role"] != "counter":
            assert drawn[key] == track["event_count"]
        if key in spans:
            assert (track["event_count"], track["busy_ns"]) == (len(spans[key]), near(covered(spans[key]) / 1000))
    selection = capture.server.rows("selection", tracks=",".join(spans))
    assert sum(row["total_ns"] for row in selection) == near(sum(row["duration_ns"] for row in capture.events))


def test_events_open_and_their_links_lead_back(capture):
    for row in capture.events[:: len(capture.events) // 40 + 1]:
        event = capture.server.get("event", id=row["id"])
        assert {key: event[key] for key in row} == row
        assert 0 <= event["self_ns"] <= event["duration_ns"]
        for link in event["links"][:2]:
            other = capture.server.get("event", id=link["id"])
            assert other["link_count"] > len(other["links"]) or row["id"] in [back["id"] for back in other["links"]]


def test_busy_time_and_parts(capture):
    overview = capture.overview
    window = ps(overview["window"]["start_ns"]), ps(overview["window"]["end_ns"])
    busy = sum(covered(map(capture.work_span, rows), window) for rows in capture.device_work.values())
    # Only the program tells whether the last microseconds before a late mark are the op's or bookkeeping.
    wanted = pytest.approx(busy / 1000, rel=1e-5) if capture.end_marks else near(busy / 1000)
    assert overview["busy_ns"] == (wanted if capture.device_work else None)
    assert sum(device["busy_ns"] for device in overview["devices"]) == wanted
    for device in overview["devices"]:
        assert sum(device[part] for part in PARTS[:6]) == near(device["busy_ns"] + device["idle_ns"])
        if device["name"] != "CPU":  # which may communicate while it is idle
            assert sum(device[part] for part in PARTS[:3]) == near(device["busy_ns"])
    steps = capture.server.rows("steps") if overview["steps"]["count"] else []
    assert len(steps) == overview["steps"]["count"]
    for step in steps:
        assert min(step[part] for part in PARTS) >= 0
        assert sum(step[part] for part in PARTS) == near(step["duration_ns"])
    for finding in overview["findings"]:
        assert finding["at_stake_ns"] > 0
        assert 0 < finding["share"] <= 1


def test_kernels(capture):
    counts, times = Counter(), Counter()
    for row in capture.events:
        if row["kind"] == "kernel":
            counts[row["name"]] += 1
            times[row["name"]] += row["duration_ns"]
    if not counts:
        assert capture.server.get("kernels")["unavailable"]
        return
    found = {row["name"]: (row["count"], row["total_ns"]) for row in capture.server.rows("kernels")}
    assert found == {name: (count, near(times[name])) for name, count in counts.items()}


def test_ops(capture):
    server, answer = capture.server, capture.server.get("ops")
    work = [row for rows in capture.device_work.values() for row in rows]
    if not work:
        assert answer["unavailable"]
        return
    if work[0]["kind"] == "operator":  # Gloo's collectives are ops too, although they keep no device busy
        work += [row for row in capture.events if row["name"].startswith("gloo:")]
    by_track = defaultdict(list)
    for row in work:
        by_track[row["track"]].append(row)
    # Kernels count in full, even where they overlap. Ops nest, so their self times add up to the time that they cover.
    wanted = sum(
        sum(row["duration_ns"] for row in rows)
        if capture.tracks[track]["role"] == "stream"
        else covered(map(span_of, rows)) / 1000
        for track, rows in by_track.items()
    )
    if "clock_drift" in diagnostics(capture.timeline):
        leaves = [server.get("event", id=row["id"]) for row in work if row["activity"] != "control"]
        wanted += sum(int(event["args"]["device_duration_ps"]) / 1000 - event["duration_ns"] for event in leaves)
    # An op has the time up to its late mark, less what the ops that waited for it took of that.
    late_ns = sum(capture.work_span(row)[1] - span_of(row)[1] for row in work) / 1000
    assert wanted * (1 - 1e-4) <= answer["self_ns"] <= (wanted + late_ns) * (1 + 1e-4)
    for group in ("op", "category", "module", "scope", "source"):
        assert sum(row["self_ns"] for row in server.rows("ops", group=group)) == near(answer["self_ns"])
    for by in ("program", "scope", "source"):
        assert server.get("op_profile", by=by)["root"]["self_ns"] == near(answer["self_ns"])
    for row in answer["rows"][:5]:
        card = server.get("op", op=row["name"], program_id=row["program_id"], limit=100_000)
        assert card["runs"]["total"] == sum(item["count"] for item in card["histogram"]) == row["count"]
        assert sum(run["duration_ns"] for run in card["runs"]["rows"]) >= row["total_ns"] - 0.01


def test_gaps_and_input(capture):
    server, work = capture.server, capture.device_work
    gaps = server.get("gaps", limit=10)
    assert gaps.get("unavailable") or gaps["total_ns"] <= capture.overview["idle_ns"] + 0.01
    for gap in gaps.get("rows", ()):
        spans = [capture.work_span(row) for (host, _), rows in work.items() if host == gap["host"] for row in rows]
        assert covered(spans, span_of(gap)) <= 20, "picoseconds, which a double may lose"
    stages = server.get("input")
    assert stages.get("unavailable") or all(0 <= row["self_ns"] <= row["total_ns"] for row in stages["rows"])
