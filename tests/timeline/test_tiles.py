"""Tiles, against a plain scan of the events."""

import itertools
import random
from collections import defaultdict
from fractions import Fraction

import pytest
from support import Trace
from support.scan import covered, ps, span_of
from support.spans import FORMATS, random_spans, write_spans

BUCKETS, WIDTH = 1024, 65536


class Grid:
    """Bucket k of level L starts at ceil(k * (duration + 1) / 2^(L + 10)) picoseconds."""

    def __init__(self, duration_ps, level, index):
        self.extent, self.buckets, self.index = duration_ps + 1, BUCKETS << level, index
        self.start, self.end = self.edge(0), self.edge(BUCKETS)

    def edge(self, bucket):
        return -(-(self.index * BUCKETS + bucket) * self.extent // self.buckets)

    def position(self, time):
        """The tolerance includes a picosecond, because the edges are rounded to picoseconds."""
        per_ps = WIDTH / (self.end - self.start)
        return pytest.approx(min((time - self.start) * per_ps, WIDTH), abs=1 + per_ps)

    def bucket(self, time):
        return time * self.buckets // self.extent - self.index * BUCKETS

    def by_bucket(self, items, time_of):
        inside = [item for item in items if self.start <= time_of(item) < self.end]
        return [(k, list(run)) for k, run in itertools.groupby(inside, lambda item: self.bucket(time_of(item)))]


def scan_lane(grid, events):
    """`events` are (start, end, position on the track, name), in time order."""
    before = [
        [number, name, end - start, grid.position(end)]
        for start, end, number, name in events
        if start < grid.start < end
    ]
    rows = []
    for bucket, members in grid.by_bucket(events, lambda event: event[0]):
        start, end, number, name = max(members, key=lambda event: event[1] - event[0])
        window = grid.edge(bucket), grid.edge(bucket + 1)
        fill = 255 * covered([event[:2] for event in events], window) / (window[1] - window[0])
        rows.append([grid.position(start), number, name, end - start, len(members), pytest.approx(fill, abs=1)])
    return (before[0] if before else None), rows


def decode_lane(tile, lane):
    before, rows, number = lane.get("before"), [], 0
    for at in range(0, len(lane["rows"]), 6):
        position, step, name, *rest = lane["rows"][at : at + 6]
        number += step
        rows.append([position, number, tile["names"][name], *rest])
    return (before and [before[0], tile["names"][before[1]], *before[2:]]) or None, rows


def read_lanes(server):
    lanes = defaultdict(list)
    for row in server.rows("events"):
        lane = server.get("event", id=row["id"])["lane"]
        lanes[row["track"], lane].append((*span_of(row), int(row["id"].rpartition("-")[2]), row["name"]))
    for events in lanes.values():
        assert all(first[1] <= second[0] for first, second in itertools.pairwise(events))
    return lanes


def check_tile(server, lanes, grid, level, band=0, q=""):
    tracks = ",".join(sorted({track for track, _ in lanes}))
    tile = server.get("tile", level=level, index=grid.index, tracks=tracks, band=band, q=q or None)
    found = {
        (track["id"], lane["lane"]): decode_lane(tile, lane) for track in tile["tracks"] for lane in track["lanes"]
    }
    scans = {
        key: scan_lane(grid, [event for event in events if q.lower() in event[3].lower()])
        for key, events in lanes.items()
        if key[1] // 64 == band
    }
    assert found == {key: scan for key, scan in scans.items() if scan != (None, [])}, (level, grid.index, band, q)
    assert (ps(tile["start_ns"]), ps(tile["end_ns"])) == (grid.start, grid.end)
    return len(found)


@pytest.mark.parametrize(("seed", "range_ps"), list(enumerate([300, 5000, 10**6, 10**9, 10**12, 10**14])))
def test_tiles_equal_a_scan(serve, tmp_path, seed, range_ps):
    dice = random.Random(seed)
    threads = {"crossing": random_spans(dice, 300, range_ps), "nested": random_spans(dice, 200, range_ps, nested=True)}
    server = serve(write_spans(tmp_path, FORMATS[seed % 2], threads))
    timeline, lanes = server.get("timeline"), read_lanes(server)
    times = [time for events in lanes.values() for event in events for time in event[:2]]
    duration, seen = ps(timeline["duration_ns"]), 0
    assert (min(times), max(times)) == (0, duration)
    for level in range(timeline["max_level"] + 1):
        for q in ("", "", dice.choice(["ALPHA", "éc", "gamma.10", "nothing"])):
            index = (dice.choice(times) << level) // (duration + 1)
            seen += check_tile(server, lanes, Grid(duration, level, index), level, q=q)
    assert seen


def test_a_long_lane_equals_a_scan(serve, tmp_path):
    """Each bucket holds thousands of events, so that the lane's index is used."""
    dice, events, at = random.Random(1), [], 0
    for _ in range(40_000):
        duration = dice.choice([1, 2, 3, 4, dice.randrange(1, 60)])
        events.append((dice.choice(["alpha", "beta"]), at, duration))
        at += duration + dice.choice([0, 0, 1, 5]) + (2_000_000 if dice.random() < 0.0005 else 0)
    server = serve(write_spans(tmp_path, "xplane", {"main": events}))
    timeline = server.get("timeline")
    lane = [(start * 1000, (start + duration) * 1000, n, name) for n, (name, start, duration) in enumerate(events)]
    for level, q in [(0, ""), (0, "beta"), (1, "")]:
        grid = Grid(ps(timeline["duration_ns"]), level, level)
        assert check_tile(server, {(timeline["tracks"][0]["id"], 0): lane}, grid, level, q=q) == 1


def test_bands_hold_every_lane(serve, tmp_path):
    server = serve(write_spans(tmp_path, "xplane", {"deep": [(f"f{n}", n, 1000 - 2 * n) for n in range(150)]}))
    lanes = read_lanes(server)
    assert server.get("timeline")["tracks"][0]["lanes"] == 150
    for level in (0, 1):
        counts = [check_tile(server, lanes, Grid(10**6, level, level), level, band) for band in range(4)]
        assert counts == [64, 64, 22, 0]


@pytest.mark.parametrize("seed", range(2))
def test_counter_tiles_equal_a_scan(serve, tmp_path, seed):
    dice, trace = random.Random(seed), Trace()
    times = [0, *(int(10 ** dice.uniform(3, 9)) for _ in range(3000))]
    samples = [(time, dice.choice([dice.randrange(-50, 10**12), dice.random()])) for time in times]
    for time, value in samples:
        trace.counter("load", Fraction(time, 1000), value=value)
    trace.span("all", 0, 10**6)
    samples.sort(key=lambda sample: sample[0])
    server = serve(trace.write(tmp_path / "counter.trace.json"))
    (track,) = (track for track in server.get("timeline")["tracks"] if track["role"] == "counter")
    assert (track["min"], track["max"]) == (min(value for _, value in samples), max(value for _, value in samples))
    for level in [*range(16), *range(16)]:
        grid = Grid(10**9, level, (dice.choice(times) << level) // (10**9 + 1))
        (found,) = server.get("tile", level=level, index=grid.index, tracks=track["id"])["tracks"]
        wanted = []
        for _, members in grid.by_bucket(samples, lambda sample: sample[0]):
            values = [value for _, value in members]
            wanted += [grid.position(members[0][0]), min(values), max(values), values[-1]]
        earlier = [value for time, value in samples if time < grid.start]
        assert (found.get("before"), found["samples"]) == (earlier[-1] if earlier else None, wanted)
