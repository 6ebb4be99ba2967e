"""One clock, stragglers, the heat map and missing hosts."""

import json
import random
import shutil

import pytest
from support.fleet import Fleet
from support.ranks import MS, US, collective, data_parallel, group_args, rank_trace, write_ranks


def column(reply, key):
    return [row[key] for row in reply["rows"]]


def offsets(query, folder, **params):
    return column(query("hosts", folder, **params), "clock_offset_ns")


@pytest.mark.parametrize(
    ("planted", "straggler"),
    [
        ({}, None),
        ({"offsets": {0: 7 * MS, 3: -250 * US}}, None),
        ({"slow_input": {2: 3 * MS}}, 2),
        ({"slow_compute": {4: 400 * US}}, 4),
        ({"offsets": {1: 3 * MS}, "slow_input": {2: 3 * MS}}, 2),
        ({"offsets": {2: -3 * MS}, "slow_input": {2: 3 * MS}}, 2),  # by its own clock it is on time
    ],
    ids=["neither", "offsets", "slow input", "slow device", "on two hosts", "on one host"],
)
def test_planted_offsets_and_stragglers(query, tmp_path, planted, straggler):
    reply = query("hosts", Fleet(hosts=5, steps=6, layers=3, **planted).write(tmp_path))
    ahead = planted.get("offsets", {})
    assert column(reply, "clock_offset_ns") == [
        pytest.approx(-ahead[n], abs=2 * US) if n in ahead else 0 for n in range(5)
    ]
    assert reply["straggler"] == (None if straggler is None else f"host-{straggler:04}")
    assert (column(reply, "standing").count(None), reply["missing"]) == (5 - (straggler is not None), [])
    if straggler is not None:
        (doing,) = reply["evidence"]["doing"]
        expected = ("load_batch", None, 18 * MS) if "slow_input" in planted else (None, "/device:TPU:1", 18 * 400 * US)
        assert (doing["name"], doing["device"], pytest.approx(doing["excess_ns"], rel=0.05)) == expected
        assert reply["evidence"]["excess_ns"] == pytest.approx(expected[2], rel=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_offsets_survive_late_starts_and_lost_events(query, tmp_path, seed):
    dice = random.Random(seed)
    ahead = {rank: dice.choice([-1, 1]) * int(10 ** dice.uniform(5, 10.5)) for rank in dice.sample(range(5), 2)}
    first_steps, slow = [dice.randrange(5) for _ in range(5)], dice.randrange(5)
    lost = {(dice.randrange(5), dice.randrange(20), dice.randrange(3)) for _ in range(15)}
    data_parallel(
        tmp_path,
        5,
        20,
        offsets=ahead,
        delay=lambda rank, step: (rank == slow) * (2 * MS + 37 * US * (step * step % 11)),
        keeps=lambda *call: call[1] >= first_steps[call[0]] and call not in lost,
        marks_steps=seed % 2 == 0,
    )
    reply = query("hosts", tmp_path)
    assert column(reply, "clock_offset_ns") == [pytest.approx(-ahead.get(rank, 0), abs=3 * US) for rank in range(5)]
    assert reply["straggler"] == f"rank{slow}"


@pytest.mark.parametrize(
    ("drifts_ppm", "steps", "ahead"),
    [({}, 40, {1: 3 * MS}), ({2: 40}, 40, {}), ({0: -90, 3: 25}, 40, {3: 5 * MS}), ({1: 800}, 150, {1: -2 * MS})],
    ids=["none", "one host", "the first host too", "by more than the time between calls"],
)
def test_a_clock_that_drifts_is_followed(serve, tmp_path, drifts_ppm, steps, ahead):
    dice = random.Random(1)
    delays = [dice.randrange(40 * MS, 90 * MS) if steps == 40 else dice.randrange(9 * MS) for _ in range(steps)]
    data_parallel(tmp_path, 5, steps, offsets=ahead, drifts_ppm=drifts_ppm, delay=lambda rank, step: delays[step])
    server = serve(tmp_path)
    reply, timeline = server.get("hosts"), server.get("timeline")
    wanted = [pytest.approx(-drifts_ppm[n], rel=0.03) if n in drifts_ppm else 0 for n in range(5)]
    assert [host["clock_drift_ppm"] for host in timeline["hosts"]] == column(reply, "clock_drift_ppm") == wanted
    at_middle = [-ahead.get(n, 0) - drifts_ppm.get(n, 0) * timeline["duration_ns"] / 2e6 for n in range(5)]
    assert column(reply, "clock_offset_ns") == pytest.approx(at_middle, abs=6 * US)
    assert max(column(reply, "clock_uncertainty_ns")) < 6 * US and reply["straggler"] is None
    for sort in "start_ns", "-start_ns":
        calls = server.get("events", q="nccl", sort=sort, limit=5)["rows"]
        ends = [call["start_ns"] + call["duration_ns"] for call in calls]
        assert max(ends) - min(ends) < 6 * US
        for call in calls:  # a range and a tile find each call where the list puts it
            found = server.get("events", track=call["track"], start_ns=call["start_ns"], limit=1)["rows"]
            before = server.get("events", track=call["track"], end_ns=call["start_ns"], sort="-start_ns", limit=1)
            assert found == [call] and call not in before["rows"]
            index = int(call["start_ns"] / timeline["duration_ns"] * (1 << 12))
            tile = server.get("tile", level=12, index=index, tracks=call["track"])
            drawn = tile["tracks"][0]["lanes"][0]["rows"][::6]
            place = (call["start_ns"] - tile["start_ns"]) / (tile["end_ns"] - tile["start_ns"]) * 65536
            assert pytest.approx(place, abs=40) in drawn
    assert {host["clock_drift_ppm"] for host in server.get("timeline", clocks="file")["hosts"]} == {0}


@pytest.mark.parametrize("marks_steps", [True, False])
@pytest.mark.parametrize("ahead", [MS, 5 * MS, -7 * MS])
def test_an_offset_in_a_run_that_repeats_exactly(query, tmp_path, ahead, marks_steps):
    data_parallel(tmp_path, 3, offsets={1: ahead}, jitter_ns=0, end_jitter_ns=0, marks_steps=marks_steps)
    assert offsets(query, tmp_path) == [0, -ahead, 0]


def test_where_any_step_would_fit_the_files_own_clocks_win(query, tmp_path):
    """Both record eight steps, but not the same eight."""
    options = {"jitter_ns": 0, "end_jitter_ns": 0, "marks_steps": False}
    data_parallel(tmp_path, 2, keeps=lambda rank, step, _: 0 <= step - 2 * rank < 8, **options)
    assert offsets(query, tmp_path) == [0, 0]


def test_an_estimate_within_its_uncertainty_is_shown_and_not_applied(query, tmp_path):
    row = query("hosts", data_parallel(tmp_path, 2, offsets={1: 40 * US}, end_jitter_ns=100 * US))["rows"][1]
    assert (row["clock_offset_ns"], row["clock_matches"]) == (0, 36)
    assert 10 * US < -row["clock_estimate_ns"] < row["clock_uncertainty_ns"] < 200 * US


def test_every_view_follows_the_clocks_unless_they_are_turned_off(query, tmp_path):
    data_parallel(tmp_path, 3, offsets={1: 4 * MS}, end_jitter_ns=0)

    def first_ends(**params):
        firsts = [query("events", tmp_path, q="nccl", hosts=rank, **params)["rows"][0] for rank in (0, 1)]
        return [event["start_ns"] + event["duration_ns"] for event in firsts]

    aligned, recorded = first_ends(), first_ends(clocks="file")
    assert (aligned[1] - aligned[0], recorded[1] - recorded[0]) == (0, 4 * MS)
    reply = query("hosts", tmp_path, clocks="file")
    assert (column(reply, "clock_offset_ns"), column(reply, "clock_estimate_ns")) == ([0] * 3, [0, -4 * MS, 0])
    assert "The clock of rank 1 was moved by 4 ms" in " ".join(query("overview", tmp_path)["notes"])
    assert "clocks" in query.error("hosts", tmp_path, clocks="off")


def test_a_clock_that_is_hours_off(query, tmp_path):
    data_parallel(tmp_path, 3, offsets={2: 7_200_000 * MS}, keeps=lambda rank, step, _: rank < 2 or step > 1)
    assert offsets(query, tmp_path) == [0, 0, pytest.approx(-7_200_000 * MS, abs=2 * US)]


@pytest.mark.parametrize("count", [4, 12, 40])
def test_collectives_that_have_nothing_to_do_with_each_other_move_no_clock(query, tmp_path, count):
    traces = [rank_trace(rank, 6) for rank in range(6)]
    for rank, trace in enumerate(traces):
        dice, now = random.Random(rank), 0
        for _ in range(count):
            now += dice.randrange(MS, 3 * MS)
            collective(trace, now, now + 100 * US)
    assert offsets(query, write_ranks(tmp_path, traces)) == [0] * 6


def test_groups_pass_the_clock_on_and_a_slow_group_is_not_an_offset(query, tmp_path):
    """Rank 3 shares no group with rank 0. The pair (2, 3) always finishes 2 ms after the pair (0, 1)."""
    traces, dice = [rank_trace(rank, 4) for rank in range(4)], random.Random(0)
    for step in range(8):
        begin = step * 10 * MS + dice.randrange(MS)
        for name, ranks, end in (("a", [0, 1], MS), ("b", [2, 3], 3 * MS), ("c", [0, 2], 5 * MS)):
            for rank in ranks:
                at = begin + end + (rank == 3) * 6 * MS
                collective(traces[rank], at - 500 * US, at, group_args(name, ranks))
    assert offsets(query, write_ranks(tmp_path, traces)) == [0, 0, 0, -6 * MS]


@pytest.mark.parametrize(
    ("delay", "straggler", "late"),
    [
        (lambda rank, step: 2 * MS * (rank == step), None, None),
        (lambda rank, step: 9 * MS * (rank == 2 and step == 0), None, ["rank2"]),
        (lambda rank, step: 9 * MS * (rank == 2 and step == 5), "rank2", []),
        (lambda rank, step: 40 * US * (rank == 2), None, []),
        (lambda rank, step: {1: 2 * MS, 6: 3 * MS}.get(rank, 0), "rank6", ["rank1"]),
    ],
    ids=["taking turns", "only at the start", "one stall", "too little", "two"],
)
def test_who_is_named(query, tmp_path, delay, straggler, late):
    reply = query("hosts", data_parallel(tmp_path, 8, 8, delay=delay))
    assert reply["straggler"] == straggler
    assert [row["name"] for row in reply["rows"] if row["standing"] == "late"] == (late or [])
    findings = [each for each in query("overview", tmp_path)["findings"] if each["code"] == "straggler"]
    assert [(each["text"], each["link"]["view"]) for each in findings] == [(reply["verdict"], "hosts")] * bool(
        straggler
    )


def test_a_range_is_judged_alone(query, tmp_path):
    data_parallel(tmp_path, delay=lambda rank, step: 2 * MS * (rank == (1 if step < 8 else 3)))
    middle = query("steps", tmp_path)["rows"][8]["start_ns"]
    assert query("hosts", tmp_path, end_ns=middle)["straggler"] == "rank1"
    later = query("hosts", tmp_path, start_ns=middle)
    assert (later["straggler"], later["evidence"]["doing"][0]["excess_ns"]) == (
        "rank3",
        pytest.approx(8 * MS, rel=0.02),
    )


def test_missing_and_damaged_hosts_are_listed_and_the_rest_go_on(query, tmp_path):
    data_parallel(tmp_path, 8, delay=lambda rank, _: 2 * MS * (rank == 1))
    files = sorted(tmp_path.iterdir())
    files[2].write_bytes(files[2].read_bytes()[:9000])
    files[4].write_bytes(b'{"traceEvents": [{"ph": "X", "args": ' + b"[" * 1000)
    files[5].unlink()
    reply = query("hosts", tmp_path)
    missing = [(each["name"], each["state"]) for each in reply["missing"]]
    assert missing == [("rank4", "failed"), ("rank2", "partial"), ("ranks 4\u20135", "absent")]
    assert (reply["total"], reply["straggler"]) == (6, "rank1")
    assert any("rank4 (failed)" in note for note in query("overview", tmp_path)["notes"])
    few = query("hosts", files[0], files[1])
    assert few["straggler"] is None and "Most members" in few["verdict"]


def test_the_heat_map(query, tmp_path):
    Fleet(hosts=3, steps=4, layers=2, slow_compute={2: MS}).write(tmp_path)
    reply = query("heat_map", tmp_path, by="device")
    hot = {(row["host"], row["device"]): row["values_ns"] for row in reply["rows"] if max(row["values_ns"]) > 100 * US}
    assert hot == {("host-0002", "/device:TPU:1"): [pytest.approx(2 * MS, rel=0.05)] * 4}
    assert ([each["name"] for each in reply["columns"]], len(reply["rows"])) == (["0", "1", "2", "3"], 12)
    work = [row["values_ns"][0] for row in query("heat_map", tmp_path, measure="work")["rows"]]
    assert work == pytest.approx([4240 * US, 4240 * US, 6240 * US], rel=0.01)
    assert query("heat_map", tmp_path, host="host-0002")["by"] == "device"


def test_steps_that_share_a_column_show_their_largest(query, tmp_path):
    data_parallel(tmp_path, 2, 300, delay=lambda rank, step: 5 * MS * (rank == 1 and step == 201), jitter_ns=0)
    reply = query("heat_map", tmp_path)
    values = reply["rows"][1]["values_ns"]
    assert (reply["steps_per_column"], len(values), values.index(max(values))) == (2, 150, 100)
    assert max(values) == pytest.approx(5 * MS, rel=0.01)


def test_the_timeline_lists_the_tracks_of_chosen_hosts(query, tmp_path):
    data_parallel(tmp_path, 17, 2)

    def shown(**params):
        reply = query("timeline", tmp_path, **params)
        names = [host["name"] for host in reply["hosts"] if host["shown"]]
        assert (len(reply["hosts"]), set(names)) == (17, {track["host"] for track in reply["tracks"]})
        return names

    assert (len(shown(hosts="all")), len(shown(hosts="first")), shown(hosts="16,2")) == (17, 8, ["rank2", "rank16"])
    for bad in ("17", "1,", "rank1"):
        assert "from 0 to 16" in query.error("timeline", tmp_path, hosts=bad)


@pytest.mark.parametrize(("rank", "shift_us"), [(0, 3000), (5, -7500)])
def test_a_shifted_rank_of_a_real_run(query, corpus, tmp_path, rank, shift_us):
    folder = corpus / "kineto-v100-dlrm-8rank-nccl"
    files = [shutil.copy(path, tmp_path) for path in sorted(folder.glob("*.json"))]
    shifted = tmp_path / files[rank]
    trace = json.loads(shifted.read_text())
    for event in trace["traceEvents"]:
        event["ts"] += shift_us
    shifted.write_text(json.dumps(trace))
    reply = query("hosts", tmp_path)
    expected = [pytest.approx(-shift_us * US, abs=100 * US) if each == rank else 0 for each in range(8)]
    assert (column(reply, "clock_offset_ns"), reply["straggler"]) == (expected, None)


def test_a_real_slow_host_keeps_its_clock(query, corpus):
    reply = query("hosts", corpus / "jax-cpu-2host")
    assert (column(reply, "clock_offset_ns"), reply["evidence"]["doing"][0]["name"]) == ([0, 0], "load_batch")
