"""Every view of a fleet gives the same bytes with a few hosts in memory as with all of them."""

import gzip
import http
import itertools
import urllib.parse

import pytest
from support import Space, power, wire
from support.fleet import MS, US, Fleet, host_name
from support.showcase import QUESTIONS, SESSIONS

HOSTS = 24
FLEETS = ["tpu", "gpu", "torch", "leak", "logged"]
SMALL_LIMIT = "5M"
# These name other sessions, or say what is in memory.
SKIPPED_VIEWS = {"api", "sessions", "status", "runs", "trend", "scaling"}
PLAIN_VIEWS = """events selection export gaps input kernels power modules hlo memory_profile memory_curve allocations
    counters counter_curve utilization utilization_curve ceilings ops op_profile roofline run"""


def write_fleet(folder, session):
    """The showcase's session on many hosts, which differ in their contents."""
    takes = [SESSIONS[session](take) for take in range(3)]
    for number in range(HOSTS):
        name, content = next(iter(takes[number % 3].items()))
        content = content.replace(b'"rank": 0', b'"rank": %d' % number) if name.endswith(".json") else content
        wire.write_file(folder / "plugins/profile/run" / f"host-{number:02}{name[name.index('.') :]}", content)
    if session == "logged":
        wire.write_file(
            folder / "plugins/profile/run/host-04.csv",
            power.nvidia(power.readings(every_ms=500), reasons=True).encode(),
        )
    return folder


def questions_about(server, session):
    """The showcase's questions, and then each view that needs no parameter, in several selections."""
    for owner, question in QUESTIONS:
        view, _, query = question.partition("?")
        if owner == session and view not in SKIPPED_VIEWS:
            yield view, dict(urllib.parse.parse_qsl(query))
    timeline = server.get("timeline", hosts="4,7")
    middle_ns = timeline["duration_ns"] // 2
    device = timeline["hosts"][4]["devices"][:1]
    selections = [{}, {"start_ns": middle_ns // 2, "end_ns": middle_ns}, {"hosts": "4,7"}]
    selections += [{"device": name} for name in device]
    selections += [{"tracks": ",".join(track["id"] for track in timeline["tracks"][::3])}]
    # Each session takes another third of the pairs of a view and a narrower selection.
    pairs = list(itertools.product(PLAIN_VIEWS.split(), selections[1:]))
    yield from pairs[FLEETS.index(session) % 3 :: 3]
    yield from ((view, {}) for view in PLAIN_VIEWS.split())
    for row in server.get("ops", limit=1)["rows"]:
        yield from (("op", {"op": row["name"], **selection}) for selection in selections)
    for selection in selections[:3]:
        yield "compare", {"baseline": server.session, "fail_above": "5%", **selection}
    for hosts in "all", "first":
        yield "timeline", {"hosts": hosts}
    for sort in "-start_ns", "-duration_ns", "name":
        yield "events", {"sort": sort, "derived": 1, "offset": 30, "limit": 50}


@pytest.mark.parametrize("session", FLEETS)
def test_every_view_gives_the_same_bytes_under_a_small_limit(serve, tmp_path, session, is_sanitized):
    folder = write_fleet(tmp_path, session)
    large, small = serve(folder, flags=["--no-index"]), serve(folder, flags=["--memory-limit", SMALL_LIMIT])
    answered = 0
    for view, params in questions_about(large, session):
        wanted, got = large.fetch(view, **params), small.fetch(view, **params)
        assert (got.status, got.body) == (wanted.status, wanted.body), (view, params)
        answered += got.status == http.HTTPStatus.OK
    assert answered > 50
    if session != "logged" and not is_sanitized:  # the logged hosts are tiny
        whole = serve(folder, flags=["--no-index", "--memory-limit", SMALL_LIMIT])
        assert whole.fetch("gaps").status == http.HTTPStatus.INSUFFICIENT_STORAGE


def test_the_timeline_of_a_fleet_has_a_row_for_each_host(serve, tmp_path):
    for number in range(HOSTS):
        space = Space(host_name(number))
        space.plane("/host:CPU").line("python").event("main", 0, 1024 * MS)
        for device in range(2):
            ops = space.plane(f"/device:TPU:{device}").line("XLA Ops")
            ops.event("fusion", 0, (number + 1) * (32 >> device) * MS)
        space.write(tmp_path / f"{host_name(number)}.xplane.pb")
    server = serve(tmp_path)
    timeline = server.get("timeline")
    rows = timeline["tracks"]
    assert timeline["folded"] and timeline["event_count"] == 3 * HOSTS
    assert [(row["id"], row["host"], row["role"], row["busy_ns"]) for row in rows] == [
        (host["track"], host_name(number), "host", (number + 1) * 48 * MS)
        for number, host in enumerate(timeline["hosts"])
    ]

    def shares(track, *buckets):
        """A sample holds until the next one, and a bucket lasts 1 ms."""
        (row,) = server.get("tile", tracks=track)["tracks"]
        samples = list(zip(row["samples"][::4], row["samples"][3::4], strict=True))
        return [[share for position, share in samples if position <= bucket * 64][-1] for bucket in buckets]

    assert shares(rows[1]["id"], 0, 30, 34, 62, 66, 1000) == [1, 1, 0.5, 0.5, 0, 0]
    assert shares(timeline["busy_track"], 5, 20, 800) == [1, pytest.approx((HOSTS - 0.5) / HOSTS, abs=0.001), 0]
    assert [row["id"] for row in server.get("tile")["tracks"]] == [row["id"] for row in rows]
    opened = server.get("timeline", hosts=3)
    assert not opened["folded"] and {track["host"] for track in opened["tracks"]} == {host_name(3)}
    mixed = [opened["tracks"][0]["id"], rows[0]["id"]]
    assert [row["id"] for row in server.get("tile", tracks=",".join(mixed))["tracks"]] == mixed


def test_pages_of_more_gaps_than_are_explained(serve, tmp_path):
    """Rows are dropped on the way, which must not show in the totals or on any page."""
    space, now, own = Space(), 0, []
    plane = space.plane("/device:TPU:0")
    line, op = plane.line("XLA Ops"), plane.metadata("fusion")
    for gap in range(45_000):
        line.event(op, now, US)
        own.append((now + US, US + gap * 7919 % 5003))
        now += US + own[-1][1]
    line.event(op, now, US)
    content = space.encode()
    for number in range(4):
        wire.write_file(tmp_path / f"{host_name(number)}.xplane.pb", content)
    server = serve(tmp_path)
    gaps = [(host_name(number), start, length) for number in range(4) for start, length in own]
    explained = set(sorted(gaps, key=lambda gap: -gap[2])[:100_000])
    for params, order in ({"sort": "duration_ns"}, lambda gap: gap[2]), ({"sort": "-start_ns"}, lambda gap: -gap[1]):
        reply = server.get("gaps", offset=40, limit=200, **params)
        rows = [((row["host"], row["start_ns"], row["duration_ns"]), bool(row["cause"])) for row in reply["rows"]]
        assert rows == [(gap, gap in explained) for gap in sorted(gaps, key=order)[40:240]]
        assert reply["total"] == len(gaps) == sum(cause["count"] for cause in reply["causes"])
        assert reply["total_ns"] == sum(gap[2] for gap in gaps) == sum(cause["total_ns"] for cause in reply["causes"])


def test_a_few_hosts_that_outgrow_their_files_are_visited(query, tmp_path):
    """Compressed files are far below half of the limit, and their hosts together are far above it."""
    fleet = Fleet(hosts=12, devices=1, steps=2, layers=2).sized(0.5)
    for number in range(fleet.hosts):
        wire.write_file(tmp_path / f"{host_name(number)}.xplane.pb.gz", gzip.compress(fleet.space(number).encode(), 1))
    assert query.raw("events", tmp_path, "--memory-limit", "6M") == query.raw("events", tmp_path, "--no-index")
