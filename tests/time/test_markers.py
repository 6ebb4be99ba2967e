"""The user's own step marker and input marker: what they match, where they come from, and what is cached of them."""

import json

import pytest
from support.loop import STEPS, write_loop
from support.samples import MS
from support.tpu_training import tpu_training


@pytest.fixture
def run(tmp_path):
    return write_loop(tmp_path / "run")


def stages(query, path, *flags, **params):
    return {row["name"] for row in query("input", path, *flags, **params)["rows"]}


def markers_of(timeline):
    return timeline["step_marker"], timeline["input_marker"]


@pytest.mark.parametrize(
    ("marker", "names"),
    [
        ("chew", {"train.py(7): chew"}),
        ("train.py(7): chew", {"train.py(7): chew"}),
        ("*(7)*", {"train.py(7): chew"}),
        ("c*e*w", {"train.py(7): chew"}),
        (" chew | half ||", {"train.py(7): chew", "half"}),
        ("ha*lf*", {"half"}),
        ("hal", set()),
        ("alf", set()),
        ("Half", set()),
        ("hal*alf", set()),
        ("gemm", set()),  # A device's work is never input.
    ],
)
def test_what_a_marker_matches(query, run, marker, names):
    assert stages(query, run, input_marker=marker) == names


def test_named_input_is_a_part_of_each_step(query, run):
    assert {row["input_ns"] for row in query("steps", run)["rows"]} == {0}
    assert query("input", run, input_marker="chew")["wait_ns"] == STEPS * 4 * MS
    rows = query("steps", run, step_marker="turn", input_marker="chew")["rows"]
    assert [row["input_ns"] for row in rows] == [4 * MS] * STEPS


def test_a_named_step_marker_wins_over_those_of_the_file(query, run):
    assert query("steps", run)["total"] == 2 * STEPS
    assert [row["duration_ns"] for row in query("steps", run, step_marker="turn")["rows"]] == [10 * MS] * STEPS
    assert '"turn"' in query("overview", run, step_marker="turn")["steps"]["basis"]


def test_a_named_step_marker_wins_over_the_steps_line_of_a_tpu(query, tmp_path):
    space = tpu_training(cores=2, steps=6)
    space.write(tmp_path / "plain.xplane.pb")
    steps = query("steps", tmp_path / "plain.xplane.pb")["rows"]
    assert len(steps) == 6
    runs = query("events", tmp_path / "plain.xplane.pb", q="jit_train")["rows"]
    named = query("overview", tmp_path / "plain.xplane.pb", step_marker=runs[0]["name"])["steps"]
    assert named["count"] == 6 and runs[0]["name"] in named["basis"]
    assert query("steps", tmp_path / "plain.xplane.pb", step_marker="nothing")["total"] == 0


def test_a_marker_that_matches_nothing_says_so(query, run):
    overview = query("overview", run, step_marker="tunr", input_marker="chwe")
    assert overview["steps"]["count"] == 0 and '"tunr"' in overview["steps"]["basis"]
    (message,) = (each["message"] for each in overview["diagnostics"] if each["code"] == "marker_unmatched")
    assert 'step marker "tunr"' in message and 'input marker "chwe"' in message
    assert query("overview", run, step_marker="turn", input_marker="chew")["diagnostics"] == []


def test_a_parameter_overrides_a_flag_which_overrides_the_nearest_file(query, run):
    (run.parent / "ridgeline.ini").write_text("step_marker = far\ninput_marker = chew\n")
    assert markers_of(query("timeline", run.parent)) == ("far", "chew")
    (run / "ridgeline.ini").write_text("step_marker = near  # a comment\n")
    assert markers_of(query("timeline", run.parent)) == ("near", "chew")
    assert markers_of(query("timeline", run.parent, "--step-marker=flag")) == ("flag", "chew")
    assert markers_of(query("timeline", run.parent, "--step-marker=flag", step_marker="asked")) == ("asked", "chew")
    assert markers_of(query("timeline", run.parent, "--input-marker=auto", step_marker="auto")) == (None, None)


def test_a_malformed_file_stops_other_views_only_if_it_mentions_a_marker(query, run):
    (run / "ridgeline.ini").write_text("watts = many\n")
    assert query("steps", run)["total"] == 2 * STEPS
    (run / "ridgeline.ini").write_text("label = a\nstep-marker = turn\n")
    assert 'ridgeline.ini, line 2: there is no setting "step-marker"' in query.error("steps", run)


def test_a_marker_that_is_too_long_is_refused_by_name(query, run):
    assert "step_marker takes at most 400 bytes" in query.error("steps", run, step_marker="x" * 401)
    assert "--input-marker takes at most 400 bytes" in query.error("steps", run, "--input-marker=" + "x" * 401)


def test_a_server_keeps_the_answers_of_different_markers_apart(serve, run):
    server = serve(run)
    plain, marked = server.get("timeline")["version"], server.get("timeline", step_marker="turn")["version"]
    assert plain != marked
    for _ in range(2):
        assert server.get("steps", version=plain)["total"] == 2 * STEPS
        assert server.get("steps", version=marked, step_marker="turn")["total"] == STEPS
    assert server.fetch("steps", version=plain, step_marker="turn").status == 409


def test_a_server_follows_the_settings_file(serve, run):
    server = serve(run)
    before = server.get("timeline")["version"]
    (run / "ridgeline.ini").write_text("step_marker = turn\n")
    assert server.get("steps")["total"] == STEPS and server.get("timeline")["version"] != before
    assert server.get("steps", version=before)["total"] == 2 * STEPS
    (run / "ridgeline.ini").unlink()
    assert server.get("steps")["total"] == 2 * STEPS


def test_summaries_are_made_for_their_markers(query, run, tmp_path):
    def index(*flags):
        outcome = json.loads(query.run("index", run, f"--index-dir={tmp_path / 'index'}", *flags).stdout)
        return outcome["written"], outcome["fresh"]

    flags = ["--step-marker=turn", "--input-marker=chew"]
    assert [index(), index(*flags), index(), index(*flags)] == [(1, 0), (1, 0), (0, 1), (0, 1)]
    for given in ([], flags):
        assert query("steps", run, f"--index-dir={tmp_path / 'index'}", *given) == query(
            "steps", run, "--no-index", *given
        )
    (run / "ridgeline.ini").write_text("step_marker = turn\ninput_marker = chew\n")
    assert index() == (0, 1)


def test_ray_is_given_the_flags_for_its_shards(query, run, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDGELINE_PYTHON", "echo")
    done = query.run("index", run, "--ray=auto", f"--index-dir={tmp_path}", "--step-marker=a|b", "--input-marker=c")
    assert done.stdout.decode().endswith(f" --step-marker=a|b --input-marker=c {run}\n")


def test_requests_cannot_fill_the_index_folder(serve, run, tmp_path):
    server = serve(run, flags=["--index-dir", tmp_path / "index"])
    server.get("steps")
    (plain,) = (tmp_path / "index").iterdir()
    written = plain.read_bytes()
    for marker, count in [("turn", STEPS), ("half", 2 * STEPS), *((f"no {number}", 0) for number in range(5))] * 2:
        assert server.get("steps", step_marker=marker)["total"] == count
    assert len(list((tmp_path / "index").iterdir())) <= 5 and plain.read_bytes() == written


def test_the_markers_of_a_comparison_apply_to_every_run(query, serve, run, tmp_path):
    other = write_loop(tmp_path / "other")
    server = serve(tmp_path)
    both = server.get("compare", session="run", baseline="other", step_marker="turn", warmup=0)
    assert both["step"]["baseline_ns"] == both["step"]["time_ns"] == 10 * MS
    for given in ("--step-marker=turn", "step_marker=turn"):
        printed = json.loads(query.run("compare", other, run, given, "--warmup=0", "--format=json").stdout)
        assert printed["step"]["baseline_ns"] == printed["step"]["time_ns"] == 10 * MS
    assert [row["step_count"] for row in query("trend", tmp_path, step_marker="turn")["rows"]] == [STEPS] * 2
