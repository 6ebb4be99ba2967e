"""The XSpace reader: whatever a collector may write, and whatever may happen to the file afterwards."""

import gzip
import math
import random

import pytest
from support import Ref, Space, Unsigned, wire
from support.samples import EPOCH_NS, MS, jax_gpu
from support.scan import by_name, diagnostics


def one_line(plane="/host:CPU", line="main", **options):
    space = Space(**options)
    return space, space.plane(plane).line(line)


def times(query, *paths, **params):
    return [(row["name"], row["start_ns"], row["duration_ns"]) for row in query("events", *paths, **params)["rows"]]


def first_event(query, path):
    return query("event", path, id=query("events", path, limit=1)["rows"][0]["id"])


def test_every_kind_of_stat(query, tmp_path):
    space, line = one_line()
    plain = {"real": 0.1, "signed": -7, "unsigned": Unsigned(7), "text": 'a "b"\n\u00e9', "reference": Ref("elsewhere")}
    wide = {"least": -(2**63), "most": Unsigned(2**64 - 1), "inexact": 2**53 + 1}
    odd = {"blob": b"\x00\xff\x01", "valueless": None, "nan": math.nan, "infinite": math.inf}
    line.event(line.plane.metadata("long name", "shown", {"of_metadata": 3}), 0, 5, plain | wide | odd)
    event = first_event(query, space.write(tmp_path / "h.xplane.pb"))
    wanted = plain | {key: str(int(value)) for key, value in wide.items()} | {"of_metadata": 3}
    assert event["name"] == "shown"
    assert {key: event["args"][key] for key in wanted} == wanted
    assert odd.keys() <= event["args"].keys()


@pytest.mark.parametrize("plane", ["/device:TPU:0", "/device:GPU:3", "/device:NPU:0", "/device:CUSTOM:x", "Acme", ""])
def test_any_vendor_is_shown(query, tmp_path, plane):
    space, line = one_line(plane, "queue 0")
    line.event("work", 10, 5).event("more", 20.001, 0.001)
    path = space.write(tmp_path / "h.xplane.pb")
    assert times(query, path) == [("work", 0, 5), ("more", 10.001, 0.001)]
    assert query("timeline", path)["diagnostics"] == []


def test_an_unknown_vendor_gets_busy_time_and_ops(query, tmp_path):
    space, line = one_line("/device:NPU:0", "XLA Ops")
    line.event("matmul", 0, 60).event("add", 80, 20)
    overview = query("overview", space.write(tmp_path / "h.xplane.pb"))
    assert (overview["busy_ns"], overview["idle_ns"]) == (80, 20)
    assert by_name(overview["top_ops"], "self_ns") == {"matmul": 60, "add": 20}


def test_lines_at_epoch_time_keep_their_picoseconds(query, tmp_path):
    space = Space()
    plane = space.plane("/host:CPU")
    plane.line("a", timestamp_ns=EPOCH_NS).event("first", 0.001, 0.002)
    plane.line("b", timestamp_ns=EPOCH_NS + 7).event("second", 0.004, 1).event("negative offset", -2, 1)
    wanted = [("first", 0, 0.002), ("negative offset", 4.999, 1), ("second", 7.003, 1)]
    assert times(query, space.write(tmp_path / "h.xplane.pb")) == wanted


def test_hosts_share_one_axis(query, tmp_path):
    """One host gives its start in the Task Environment, and the other in its lines."""
    space, line = one_line(start_ns=EPOCH_NS + 5 * MS)
    line.event("late", 100, MS)
    space.write(tmp_path / "a.xplane.pb")
    space = Space()
    space.plane("/host:CPU").line("main", timestamp_ns=EPOCH_NS).event("early", 0, 10 * MS)
    space.write(tmp_path / "b.xplane.pb")
    assert times(query, tmp_path) == [("early", 0, 10 * MS), ("late", 5 * MS + 100, MS)]
    assert times(query, tmp_path, host="a") == [("late", 5 * MS + 100, MS)]


def test_equal_names_and_ids_are_kept_apart(query, tmp_path):
    for folder in ("one", "two"):
        space = Space("same")
        for number in range(2):
            plane = space.plane("/device:TPU:0", plane_id=1)
            plane.line("XLA Ops", line_id=1).event(f"{folder} {number}", 0, 10)
            plane.line("XLA TraceMe", line_id=1).event("note", 0, 10)
        space.write(tmp_path / folder / "same.xplane.pb")
    paths = sorted(tmp_path.rglob("*.pb"))
    timeline = query("timeline", *paths)
    assert len(by_name(timeline["hosts"])) == 2
    assert len({(track["host"], track["process_id"]) for track in timeline["tracks"]}) == 4
    assert sorted(name for name, _, _ in times(query, *paths)) == [*["note"] * 4, "one 0", "one 1", "two 0", "two 1"]
    assert query("overview", *paths)["busy_ns"] == 40


def test_64_hosts(query, tmp_path):
    for number in range(64):
        jax_gpu(steps=3, start_ns=EPOCH_NS + number).write(tmp_path / f"worker-{number}.xplane.pb")
    assert [host["name"] for host in query("timeline", tmp_path)["hosts"]] == [f"worker-{n}" for n in range(64)]
    overview = query("overview", tmp_path)
    assert (overview["busy_ns"], overview["steps"]["count"]) == (64 * 3 * 8 * MS, 3)
    assert by_name(query("ops", tmp_path)["rows"], "count")["custom-call.1"] == 64 * 3


def test_a_file_over_4_gib(query, tmp_path):
    """Unknown fields inside a line are holes in the file, so the events after them lie beyond 2^32."""
    _, line = one_line()
    line.event("before", 0, 5).event("after", 10, 5, {"answer": 42})
    hole_bytes, holes = 1 << 30, 5
    hole = wire.header(99, hole_bytes)
    line_bytes = len(line.encode()) + holes * (len(hole) + hole_bytes)
    head, tail = line.plane.encode_head() + wire.header(3, line_bytes), line.plane.encode_tail()
    path = tmp_path / "h.xplane.pb"
    with path.open("wb") as file:
        file.write(wire.header(1, len(head) + line_bytes + len(tail)) + head + line.head + line.events[0])
        for _ in range(holes):
            file.write(hole)
            file.seek(hole_bytes, 1)
        file.write(line.events[1] + tail)
    try:
        rows = query("events", path)["rows"]
        assert by_name(rows, "start_ns") == {"before": 0, "after": 10}
        assert query("event", path, id=rows[1]["id"])["args"] == {"answer": 42}
    finally:
        path.unlink()


def test_one_huge_line(serve, tmp_path):
    """It is split between threads. Its stats hold bytes that look like events."""
    space, line = one_line()
    line.event("decoy", 1, 1)
    decoy = line.events.pop() * 40
    for number in range(1000):
        line.event(f"n{number % 7}", number * 10, 1 + number % 9, {"n": number} | ({} if number % 9 else {"b": decoy}))
    line.events *= 600
    server = serve(space.write(tmp_path / "h.xplane.pb"))
    answer = server.get("events", offset=599_999)
    assert (answer["total"], answer["total_ns"]) == (600_000, 600 * sum(1 + n % 9 for n in range(1000)))
    assert server.get("event", id=answer["rows"][0]["id"])["args"]["n"] == 999
    assert server.get("events", q="decoy")["total"] == 0


def test_aggregates_unknown_ids_and_huge_ids(query, tmp_path):
    space, line = one_line()
    for at, metadata_id in enumerate([0, 2**32 + 1, 2**63, 2**64 - 1]):
        line.event(line.plane.metadata(f"id {metadata_id}", metadata_id=metadata_id), at, 1)
    line.event(12345, 4, 1).event(2**64 - 2, 5, 1).aggregate("summed", 30, 1000)
    path = space.write(tmp_path / "h.xplane.pb")
    names = [name for name, _, _ in times(query, path)]
    assert names[:4] == ["id 0", f"id {2**32 + 1}", f"id {2**63}", f"id {2**64 - 1}"]
    assert len(set(names)) == len(names) == 6
    timeline = query("timeline", path)
    assert diagnostics(timeline) == {"unnamed_events": 2, "aggregated_events": 1}
    assert (timeline["duration_ns"], timeline["partial"]) == (6, False)


def test_a_name_of_a_megabyte(query, tmp_path):
    space, line = one_line()
    name = "é" * 500_000 + "needle"
    line.event(name, 0, 5)
    path = space.write(tmp_path / "h.xplane.pb")
    assert first_event(query, path)["name"] == name
    assert query("events", path, q="NEEDLE")["total"] == 1
    assert len(query.raw("tile", path, level=0, index=0)) < 10_000


def test_names_that_are_not_utf8_are_repaired(query, tmp_path):
    space, line = one_line()
    line.event(line.plane.metadata(b"a\xff\x00z"), 0, 5)
    path = space.write(tmp_path / "h.xplane.pb")
    assert times(query, path) == [("a\ufffd\ufffdz", 0, 5)]
    assert diagnostics(query("timeline", path)) == {"repaired": 1}


def test_gzip_is_told_by_content(query, tmp_path):
    plain = jax_gpu().write(tmp_path / "plain/h.xplane.pb")
    for name in ("named/h.xplane.pb.gz", "unnamed/h.xplane.pb"):
        packed = wire.write_file(tmp_path / name, gzip.compress(plain.read_bytes()))
        assert query("events", packed, limit=1000) == query("events", plain, limit=1000)
        assert first_event(query, packed) == first_event(query, plain)


def test_a_cut_file_is_partial(query, tmp_path):
    space, line = one_line()
    for number in range(100):
        line.event("work", number * 10, 5)
    data = space.encode()
    path = wire.write_file(tmp_path / "h.xplane.pb", data[: data.index(line.events[60]) + 3])
    timeline = query("timeline", path)
    assert (timeline["partial"], timeline["event_count"]) == (True, 60)
    assert "cut_short" in diagnostics(timeline)


def test_damage_in_one_line_spares_the_others(query, tmp_path):
    space, line = one_line()
    line.event("before", 0, 5).events.append(b"\xff" * 20)
    line.plane.line("other").event("spared", 10, 5)
    path = space.write(tmp_path / "h.xplane.pb")
    assert times(query, path) == [("before", 0, 5), ("spared", 10, 5)]
    timeline = query("timeline", path)
    (diagnostic,) = timeline["diagnostics"]
    assert timeline["partial"]
    assert (diagnostic["code"], diagnostic["offsets"]) == ("damaged", [path.read_bytes().index(b"\xff" * 20)])


def test_a_host_with_nothing_whole_does_not_spoil_its_session(query, tmp_path):
    bad = wire.write_file(tmp_path / "bad.xplane.pb", jax_gpu().encode()[:40])
    assert "bad.xplane.pb" in query.error("timeline", bad)
    good = jax_gpu().write(tmp_path / "good.xplane.pb")
    timeline = query("timeline", tmp_path)
    assert timeline["event_count"] == query("timeline", good)["event_count"]
    assert any("bad" in item["host"] + item["message"] for item in timeline["diagnostics"])


def test_a_negative_duration_is_counted(query, tmp_path):
    space, line = one_line()
    line.event("fine", 0, 10).event("backwards", 5, -3)
    path = space.write(tmp_path / "h.xplane.pb")
    assert times(query, path) == [("fine", 0, 10), ("backwards", 5, 0)]
    assert diagnostics(query("timeline", path)) == {"negative_duration": 1}


@pytest.mark.parametrize("seed", range(4))
def test_the_fast_lane_reads_as_the_general_reader_does(query, tmp_path, seed):
    """An unknown field keeps an event out of the lane."""

    def write(folder, unknown_field):
        dice, space = random.Random(seed), Space()
        for line in space.plane("/host:CPU").line("main"), space.plane("/device:TPU:0").line("XLA Ops"):
            start_ps = 0
            for number in range(600):
                start_ps += dice.choice([0, 1, 10**3, 10**6, 10**9]) - 10**6 * (seed == 3 and dice.random() < 0.02)
                duration_ps = dice.getrandbits(dice.choice([0, 6, 20, 42])) if seed else 10**6 - number
                stats = {"device_duration_ps": dice.getrandbits(24), "_p": number, "_c": number - 3, "note": "x"}
                stats = {key: value for key, value in stats.items() if dice.random() < 0.4}
                if dice.random() < 0.1:
                    stats |= dice.choice([{"hlo_op": "own"}, {"tf_op": "a/b"}, {"run_id": 3}, {"long": "y" * 120}])
                fields = wire.integer(1, line.plane.metadata(f"op {dice.choice([0, 1, 2, number])}"))
                fields += wire.integer(2, start_ps) + wire.nonzero(3, duration_ps) + line.plane.encode_stats(4, stats)
                line.events.append(wire.nested(4, fields + unknown_field))
        return space.write(tmp_path / folder / "h.xplane.pb")

    plain, general = write("plain", b""), write("general", wire.integer(15, 1))
    assert query.raw("export", plain) == query.raw("export", general)
    assert query("ops", plain)["rows"] == query("ops", general)["rows"]
    assert query("timeline", plain)["tracks"] == query("timeline", general)["tracks"]


def test_one_child_written_before_its_parent_is_found_on_a_long_line(query, tmp_path):
    space, line = one_line()
    for start in range(10, 1000, 10):
        for duration in (2, 5) if start == 500 else (5,):
            line.event("work", start, duration)
    wanted = [("work", 490, 5), ("work", 490, 2)]
    assert times(query, space.write(tmp_path / "h.xplane.pb"), start_ns=490, end_ns=496) == wanted
