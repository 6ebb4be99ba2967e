"""Figures over a series of sessions, and where they shift. The rates of the detector are in unit/test_shifts.c."""

import csv
import io
import os
import shutil

import pytest
from support import ROOT, Space, Trace
from support.fleet import Fleet, host_name
from support.heaps import MIB, Heap
from support.runs import space_of, steady_steps, trace_of, write_series
from support.tpu_training import tpu_training

MS, DAY_NS, EPOCH_NS = 1_000_000, 86_400 * 10**9, 1_750_000_000 * 10**9


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trend")
    write_series(folder / "job")
    return folder


def names(answer):
    return [row["name"] for row in answer["rows"]]


def test_a_planted_shift_is_found_and_its_link_leads_to_the_cause(query, logs):
    trend = query("trend", logs)
    assert [(shift["measure"], shift["number"]) for shift in trend["shifts"]] == [
        ("step_mean_ns", 15),
        ("busy_share", 15),
    ]
    shift = trend["shifts"][0]
    assert shift["change_share"] == pytest.approx(0.3, abs=0.03)
    assert (shift["name"], shift["previous_number"]) == (trend["rows"][14]["name"], 14)
    assert [row["number"] for row in trend["rows"] if row["shifted"]] == [15]
    levels = [(each["first"], each["last"], each["count"]) for each in trend["levels"][:2]]
    assert levels == [(1, 14, 10), (15, 24, 10)]
    link = shift["link"]
    compared = query(link.pop("view"), logs, **link)
    assert (compared["verdict"], compared["rows"][0]["name"]) == ("slower", "aten::softmax")
    assert [each["measure"] for each in query("trend", logs, min_change="20%")["shifts"]] == ["step_mean_ns"]


def test_the_busy_share_must_move_by_points(query, tmp_path):
    for number in range(12):
        busy = 10_000 if number < 6 else 20_000
        space_of([{"aten::mm": busy, "idle": MS - busy}] * 2).write(tmp_path / f"{number}/h.xplane.pb")
    assert query("trend", tmp_path)["shifts"] == []
    [shift] = query("trend", tmp_path, min_change="0.5%")["shifts"]
    assert (shift["measure"], shift["number"], shift["before"], shift["after"]) == ("busy_share", 7, 0.01, 0.02)


def test_gaps_are_rows_that_say_why(query, logs):
    rows = query("trend", logs)["rows"]
    gaps = {row["number"]: row for row in rows if row["status"] != "ok"}
    statuses = {number: row["status"] for number, row in gaps.items()}
    assert statuses == {3: "no_steps", 5: "unreadable", 7: "partial", 9: "unreadable"}
    assert all(row["remark"] for row in gaps.values())
    assert [row["step_mean_ns"] is None for row in gaps.values()] == [True, True, False, True]
    assert gaps[5]["session"] is None and "empty" in gaps[5]["remark"]
    assert gaps[9]["session"] and gaps[9]["step_count"] is None


def test_csv_and_paging_give_the_same_rows(query, logs):
    whole = query("trend", logs)
    rows = list(csv.DictReader(io.StringIO(query.raw("trend", logs, format="csv").decode())))
    assert [row["name"] for row in rows] == names(whole)
    assert float(rows[14]["step_mean_ns"]) == whole["rows"][14]["step_mean_ns"]
    page = query("trend", logs, q="unreadable", sort="-number", limit=1)
    assert (page["total"], page["rows"], page["shifts"]) == (2, [whole["rows"][8]], whole["shifts"])


def check_against_own_pages(query, folder):
    trend = query.raw("trend", folder, series=".")
    assert query.raw("trend", folder, series=".") == trend
    assert query.run("query", "trend", folder, "series=.", "--no-index").stdout == trend
    rows = query("trend", folder, series=".")["rows"]
    for row in rows:
        overview = query("overview", folder, session=row["session"])
        steps = overview["steps"]
        assert [row[f"step_{key}"] for key in ("mean_ns", "p50_ns", "count", "source")] == [
            steps[key] for key in ("mean_ns", "p50_ns", "count", "source")
        ]
        assert row["busy_share"] == overview["active"]["busy_share"]
        run = query("run", folder, session=row["session"])["run"]
        assert (row["peak_bytes"], row["recorded"]) == (run["peak_bytes"], run["recorded"])
        if row["peak_bytes"]:
            allocators = query("memory_profile", folder, session=row["session"])["allocators"]
            assert row["peak_bytes"] in [each["peak_bytes"] for each in allocators]
        if row["planned_bytes"]:
            assert row["planned_bytes"] == query("memory_viewer", folder, session=row["session"])["peak_bytes"]
    return rows


def test_each_figure_is_that_of_the_sessions_own_pages(query, tmp_path, sample):
    fleet = Fleet(hosts=2, devices=2, steps=3, layers=1, ops_per_layer=1)
    fleet.offsets, fleet.slow_input = {1: 2 * MS}, {1: 3 * MS}
    for number in range(2):
        fleet.space(number).write(tmp_path / f"fleet/{host_name(number)}.xplane.pb")
    tpu_training(cores=2, steps=3).write(tmp_path / "tpu/h.xplane.pb")
    Heap("xplane", used=MIB).steps([MIB] * 3).space.write(tmp_path / "heap/h.xplane.pb")
    shutil.copytree(sample("pytorch-gpu"), tmp_path / "torch")
    shutil.copytree(ROOT / "examples/jax-cpu", tmp_path / "jax")
    rows = check_against_own_pages(query, tmp_path)
    assert all(any(row[key] for row in rows) for key in ("step_mean_ns", "busy_share", "peak_bytes", "planned_bytes"))


def write_capture(path, steps=2):
    return space_of(steady_steps([MS] * steps)).write(path / "h.xplane.pb")


def test_a_series_is_a_folder_named_by_itself_or_by_a_session(query, tmp_path):
    for age, name in enumerate(["a/10", "a/9", "ab/1", "ab/2", "nightly/x/1", "nightly/y/1"]):
        run, _, capture = name.rpartition("/")
        os.utime(write_capture(tmp_path / run / "plugins/profile" / capture), (1e9 - age, 1e9 - age))
    newest = query("trend", tmp_path)
    assert (newest["series"], names(newest)) == ("a", ["a/9", "a/10"])
    assert "takes 10 whole captures" in newest["notes"][0]
    assert [tuple(each.values()) for each in newest["choices"]] == [(".", 6), ("a", 2), ("ab", 2), ("nightly", 2)]
    [file] = query("sessions", tmp_path)["sessions"][2]["files"]
    for key, series in [("ab/", "ab"), ("ab/2", "ab"), (file["id"], "ab"), ("nightly/x/1", "nightly")]:
        assert query("trend", tmp_path, series=key)["series"] == series
    last = query("trend", tmp_path, series=".", last=3)
    assert names(last) == ["a/9", "a/10", "ab/1"] and "3 captures of 6" in last["notes"][0]
    assert "no session or folder" in query.error("trend", tmp_path, series="b")
    assert "min_change takes a percentage" in query.error("trend", tmp_path, min_change="0.05")


def test_captures_are_in_the_order_of_their_clocks(query, tmp_path):
    for day, commit in enumerate(["f00d", "beef", "cafe"]):
        trace = trace_of(steady_steps([MS] * 2), baseTimeNanoseconds=EPOCH_NS + day * DAY_NS)
        trace.write(tmp_path / commit / "h.pt.trace.json")
    assert names(query("trend", tmp_path)) == ["f00d", "beef", "cafe"]


@pytest.mark.parametrize("follows_dates", [False, True])
def test_an_undated_capture_hides_no_shift(query, tmp_path, follows_dates):
    for day in range(20):
        trace = trace_of(steady_steps([MS + 300_000 * (day >= 10)] * 2), baseTimeNanoseconds=EPOCH_NS + day * DAY_NS)
        trace.write(tmp_path / f"c{day if follows_dates else day * 7 % 20}/h.pt.trace.json")
    trace_of(steady_steps([MS] * 2)).write(tmp_path / "c1x/h.pt.trace.json")
    trend = query("trend", tmp_path)
    (shift,) = trend["shifts"]
    assert (shift["name"], shift["change_share"], shift["is_gradual"]) == ("c10", pytest.approx(0.3), False)
    assert [row["status"] for row in trend["rows"] if not row["recorded"]] == ["ok" if follows_dates else "undated"]


def test_a_change_from_inferred_to_marked_steps_is_no_shift(query, tmp_path):
    for number in range(12):
        space = Space()
        plane = space.plane("/device:TPU:0")
        programs, ops, marks = plane.line("XLA Modules"), plane.line("XLA Ops"), space.plane("/host:CPU").line("main")
        for run in range(8):
            programs.event("jit_grad(1)", run * MS, MS)
            ops.event("fusion", run * MS, MS)
            if number >= 6 and run % 2 == 0:
                marks.event("train", run * MS, 2 * MS, stats={"step_num": run // 2, "_r": 1})
        space.write(tmp_path / f"{number}/h.xplane.pb")
    trend = query("trend", tmp_path)
    assert [row["step_mean_ns"] for row in trend["rows"]] == [MS] * 6 + [2 * MS] * 6 and trend["shifts"] == []


def test_a_leak_is_gradual_and_a_lower_bound_is_no_level(query, tmp_path):
    for name, device in (("exact", 0), ("bound", -1)):
        for number in range(30):
            trace = Trace()
            (trace.operator if device < 0 else trace.kernel)("aten::mm", 10, 1000)
            trace.memory(5, (30 + number) * MIB, (30 + number) * MIB, device=device)
            trace.write(tmp_path / f"{name}/{number}/h.json")
    shifts = query("trend", tmp_path, series="exact")["shifts"]
    assert {(shift["measure"], shift["is_gradual"]) for shift in shifts} == {("peak_bytes", True)}
    assert query("trend", tmp_path, series="bound")["shifts"] == []


def test_traces_side_by_side_are_a_series(query, tmp_path):
    for time in range(3):
        for rank in range(2):
            trace = trace_of(steady_steps([MS] * 2), distributedInfo={"rank": rank})
            trace.write(tmp_path / f"ranks/rank{rank}.{1750000000 + time}.pt.trace.json")
        trace.write(tmp_path / f"one/w.{1750000000 + time}.pt.trace.json")
    (tmp_path / "one/w.1750000001.pt.trace.json").write_bytes(b"")
    assert [row["host_count"] for row in query("trend", tmp_path, series="ranks")["rows"]] == [2, 2, 2]
    assert [row["status"] for row in query("trend", tmp_path, series="one")["rows"]] == ["ok", "unreadable", "ok"]


def test_nothing_to_show_says_so(query, tmp_path):
    assert "No capture" in query("trend", tmp_path)["unavailable"]


def test_a_series_larger_than_memory_is_read_once_and_evicts_no_one(serve, tmp_path):
    def write(name, count):
        space = Space()
        space.plane("/host:CPU").line("main").event("work", 10, 5).events *= count
        return space.write(tmp_path / "logs" / name / "h.xplane.pb")

    first = write("job/0", 20_000)
    for number in range(1, 60):
        (tmp_path / f"logs/job/{number}").mkdir()
        os.link(first, tmp_path / f"logs/job/{number}/h.xplane.pb")
    write("open", 100)
    server = serve(tmp_path / "logs", flags=["--memory-limit", "8M", "--index-dir", tmp_path / "index"])

    def statuses():
        return [row["status"] for row in server.get("trend", session=None, series="job")["rows"]]

    def written():
        return {path.name: path.stat().st_ino for path in (tmp_path / "index").iterdir()}

    server.get("events", session="open")
    assert statuses() == ["no_steps"] * 60
    assert server.get("status", session="open")["state"] == "ready"
    before = written()
    large = Space()  # Events stay in their file, but their names are loaded.
    line = large.plane("/host:CPU").line("main")
    for number in range(12_000):
        line.event(f"{number:01000}", 10 * number, 5)
    large.write(tmp_path / "logs/job/60/h.xplane.pb")
    assert statuses() == ["no_steps"] * 60 + ["no_memory"]
    assert written() == before
