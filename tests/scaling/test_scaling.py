"""The view `scaling`: efficiency, where the rest goes, and which sessions are the job."""

import csv
import io

import pytest
from support import ROOT
from support.fleet import Fleet
from support.ranks import MS, US
from support.runs import steady_steps, write_run
from support.scaling import COMPUTE_NS, LOAD_NS, ROWS, Job

LOSSES = ["smaller_ops", "communication", "stragglers", "copy", "input", "compile", "idle", "unrecorded"]
RECORDED = ROOT / "examples/scaling"
STEP_NS = COMPUTE_NS + LOAD_NS


def assert_adds_up(reply):
    for number, row in enumerate(reply["rows"], 1):
        losses = [loss for loss in reply["losses"] if loss["run_number"] == number]
        assert row["gap_ns"] == pytest.approx(row["step_ns"] - row["ideal_ns"], abs=0.01)
        assert sum(row[f"{name}_loss_ns"] or 0 for name in LOSSES) == pytest.approx(row["gap_ns"], abs=0.01)
        assert sum(loss["loss_ns"] for loss in losses) == pytest.approx(row["gap_ns"], abs=0.01)
        assert sum(loss["time_ns"] for loss in losses) == pytest.approx(row["step_ns"], abs=0.01)
        assert sum(loss["share"] for loss in losses) + row["efficiency_share"] == pytest.approx(1)


def column(reply, name):
    return [row[name] for row in reply["rows"]]


def test_every_planted_loss_has_its_exact_size(query, tmp_path):
    job = Job(all_reduce_ns=500 * US, all_gather_ns=200 * US, straggler_ns=400 * US, input_ns=300 * US)
    job.fixed_compute_ns, job.idle_ns = 600 * US, 50 * US
    reply = query("scaling", job.write(tmp_path))
    assert (reply["scaling"], reply["work_source"], column(reply, "device_count")) == ("strong", "flops", [1, 2, 4])
    losses = {
        loss["collective"] or loss["name"]: loss["loss_ns"] for loss in reply["losses"] if loss["run_number"] == 3
    }
    # Three of the four ranks wait for the straggler, whose own time is input.
    planted = {"smaller_ops": 600, "all-reduce": 520, "all-gather": 220, "stragglers": 300, "input": 400, "idle": 50}
    assert losses == pytest.approx({name: time * US for name, time in planted.items()})
    last = reply["rows"][-1]
    assert (last["ideal_ns"], last["gap_ns"]) == pytest.approx((STEP_NS / 4, 2090 * US))
    assert last["efficiency_share"] == pytest.approx(last["speedup"] / 4)
    assert (last["main_loss"], last["main_collective"]) == ("communication", "all-reduce")
    assert_adds_up(reply)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("planted", "name", "collective"),
    [
        ("all_reduce_ns", "communication", "all-reduce"),
        ("all_gather_ns", "communication", "all-gather"),
        ("straggler_ns", "stragglers", None),
        ("input_ns", "input", None),
        ("fixed_compute_ns", "smaller_ops", None),
        ("idle_ns", "idle", None),
    ],
)
def test_a_planted_loss_is_named_among_noise(query, tmp_path, planted, name, collective, seed):
    job = Job(weak=seed % 2 == 1, noise=0.02, seed=seed)
    setattr(job, planted, 2 * MS)
    reply = query("scaling", job.write(tmp_path, (1, 4)))
    last = reply["rows"][-1]
    assert (reply["scaling"], last["main_loss"]) == ("weak" if job.weak else "strong", name)
    assert collective in (None, last["main_collective"])
    assert last["efficiency_low_share"] < last["efficiency_share"] < last["efficiency_high_share"] < 1
    assert_adds_up(reply)


def test_the_interval_is_that_of_a_comparison(query, tmp_path):
    Job(weak=True, noise=0.05, all_reduce_ns=MS).write(tmp_path, (1, 2))
    last = query("scaling", tmp_path)["rows"][-1]
    step = query("compare", tmp_path / "gpus-1", baseline=tmp_path / "gpus-2")["step"]
    for end in ("_low", "", "_high"):
        assert last[f"efficiency{end}_share"] == pytest.approx(1 + step[f"change{end}_share"])


def test_a_loss_within_the_noise_is_not_named(query, tmp_path):
    Job(weak=True, noise=0.2, steps=6).write(tmp_path, (2,))
    Job(weak=True, noise=0.2, steps=6, all_reduce_ns=3 * MS).write(tmp_path, (3,))
    reply = query("scaling", tmp_path)
    assert reply["rows"][-1]["efficiency_share"] < 1 < reply["rows"][-1]["efficiency_high_share"]
    assert column(reply, "main_loss") == [None, None]
    assert reply["summary"].endswith("within the noise of the step times.")


def test_a_recorded_jax_job_adds_up_and_agrees_with_the_other_pages(query):
    reply = query("scaling", RECORDED)
    assert (reply["scaling"], reply["work_source"], column(reply, "device_count")) == ("strong", "flops", [1, 2, 4, 8])
    assert_adds_up(reply)
    for number, row in enumerate(reply["rows"], 1):
        path = RECORDED / row["name"]
        kept = {step["id"] for step in query("run", path)["rows"] if step["status"] == "kept"}
        steps = [step for step in query("steps", path)["rows"] if step["id"] in kept]
        own = [loss for loss in reply["losses"] if loss["run_number"] == number]
        parts = {"compute": {"smaller_ops"}, "communication": {"communication", "stragglers"}, "other_idle": {"idle"}}
        for part, names in parts.items():
            mean_ns = sum(step[f"{part}_ns"] for step in steps) / len(steps)
            assert sum(loss["time_ns"] for loss in own if loss["name"] in names) == pytest.approx(mean_ns, abs=0.01)
        assert {loss["collective"] for loss in own} - {None} == ({"all-reduce"} if number > 1 else set())


def test_without_flops_nothing_is_guessed(query, tmp_path):
    Job(has_shapes=False).write(tmp_path, (1, 4))
    reply = query("scaling", tmp_path)
    last = reply["rows"][-1]
    assert (reply["scaling"], last["efficiency_share"], last["gap_ns"], last["main_loss"]) == (None,) * 4
    assert "Nothing tells" in reply["basis"]
    step_ns = STEP_NS / 4 + 40 * US
    assert (last["if_strong_share"], last["if_weak_share"]) == pytest.approx((STEP_NS / 4 / step_ns, STEP_NS / step_ns))
    stated = query("scaling", tmp_path, scaling="strong")
    assert (stated["work_source"], stated["rows"][-1]["efficiency_share"]) == ("stated", last["if_strong_share"])


def test_the_settings_give_the_work_and_the_throughput(query, tmp_path):
    Job(weak=True, has_shapes=False).write(tmp_path, (1, 4))
    for ranks in (1, 4):
        (tmp_path / f"gpus-{ranks}/ridgeline.ini").write_text(f"tokens_per_step = {1000 * ranks}\n")
    reply = query("scaling", tmp_path)
    assert (reply["scaling"], reply["work_source"]) == ("weak", "tokens")
    assert column(reply, "tokens_per_s") == pytest.approx([1000e9 / STEP_NS, 4000e9 / (STEP_NS + 40 * US)])


def test_flops_that_contradict_the_user_are_noted(query, tmp_path):
    reply = query("scaling", Job(weak=True).write(tmp_path, (1, 2)), scaling="strong")
    assert "The FLOPs of the ops disagree: they show weak scaling." in reply["notes"]


def test_work_that_grows_in_another_way_sets_its_own_ideal(query, tmp_path):
    Job().write(tmp_path, (1, 2))
    Job().write_run(tmp_path / "gpus-4", 4, rows=ROWS // 2)
    reply = query("scaling", tmp_path)
    assert (reply["scaling"], column(reply, "scaling")) == ("mixed", [None, "strong", "mixed"])
    assert column(reply, "work_ratio") == pytest.approx([1, 1, 2])
    assert column(reply, "gap_ns") == pytest.approx([0, 40 * US, 40 * US], abs=1)


def test_one_recorded_rank_stands_for_its_job(query, tmp_path):
    reply = query("scaling", Job(straggler_ns=MS).write(tmp_path, (2, 8), recorded=1))
    assert (column(reply, "device_count"), column(reply, "recorded_device_count")) == ([2, 8], [1, 1])
    assert (reply["scaling"], column(reply, "stragglers_loss_ns")) == ("strong", [None, None])
    assert any("counts as communication" in note for note in reply["notes"])
    assert_adds_up(reply)


def test_one_recorded_tpu_host_stands_for_its_groups(query, tmp_path):
    for hosts in (1, 4):
        Fleet(hosts=hosts, steps=4, layers=2).space(0).write(tmp_path / f"{hosts}/host.xplane.pb")
    reply = query("scaling", tmp_path)
    assert (column(reply, "device_count"), column(reply, "device_source")) == ([4, 16], ["recorded", "groups"])
    assert column(query("scaling", tmp_path, devices="4:32"), "device_count") == [4, 32]


def test_the_runs_of_the_job_are_found_around_a_session(query, tmp_path):
    Job().write(tmp_path / "model", (1, 2))
    Job(seed=1).write_run(tmp_path / "model/gpus-2-again", 2)
    Job(operator="aten::conv2d").write(tmp_path / "model/other", (4,))
    (tmp_path / "model/torn").mkdir()
    (tmp_path / "model/torn/host.xplane.pb").write_bytes(Fleet(hosts=1).space(0).encode()[:60])
    Job().write(tmp_path / "elsewhere", (8,))
    reply = query("scaling", tmp_path, job="model/gpus-1")
    assert (column(reply, "device_count"), column(reply, "repeat_count")) == ([1, 2], [1, 2])
    assert {row["name"] for row in reply["left_out"]} == {"model/other/gpus-4", "model/torn"}
    assert column(query("scaling", tmp_path, job="elsewhere/gpus-8"), "device_count") == [1, 2, 8]
    assert column(query("scaling", tmp_path), "device_count") == [1, 2, 8]
    assert column(query("scaling", tmp_path, sessions="model/other/gpus-4;model/gpus-1"), "device_count") == [1, 4]


def test_stated_workloads_decide_what_is_one_job(query, tmp_path):
    for name, job, ranks, workload in [
        ("a", Job(), 1, "x"),
        ("b", Job(operator="aten::bmm"), 2, "x"),
        ("c", Job(), 4, "y"),
    ]:
        (job.write_run(tmp_path / name, ranks) / "ridgeline.ini").write_text(f"workload = {workload}\n")
    reply = query("scaling", tmp_path, job="a")
    assert column(reply, "name") == ["a", "b"]
    assert reply["left_out"] == [{"name": "c", "reason": "It is of another workload, y."}]


def test_one_number_of_devices_says_what_to_record(query, tmp_path):
    write_run(tmp_path, steady_steps([MS] * 8))
    assert "only on 1 device. Record it" in query("scaling", tmp_path)["unavailable"]
    assert b"only on 1 device" in query.raw("scaling", tmp_path, format="text")


def test_summaries_alone_give_the_same_answer(query, tmp_path):
    logs, index = Job(noise=0.02, straggler_ns=MS).write(tmp_path / "logs"), tmp_path / "index"
    assert query.run("index", logs, "--index-dir", index).returncode == 0
    loaded = query.run("query", "scaling", logs, "--no-index")
    assert query.run("query", "scaling", logs, "--index-dir", index).stdout == loaded.stdout
    assert b'"main_loss":"stragglers"' in loaded.stdout


def test_text_and_csv(query, tmp_path):
    Job(all_gather_ns=MS).write(tmp_path)
    paths = [tmp_path / "gpus-4", tmp_path / "gpus-1"]
    text = " ".join(query.raw("scaling", *paths, format="text").decode().split())
    assert "an efficiency of 79.5%" in text and "above all in all-gather" in text
    assert "Communication: all-gather 1.02 ms 0 +1.02 ms" in text
    rows = csv.DictReader(io.StringIO(query.raw("scaling", *paths, group="loss", format="csv").decode()))
    assert [row["collective"] for row in rows if row["name"] == "communication"] == ["all-reduce", "all-gather"]


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("job", "none", "no session"),
        ("sessions", "gpus-1;none", "no session"),
        ("devices", "gpus-1", "a colon and a number"),
        ("devices", "gpus-1:0", "a colon and a number"),
        ("scaling", "linear", "strong"),
        ("warmup", "-1", "warmup"),
    ],
)
def test_a_bad_parameter_is_named(query, tmp_path, key, value, words):
    message = query.error("scaling", Job(steps=2).write(tmp_path, (1, 2)), **{key: value})
    assert key in message and words in message
