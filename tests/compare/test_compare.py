"""The views `run`, `compare` and `runs`, and the command `compare`."""

import csv
import gzip
import io
import json
import random

import pytest
from support import ROOT, Space, Trace, power
from support.operators import Operators, Tensor, inputs
from support.runs import noisy_steps, space_of, steady_steps, trace_of, write_run

MS = 1_000_000


def write_tpu(folder, steps, **options):
    space_of(steps, **options).write(folder / "host.xplane.pb")
    return folder


def printed(query, *arguments, status=0):
    done = query.run("compare", *arguments)
    assert done.returncode == status, done.stderr
    return done.stdout.decode()


def as_json(query, *arguments):
    return json.loads(printed(query, *arguments, "--format", "json"))


# One run


def test_warm_up_and_outliers_are_left_out_and_kept_in_sight(query, tmp_path):
    lengths = [50 * MS] * 10 + [MS] * 12 + [9 * MS] + [MS] * 27
    reply = query("run", write_run(tmp_path, steady_steps(lengths)))
    steps, (repeat,) = reply["run"]["steps"], reply["run"]["repeats"]
    assert [row["status"] for row in reply["rows"]] == ["warmup"] * 10 + ["kept"] * 12 + ["outlier"] + ["kept"] * 27
    assert [(row["name"], row["duration_ns"]) for row in steps["outliers"]] == [("ProfilerStep#22", 9 * MS)]
    assert (steps["wall"]["mean_ns"], steps["wall"]["stddev_ns"], steps["mean_with_outliers_ns"]) == (MS, 0, 1.2 * MS)
    assert (steps["quotable"], reply["run"]["busy_share"]) == (True, 0.5)
    assert (repeat["rated_start_ns"], repeat["rated_end_ns"]) == (521 * MS, 548 * MS)


@pytest.mark.parametrize(("count", "warmup", "dropped"), [(1, "", 0), (12, "", 3), (12, 0, 0), (12, 99, 11)])
def test_a_short_run_loses_fewer_steps_and_says_so(query, tmp_path, count, warmup, dropped):
    run = query("run", write_run(tmp_path, steady_steps([MS] * count)), warmup=warmup)["run"]
    assert (run["steps"]["warmup_count"], run["steps"]["more_steps"]) == (dropped, 30 - count + dropped)
    assert ("warm-up instead of" in run["remarks"]) == (dropped > 0)
    assert (run["step_low_ns"] is None) == (count - dropped == 1)


def test_the_stub_of_a_last_step_is_left_out(query, tmp_path):
    reply = query("run", write_run(tmp_path, steady_steps([MS, MS, MS, 2000])), warmup=0)
    assert ([row["status"] for row in reply["rows"]], reply["run"]["step_ns"]) == (["kept"] * 3 + ["cut"], MS)


def test_frequent_stalls_do_not_hide_a_last_step_that_is_cut(query, tmp_path):
    lengths = [10, 11, 50, 12, 56, 11, 60, 3]
    reply = query("run", write_run(tmp_path, steady_steps([length * MS for length in lengths])), warmup=0)
    assert reply["rows"][-1]["status"] == "cut"


def test_the_interval_of_drifting_steps_spans_the_drift(query, tmp_path):
    run = query("run", write_run(tmp_path, steady_steps(range(MS, MS + 80_000, 2000))))["run"]
    assert run["step_low_ns"] < run["steps"]["wall"]["min_ns"] and run["steps"]["drifts"]
    assert run["quotable"] == "no" and "drift" in run["remarks"]


def test_without_steps_the_whole_run_is_one_and_without_work_there_is_none(query, tmp_path):
    busy, empty = Trace(), Trace()
    busy.kernel("a", 0, MS)
    busy.kernel("b", 3 * MS, MS)
    empty.span("nothing", 0, MS)
    busy, empty = busy.write(tmp_path / "busy.json"), empty.write(tmp_path / "empty.json")
    run = query("run", busy)["run"]
    assert (run["step_source"], run["step_ns"], run["device_ns"]) == ("none", 4 * MS, 2 * MS)
    assert "baseline holds neither" in query("compare", busy, baseline=empty)["unavailable"]
    assert "cannot be compared" in printed(query, empty, busy, "--fail-above", "5%", status=1)


# Two runs


def test_the_gate_over_200_seeded_pairs(serve, tmp_path):
    for seed in range(200):
        for name, slower in (("a", None), ("b", None), ("slow", {"aten::softmax": 100_000})):
            write_tpu(tmp_path / f"{name}{seed}", noisy_steps((name, seed), slower=slower))
    server = serve(tmp_path)

    def replies(name):
        pairs = ({"session": f"{name}{seed}", "baseline": f"a{seed}"} for seed in range(200))
        return [server.get("compare", fail_above="5%", limit=1, **pair) for pair in pairs]

    equal, slow = replies("b"), replies("slow")
    assert sum(reply["gate"]["stops_build"] for reply in equal) == 0
    assert 1 <= sum(reply["verdict"] != "same" for reply in equal) <= 20  # one in twenty is due
    missed = [reply for reply in slow if not reply["gate"]["stops_build"]]
    assert len(missed) <= 2 and {reply["gate"]["result"] for reply in missed} <= {"undecided"}
    assert {(reply["rows"][0]["name"], reply["rows"][0]["status"]) for reply in slow} == {("aten::softmax", "rose")}


def test_ops_are_matched_by_scope_kind_and_shape(query, tmp_path):
    before = {"fusion.1 attn f32[8]": 100, "fusion.2 mlp f32[8]": 200, "fusion.3 mlp f32[16]": 300}
    before |= {"fusion.4 norm f32[8]": 50, "fusion.5 old f32[8]": 7, "idle": 10}
    after = {"fusion.2 attn f32[8]": 100, "fusion.9 mlp f32[8]": 150, "fusion.1 mlp f32[16]": 700}
    after |= {"fusion.3 norm f32[32]": 80, "fusion.4 new f32[8]": 9, "idle": 30}
    paths = write_tpu(tmp_path / "a", [before] * 8), write_tpu(tmp_path / "b", [after] * 20, devices=2)
    reply = query("compare", paths[1], baseline=paths[0])
    keys = ("status", "scope", "baseline_name", "name", "baseline_shape", "shape", "change_ns")
    assert [tuple(row[key] for key in keys) for row in reply["rows"]] == [
        ("rose", "mlp", "fusion.3", "fusion.1", "f32[16]", "f32[16]", 400),
        ("fell", "mlp", "fusion.2", "fusion.9", "f32[8]", "f32[8]", -50),
        ("rose", "norm", "fusion.4", "fusion.3", "f32[8]", "f32[32]", 30),
        ("came", "new", None, "fusion.4", None, "f32[8]", 9),
        ("went", "old", "fusion.5", "fusion.5", "f32[8]", None, -7),
        ("same", "attn", "fusion.1", "fusion.2", "f32[8]", "f32[8]", 0),
    ]
    assert [(row["name"], row["change_ns"]) for row in reply["largest"]["scope"][:2]] == [("mlp", 350), ("norm", 30)]
    changes = {name: part["change_ns"] for name, part in reply["parts"].items()}
    assert changes == pytest.approx(dict.fromkeys(changes, 0) | {"compute": 382, "idle": 20})
    assert reply["step"]["change_ns"] == 402
    assert reply["environment"] == [{"key": "devices", "baseline": "1", "value": "2"}]


def test_kernels_modules_memory_and_versions_of_pytorch(query, tmp_path):
    for name, number, time, peak in (("a", 0, 1000, 4096), ("b", 7, 3000, 1024)):
        trace = Trace(cuda_runtime_version=12000 + number, trace_id=name)
        for step in range(4):
            at = step * MS
            trace.step(step, at, MS)
            trace.python(f"nn.Module: Linear_{number}", at + 10, 500)
            trace.operator("aten::add", at + 20, 400, {"Input Dims": [[4, 8], []], "Input type": ["float", "Scalar"]})
            trace.launch(f"triton_poi_fused_add_{number}", at_ns=at + 30, start_ns=at + 1000, duration_ns=time)
            trace.launch("ncclDevKernel_AllReduce", at_ns=at + 600, start_ns=at + 9000, duration_ns=2 * time)
        trace.memory(5, peak, peak)
        trace.write(tmp_path / name / "host.json")
    reply = query("compare", tmp_path / "b", baseline=tmp_path / "a", group="kernel")
    assert [(row["kind"], row["change_ns"], row["count"]) for row in reply["rows"]] == [
        ("ncclDevKernel_AllReduce", 4000, 1),
        ("triton_poi_fused_add", 2000, 1),
    ]
    add = reply["largest"]["op"][1]
    assert (add["status"], add["scope"], add["kind"], add["shape"]) == ("rose", "Linear", "aten::add", "f32 [4,8]")
    assert (reply["verdict"], reply["parts"]["communication"]["change_ns"]) == ("same", 4000)
    assert "device's time in a step did change: +200%" in reply["summary"]
    assert reply["memory"] == {
        "source": "measured",
        "baseline_bytes": 4096,
        "peak_bytes": 1024,
        "change_bytes": -3072,
        "change_low_bytes": -3072,
        "change_high_bytes": -3072,
        "baseline_is_lower_bound": False,
        "peak_is_lower_bound": False,
    }
    assert reply["environment"] == [{"key": "cuda_runtime_version", "baseline": "12000", "value": "12007"}]


@pytest.mark.parametrize(
    ("bounded", "changes"), [("ab", [None, None, None]), ("a", [None, None, 3072]), ("b", [None, 3072, None])]
)
def test_lower_bounds_of_memory_are_not_subtracted(query, tmp_path, bounded, changes):
    for name, peak in (("a", 1024), ("b", 4096)):
        trace = Trace()
        trace.step(0, 0, MS)
        if name in bounded:
            trace.operator("aten::mm", 10, 1000)
        else:
            trace.kernel("gemm", 10, 1000)
        trace.memory(5, peak, peak, device=-1 if name in bounded else 0)
        trace.write(tmp_path / name / "host.json")
    memory = query("compare", tmp_path / "b", baseline=tmp_path / "a")["memory"]
    assert [memory[key] for key in ("change_bytes", "change_low_bytes", "change_high_bytes")] == changes


def test_of_many_unchanged_ops_none_rises_by_chance(query, tmp_path):
    dice = random.Random(0)
    for side in "ab":
        times = {f"op{number}x": 1000 + 200 * (side == "b" and number == 7) for number in range(200)}
        steps = [{name: round(dice.gauss(time, 30)) for name, time in times.items()} | {"idle": 9} for _ in range(30)]
        write_tpu(tmp_path / side, steps)
    rows = query("compare", tmp_path / "b", baseline=tmp_path / "a", limit=200)["rows"]
    assert [(row["name"], row["status"]) for row in rows if row["status"] != "same"] == [("op7x", "rose")]


def test_rows_overlap_and_idle_time_add_up_to_the_change(query, tmp_path):
    trace = trace_of(steady_steps([2 * MS] * 8))
    for step in range(8):
        trace.kernel("beside", 1000 + 2 * MS * step + MS, MS // 4, stream=8)
    paths = write_run(tmp_path / "a", steady_steps([MS] * 8)), trace.write(tmp_path / "b/host.json")
    reply = as_json(query, *paths)
    assert list(reply["account"].values()) == [0.75 * MS, -0.25 * MS, 0.5 * MS] and reply["step"]["change_ns"] == MS
    assert "all rows make +750 µs, their overlap -250 µs, and time without work +500 µs" in printed(query, *paths)


def test_an_op_that_stalls_on_a_schedule_counts_at_its_rate(query, tmp_path):
    for side, first in (("a", 5), ("b", 15)):
        write_run(tmp_path / side, steady_steps([11 * MS if at % 20 == first else MS for at in range(60)]))
    (row,) = as_json(query, tmp_path / "a", tmp_path / "b")["rows"]
    assert (row["baseline_ns"], row["time_ns"], row["count"]) == pytest.approx((0.75 * MS, 0.75 * MS, 1))


def test_a_change_that_work_without_an_op_could_explain_is_unknown(query, tmp_path):
    for side, unseen, softmax in (("a", 0, MS), ("b", 1, 3 * MS)):
        trace = Trace()
        for layer in range(3):
            if layer < unseen:
                trace.kernel("gemm", layer * MS + 1000, MS)
            else:
                trace.operator("aten::mm", 100 * layer + 2000, 50)
                trace.launch("gemm", at_ns=100 * layer + 2010, start_ns=layer * MS + 3000, duration_ns=MS)
        trace.operator("aten::softmax", 2500, 50)
        trace.launch("softmax", at_ns=2510, start_ns=4 * MS, duration_ns=softmax)
        trace.write(tmp_path / side / "host.json")
    largest = as_json(query, tmp_path / "a", tmp_path / "b")["largest"]
    statuses = {row["name"]: row["status"] for row in largest["op"] + largest["kernel"]}
    assert [statuses[name] for name in ("aten::mm", "aten::softmax", "gemm")] == ["unknown", "rose", "same"]


def test_a_rate_of_only_some_ops_is_marked_as_a_bound(query, tmp_path):
    trace = Operators().call(("aten::mm", inputs(Tensor([512, 512]), Tensor([512, 512]))), duration_ns=MS)
    paths = [trace.write(tmp_path / "a/host.json")]
    trace.kernel("hand_written", 5 * MS, MS)
    paths.append(trace.write(tmp_path / "b/host.json"))
    reply = as_json(query, *paths)
    assert ["flops_per_s" in reply[side]["at_least"] for side in ("baseline", "run")] == [False, True]
    assert next(line for line in printed(query, *paths).splitlines() if "FLOP rate of" in line).count("at least") == 1


def test_the_environment_is_that_of_every_host(query, tmp_path):
    for side, host, version in (("a", 0, 1), ("a", 1, 1), ("b", 0, 1), ("b", 1, 2)):
        trace_of(steady_steps([MS]), cuda_driver_version=version).write(tmp_path / side / f"worker{host}.json")
    reply = as_json(query, tmp_path / "a", tmp_path / "b")
    assert reply["environment"] == [{"key": "cuda_driver_version", "baseline": "1", "value": "1 | 2"}]


def test_a_compiled_operator_matches_the_one_in_its_module(query, tmp_path):
    for name, out in (("eager", []), ("compiled", [[4, 2]])):
        trace, sizes = Trace(), [[4, 8], [8, 2], *out]
        trace.step(0, 0, MS)
        if out:
            trace.annotation("## Call CompiledFxGraph f7bzz46u ##", 10, 500)
        else:
            trace.python("nn.Module: Linear_0", 10, 500)
        trace.operator("aten::mm", 20, 400, {"Input Dims": sizes, "Input type": ["float"] * len(sizes)})
        trace.launch("gemm", at_ns=30, start_ns=1000, duration_ns=3000 if out else 5000)
        trace.write(tmp_path / name / "host.json")
    (row,) = query("compare", tmp_path / "compiled", baseline=tmp_path / "eager")["rows"]
    assert (row["status"], row["scope"], row["shape"], row["change_ns"]) == (
        "fell",
        "Linear",
        "f32 [4,8], [8,2]",
        -2000,
    )


def test_a_slower_loader_shows_as_input(query, tmp_path):
    for name, loading in (("a", MS), ("b", 4 * MS)):
        trace = Trace()
        for step in range(4):
            at = step * (loading + MS)
            trace.step(step, at, loading + MS)
            trace.annotation("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", at, loading)
            trace.launch("gemm", at_ns=at + loading, start_ns=at + loading + 1000, duration_ns=MS - 1000)
        trace.write(tmp_path / name / "host.json")
    parts = as_json(query, tmp_path / "a", tmp_path / "b")["parts"]
    assert {name: part["change_ns"] for name, part in parts.items() if part["change_ns"]} == {"input": 3 * MS}
    assert ["Input", "1", "ms", "4", "ms"] in [
        line.split()[:5] for line in printed(query, tmp_path / "a", tmp_path / "b").splitlines()
    ]


@pytest.mark.parametrize("group", ["op", "kernel"])
def test_work_counts_in_the_step_that_launched_it_however_far_the_host_is_ahead(query, tmp_path, group):
    for name, backlog in (("level", 0), ("ahead", 3)):
        trace = Trace()
        trace.step(0, 0, 10 * MS)
        for slot in range(backlog):
            trace.kernel("layer", slot * MS, MS)
        for layer in range(9):
            trace.operator("aten::mm", 1000 * layer + 100, 500)
            trace.launch("layer", at_ns=1000 * layer + 200, start_ns=(backlog + layer) * MS + MS // 2, duration_ns=MS)
        trace.write(tmp_path / name / "host.json")
    reply = query("compare", tmp_path / "ahead", baseline=tmp_path / "level", group=group)
    assert [(row["time_ns"], row["change_ns"], row["count"]) for row in reply["rows"]] == [(9 * MS, 0, 9)]


def test_a_kernel_is_shared_between_the_steps_that_it_spans(query, tmp_path):
    trace = trace_of(steady_steps([MS] * 4))
    trace.kernel("persistent", 1000, 5 * MS // 2, stream=8)
    path = trace.write(tmp_path / "host.json")
    rows = query("compare", path, baseline=path, group="kernel")["rows"]
    assert {row["name"]: row["time_ns"] for row in rows} == pytest.approx({"mm_kernel": MS / 2, "persistent": MS / 2})


def test_two_ranges_of_one_session_over_http(serve, tmp_path):
    server = serve(write_run(tmp_path / "run", steady_steps([MS] * 8 + [2 * MS] * 8)))
    reply = server.get("compare", baseline=server.session, baseline_end_ns=8 * MS, start_ns=8 * MS)
    assert (reply["step"]["change_share"], reply["rows"][0]["change_ns"]) == (1, MS / 2)
    other = write_run(tmp_path / "other", steady_steps([MS]))
    assert server.fetch("compare", baseline=other).status == 404  # a client names no path
    assert server.fetch("compare").status == 400
    assert server.fetch("run", repeats=server.session).status == 400


def write_ranks(folder, lengths, name="w{}"):
    """A rank for each length, with ten steps of that length and then ten of twice that."""
    for rank, length in enumerate(lengths):
        trace = trace_of(steady_steps([length] * 10 + [2 * length] * 10), distributedInfo={"rank": rank})
        trace.write(folder / f"{name.format(len(lengths) - rank)}.json")


def test_a_selection_narrows_the_baseline_and_the_repeats_too(serve, tmp_path):
    write_ranks(tmp_path / "a", [MS, 3 * MS], "old{}")
    write_ranks(tmp_path / "a2", [MS, 3 * MS], "older{}")
    write_ranks(tmp_path / "b", [MS, 6 * MS])
    write_ranks(tmp_path / "small", [MS])
    server = serve(tmp_path)
    timeline = server.get("timeline", session="b")
    (host,) = (each["id"] for each in timeline["hosts"] if each["name"] == "w1")
    stream = next(each["id"] for each in timeline["tracks"] if each["id"].startswith(host) and "Stream" in each["name"])

    def times(**selection):
        reply = server.get("compare", session="b", baseline="a", baseline_repeats="a2", warmup=0, **selection)
        return [each["mean_ns"] / MS for side in ("baseline", "run") for each in reply[side]["repeats"]]

    assert times(host="w1") == times(hosts=host) == times(tracks=stream) == [4.5, 4.5, 9]
    assert times(host="w1", end_ns=30 * MS) == [3, 3, 6]
    assert times(host="w1", step="ProfilerStep#12") == times(host="w1", step=f"{host}-s12") == [6, 6, 12]
    assert times(host="w1", end_ns=30 * MS, baseline_start_ns=30 * MS) == [6, 6, 6]
    assert times(host="w1", baseline_host="old2") == [1.5, 1.5, 9]
    assert times(host="w1", same_selection=0)[:2] == times()[:2]
    refusal = server.fetch("compare", session="b", baseline="small", host="w1")
    assert refusal.status == 400 and "small has no host like w1" in refusal.json()["error"]["message"]


def test_a_chip_belongs_to_its_own_run(query, tmp_path):
    paths = [write_tpu(tmp_path / name, steady_steps([MS] * 4)) for name in "ab"]

    def shares(**ceilings):
        reply = query("compare", paths[1], baseline=paths[0], **ceilings)
        return [reply[side]["flops_share"] for side in ("baseline", "run")]

    recognised, _ = shares()
    assert shares(peak="bf16:10T") == [recognised, pytest.approx(0.1)]
    assert shares(baseline_peak="bf16:10T") == [pytest.approx(0.1), recognised]


@pytest.mark.parametrize(
    "shared", [{"repeats": "a"}, {"baseline_repeats": "b"}, {"repeats": "c", "baseline_repeats": "c"}], ids=str
)
def test_a_repeat_cannot_be_on_both_sides(query, tmp_path, shared):
    for name in "abc":
        write_run(tmp_path / name, steady_steps([MS]))
    assert "cannot be part of both" in query.error("compare", tmp_path, session="b", baseline="a", **shared)


def test_a_version_is_never_answered_from_later_files(serve, tmp_path):
    server = serve(write_run(tmp_path, steady_steps([MS])))
    version = server.get("timeline")["version"]
    write_run(tmp_path, steady_steps([2 * MS] * 2))
    reply = server.fetch("run", version=version)
    assert reply.status == 409 or reply.json()["run"]["step_ns"] == MS
    assert server.get("run")["run"]["step_ns"] == 2 * MS


# The command


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    before = write_run(folder / "before", noisy_steps(1))
    return before, write_run(folder / "after", noisy_steps(2, slower={"aten::mm": 100_000}))


@pytest.mark.parametrize(
    ("limit", "result", "status"),
    [("5%", "failed", 1), ("10%", "undecided", 1), ("12%", "undecided", 0), ("20", "passed", 0)],
)
def test_the_exit_status_follows_the_gate(query, pair, limit, result, status):
    done = query.run("compare", *pair, "--fail-above", limit, "--format=json")
    assert (json.loads(done.stdout)["gate"]["result"], done.returncode) == (result, status)
    assert (result in done.stderr.decode()) == (result != "passed")


def test_every_run_is_gated_against_the_first(query, pair):
    before, after = pair
    printed(query, after, before, before, "--fail-above", "5%")
    assert "gate failed" in printed(query, before, before, after, "--fail-above", "5%", status=1)


def test_formats(query, pair):
    text, reply = printed(query, *pair), as_json(query, *pair)
    assert text.startswith("after against before\n") and "It is slower." in text
    assert next(line for line in text.splitlines() if "aten::" in line).split()[0::7] == ["rose", "aten::mm"]
    runs = list(csv.DictReader(io.StringIO(printed(query, *pair, "--format", "csv"))))
    assert [row["name"] for row in runs] == ["before", "after"]
    assert (runs[0]["change_share"], float(runs[1]["change_share"])) == ("", reply["step"]["change_share"])
    ops = list(csv.DictReader(io.StringIO(printed(query, *pair, "format=csv", "group=op"))))
    assert float(ops[0]["change_ns"]) == reply["rows"][0]["change_ns"]


def test_names_stay_text(query, pair):
    label = "2.label=a|b\x1b[2J<i>"
    assert "a|b [2J<i> against" in printed(query, *pair, label)
    markdown = printed(query, *pair, label, "--format", "markdown")
    assert r"a\|b \[2J\<i\> against" in markdown
    for block in markdown.split("\n\n"):
        assert len({line.replace(r"\|", "").count("|") for line in block.splitlines()}) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--fail-above", "0.05"], "percentage"),
        (["--format", "xml"], "markdown"),
        (["--warmup", "-1"], "whole number"),
        (["tokens=5"], "tokens_per_step"),
        (["3.label=x"], "from 1 to 2"),
        (["price_per_hour=$3"], "without a unit"),
        (["warmup=1", "--warmup", "2"], "twice"),
    ],
)
def test_wrong_usage(query, pair, words, cause):
    done = query.run("compare", *pair, *words)
    assert (done.returncode, done.stdout) == (2, b"") and cause in done.stderr.decode()


def test_captures_under_one_path_are_repeats(query, tmp_path):
    for side, lengths in (("a", (MS, 1.2 * MS)), ("b", (1.2 * MS, 1.4 * MS))):
        for machine, length in enumerate(lengths):
            write_run(tmp_path / side / f"machine{machine}", steady_steps([int(length)] * 8))
    reply = as_json(query, tmp_path / "a", tmp_path / "b", "--fail-above", "20%")
    assert (reply["run"]["repeat_count"], reply["run"]["step_ns"]) == (2, pytest.approx(1.3 * MS))
    assert (reply["gate"]["result"], reply["rows"][0]["status"]) == ("undecided", "same")
    assert (reply["rows"][0]["change_ns"], reply["rows"][0]["count"]) == pytest.approx((0.1 * MS, 1))


def test_workloads_are_gated_each_against_its_own(query, tmp_path):
    for side, workload, length in (("a", "x", MS), ("a", "y", 9 * MS), ("b", "x", MS), ("b", "y", 8 * MS)):
        write_run(tmp_path / side / workload, steady_steps([length] * 4), f"workload = {workload}")
    rows = as_json(query, tmp_path / "a", tmp_path / "b", "--fail-above", "5%")["rows"]
    assert [(row["baseline"], row["gate"]) for row in rows[2:]] == [("a: x", "passed"), ("a: y", "passed")]
    (tmp_path / "b/y/ridgeline.ini").write_text("workload = z")
    assert b"no baseline" in query.run("compare", tmp_path / "a", tmp_path / "b", "--fail-above", "5%").stderr


# Many runs


def test_settings_come_from_files_and_parameters(query, tmp_path):
    text = (
        '\ufeff# a study\r\n[run]\r\nworkload = "dense #1"\r\ntokens_per_step: 1e3 # all\r\nwatts = 500\r\nenv.nccl = 2'
    )
    write_run(tmp_path / "run", steady_steps([2 * MS] * 4), text)
    (tmp_path / "ridgeline.ini").write_text("workload = far\nprice_per_hour = 36\ntarget_steps = 7")
    (row,) = query("runs", tmp_path, target_steps=1_000_000, driver="550")["rows"]
    expected = {"tokens_per_s": 5e5, "tokens_per_joule": 1000, "tokens_per_dollar": 5e7, "joules_per_step": 1}
    expected |= {"target_ns": 2e12, "target_dollars": 20, "dollars_per_step": 2e-5}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert (row["workload"], row["driver"]) == ("dense #1", "550")
    assert [row[key] for key in ("samples_per_s", "instance_type", "first_token_ns", "peak_bytes")] == [None] * 4
    assert query("run", tmp_path)["run"]["environment"]["nccl"] == "2"


def test_a_power_log_gives_the_watts_of_the_kept_steps(query, tmp_path):
    power.training().write(tmp_path / "host.pt.trace.json")
    (tmp_path / "gpu.csv").write_text(power.nvidia(power.readings()))
    run = query("run", tmp_path, tokens_per_step=1000)["run"]
    (repeat,) = run["repeats"]
    watts = query("power", tmp_path, start_ns=repeat["rated_start_ns"], end_ns=repeat["rated_end_ns"])["run"]["mean_w"]
    assert (run["watts"], run["joules_per_step"], run["tokens_per_joule"]) == pytest.approx(
        (watts, watts, 1000 / watts)
    )
    assert query("run", tmp_path, watts=9)["run"]["watts"] == 9


def test_a_bad_file_of_settings_fails_its_own_run(query, tmp_path):
    write_run(tmp_path / "good", steady_steps([MS]))
    write_run(tmp_path / "bad", steady_steps([MS]), "label = x\ntokens_per_step = 1,024")
    reply = query("runs", tmp_path)
    assert [row["name"] for row in reply["rows"]] == ["good"]
    assert "ridgeline.ini, line 2: tokens_per_step must be a number" in reply["failures"][0]["message"]
    printed(query, tmp_path / "good", tmp_path / "bad", status=1)


def test_a_server_reads_no_settings_above_its_path(serve, query, tmp_path):
    folder = write_run(tmp_path / "plugins/profile/now", steady_steps([MS]))
    (tmp_path / "ridgeline.ini").write_text("workload = above")
    assert query("runs", folder)["rows"][0]["workload"] == "above"
    assert serve(folder).get("run")["run"]["workload"] is None


def test_only_runs_of_one_stated_workload_are_pooled(query, tmp_path):
    for name, settings in (
        ("a", "workload=x"),
        ("b", "workload=x"),
        ("c", "workload=x\nhardware=h"),
        ("d", ""),
        ("e", ""),
    ):
        write_run(tmp_path / name, steady_steps([MS] * 4), settings)
    rows = query("runs", tmp_path)["rows"]
    assert [(row["name"], row["baseline"]) for row in rows] == [
        ("a and 1 more", None),
        ("c", "a and 1 more"),
        ("d", None),
        ("e", None),
    ]
    assert [row["name"] for row in query("runs", tmp_path, pool=0, sessions="b;a")["rows"]] == ["b", "a"]


def test_rates_leave_out_the_warm_up_and_sparsecores_are_apart(query, tmp_path):
    space = space_of([{"f": MS, "idle": 99 * MS}] + [{"f": MS, "idle": MS // 4}] * 4)
    sparse = space.plane("/device:TPU:0 SparseCore 0", plane_id=9).line("Sparse Core Ops")
    sparse.event("gather", 1000 + 101 * MS, MS)
    (row,) = query("runs", space.write(tmp_path / "host.xplane.pb"), peak="bf16:8T")["rows"]
    rates = [row[key] for key in ("flops_per_s", "flops_share", "hbm_bytes_per_s", "sparsecore_share", "busy_share")]
    assert rates == pytest.approx([8e11, 0.1, 8e8, 0.2, 0.8])
    assert (row["hardware"], row["device_count"], row["bound"]) == ("TPU v6e", 1, "compute")


def test_prefill_and_decode_by_program_names(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    programs, ops, at = plane.line("XLA Modules"), plane.line("XLA Ops"), 0
    for name, time in ([("jit_ingest(1)", 30 * MS), ("jit_decoder(3)", MS)] + [("jit_decode_one(2)", 4 * MS)] * 3) * 3:
        programs.event(name, at, time)
        ops.event("fusion", at, time)
        at += time + MS
    path = space.write(tmp_path / "host.xplane.pb")
    run = query("run", path, prefill="nothing, INGEST", prefill_tokens=3000, decode_tokens=8)["run"]
    keys = ("first_token_ns", "prefill_tokens_per_s", "decode_ns", "sequence_tokens_per_s", "tokens_per_s")
    assert [run[key] for key in keys] == pytest.approx([30 * MS, 1e5, 5 * MS, 200, 1600])
    assert run["decode"]["total"] == 6
    assert 'the word "absent"' in query("run", path, prefill="absent")["run"]["remarks"]


def test_the_device_s_annotation_wins_over_the_host_s(query, tmp_path):
    trace = trace_of(steady_steps([10 * MS]))
    trace.annotation("Prefill", 2000, MS)
    assert query("run", trace.write(tmp_path / "host.json"))["run"]["first_token_ns"] == MS
    trace.span("Prefill", 5 * MS, 4 * MS, cat="gpu_user_annotation", pid=0, tid=7)
    assert query("run", trace.write(tmp_path / "host.json"))["run"]["first_token_ns"] == 4 * MS


def test_the_example_matrix(query):
    rows = query("runs", ROOT / "examples/matrix")["rows"]
    assert len({(row["workload"], row["hardware"]) for row in rows}) == len(rows) == 6
    assert all(row["tokens_per_dollar"] or row["samples_per_dollar"] for row in rows)
    assert [row["workload"] for row in rows if row["first_token_ns"] and row["decode_tokens_per_s"]] == [
        "inference"
    ] * 2
    matrix = printed(query, ROOT / "examples/matrix").split("\n\n")[0].splitlines()
    assert [line.count("±") for line in matrix] == [0, 0, 2, 2, 2]


# Real captures


def test_a_wider_transformer(query, corpus):
    reply = query("compare", corpus / "jax-cpu-transformer-wider", baseline=corpus / "jax-cpu-transformer", limit=1000)
    assert reply["verdict"] == "slower" and reply["parts"]["compute"]["change_low_ns"] > 0
    assert all("dot" in row["kind"] and row["shape"] != row["baseline_shape"] for row in reply["rows"][:3])
    assert sum(abs(row["change_ns"]) for row in reply["rows"] if row["status"] in ("came", "went")) < 0.2 * MS
    assert reply["memory"]["source"] == "planned" and reply["memory"]["change_bytes"] > 0


def test_a_device_narrows_both_transformers(query, corpus):
    paths = corpus / "jax-cpu-transformer", corpus / "jax-cpu-transformer-wider"
    device = query("overview", paths[1])["devices"][0]["name"]
    reply = query("compare", paths[1], baseline=paths[0], device=device)
    for side, path in zip(("baseline", "run"), paths, strict=True):
        assert reply[side]["flops_per_s"] == query("run", path, device=device)["run"]["flops_per_s"]
    assert reply["run"]["flops_per_s"] / reply["baseline"]["flops_per_s"] == pytest.approx(1.35, abs=0.03)


def launched_in_step_ns(folder):
    events = json.loads(gzip.decompress(next(folder.iterdir()).read_bytes()))["traceEvents"]
    step = next(e for e in events if e.get("cat") == "user_annotation" and e["name"].startswith("ProfilerStep"))
    calls = [e for e in events if e.get("cat") in ("cuda_runtime", "cuda_driver")]
    launches = {e["args"]["correlation"] for e in calls if 0 <= e["ts"] - step["ts"] < step["dur"]}
    work = [e for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    return round(1000 * sum(e["dur"] for e in work if e["args"]["correlation"] in launches))


def test_one_step_on_two_kinds_of_gpu(query, corpus):
    paths = corpus / "kineto-h100-qwen-memory", corpus / "kineto-rocm-mi300-qwen-memory"
    reply = as_json(query, *paths, "--fail-above", "0%", "limit=1000")
    assert (reply["verdict"], reply["gate"]["result"], reply["step"]["change_low_ns"]) == ("unknown", "undecided", None)
    for key, path in zip(("baseline_ns", "time_ns"), paths, strict=True):
        early = sum(
            row[key] for row in reply["largest"]["category"] if row["name"] == "launched before recording began"
        )
        assert sum(row[key] for row in reply["rows"]) - early == launched_in_step_ns(path)
    assert sum(row["change_ns"] for row in reply["rows"]) == pytest.approx(reply["device"]["change_ns"])
    operators = [row for row in reply["rows"] if row["kind"].startswith("aten::")]
    assert not [row for row in operators[:20] if row["status"] in ("came", "went")]


def test_eager_and_compiled_operators_match(query, corpus):
    cases = corpus.parent / "cases"
    rows = query("compare", cases / "torch-compiled", baseline=cases / "torch-eager", limit=1000)["rows"]
    counts = {
        kind: [(row["baseline_count"], row["count"]) for row in rows if row["kind"] == kind]
        for kind in ("aten::addmm", "aten::mm")
    }
    assert counts["aten::addmm"] == [(2, 2)] * 4
    assert sorted(counts["aten::mm"]) == [(2, 2)] * 6 + [(4, 4)]
