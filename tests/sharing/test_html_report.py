"""`report --html` and `compare --html`: what the file holds, what it leaves out, and its size."""

import random

import pytest
from support.fleet import Fleet, host_name
from support.hostile import MARK, hostile_trace
from support.nsight import training
from support.runs import noisy_steps, write_run
from support.samples import pytorch_gpu
from support.sharing.html_report import read_report, write_report
from support.trace import Trace
from support.xspace import Space

MS, US = 1_000_000, 1_000
SECRET = "hunter2-s3cret"


def spans_of(excerpt):
    """Each row of the timeline, as (start_ps, duration_ps, count, others_ps)."""
    for track in excerpt["tracks"]:
        for lane in [] if track["is_counter"] else track["lanes"]:
            start_ps = round(excerpt["start_ns"] * 1000)
            for at in range(0, len(lane), 6):
                start_ps += lane[at]
                yield start_ps, *lane[at + 3 : at + 6]


def test_each_answer_is_the_view_s_own(query, sample, tmp_path):
    path = sample("tpu-training")
    report = write_report(query, tmp_path / "r.html", path)
    for view in ("ops", "gaps", "communication", "roofline", "gains"):
        header, reply = report.answers(view)[0]
        live = query(view, path, **header["parameters"])
        numbers = [
            {key: value for key, value in row.items() if not isinstance(value, str)} for row in live.get("rows", [live])
        ]
        assert numbers and all(
            row.items() >= wanted.items() for row, wanted in zip(reply.get("rows", [reply]), numbers, strict=True)
        ), view
    assert report.reply("overview")["steps"] == query("overview", path)["steps"]
    assert "kernels" not in report.reply("report")["pages"]
    assert report.text == write_report(query, tmp_path / "again.html", path).text


def test_the_timeline_holds_every_event_of_the_median_step(query, tmp_path):
    trace, start = Trace(), 0
    for number, length in enumerate([30 * MS, 10 * MS, 12 * MS, 11 * MS, 9 * MS]):
        trace.step(number, start, length)
        trace.annotation("work", start + MS, length - 2 * MS)
        start += length
    path = trace.write(tmp_path / "h.pt.trace.json")
    excerpt = write_report(query, tmp_path / "r.html", path).reply("excerpt")
    assert excerpt["step"] == {"name": "ProfilerStep#3", "start_ns": 52 * MS, "duration_ns": 11 * MS}
    live = query("events", path, derived=1, start_ns=excerpt["start_ns"], end_ns=excerpt["end_ns"])["rows"]
    assert sorted(spans_of(excerpt)) == sorted(
        (row["start_ns"] * 1000, row["duration_ns"] * 1000, 1, 0) for row in live
    )


def test_the_report_is_named_after_the_given_folder_too(query, tmp_path):
    pytorch_gpu().write(tmp_path / "lr-sweep/plugins/profile/2027_01_01/h.pt.trace.json")
    report = write_report(query, tmp_path / "r.html", f"{tmp_path}/lr-sweep/")
    assert report.reply("report")["name"] == "lr-sweep · 2027_01_01"


def test_parameters_narrow_every_answer(query, sample, tmp_path):
    path = sample("jax-gpu-2host")
    report = write_report(query, tmp_path / "r.html", path, "host=worker-1")
    assert report.reply("kernels")["total_ns"] == query("kernels", path, host="worker-1")["total_ns"]
    assert {track["host"] for track in report.reply("timeline")["tracks"]} == {"worker-1"}
    assert report.reply("report")["parameters"] == {"host": "worker-1"}


def test_a_capture_that_does_not_compress_is_cut_and_keeps_its_totals(query, tmp_path):
    trace, dice, count = Trace(), random.Random(1), 1_000
    for number in range(count):
        trace.kernel(dice.randbytes(400).hex(), number * 10 * US, dice.randrange(1, 9 * US))
    path = trace.write(tmp_path / "h.pt.trace.json")
    report = write_report(query, tmp_path / "r.html", path)
    header, kernels = report.answers("kernels")[0]
    live = query("kernels", path)
    assert (kernels["total"], kernels["total_ns"]) == (count, live["total_ns"])
    assert header["cuts"] == [{"list": "rows", "kept": len(kernels["rows"]), "total": count}]
    assert not any(header["cuts"] for header, _ in report.answers("critical_path"))
    assert kernels["rows"][:50] == live["rows"][:50]


def test_a_huge_step_has_merged_events_and_loses_none(query, tmp_path):
    space, count = Space(), 210_000
    line = space.plane("/host:CPU").line("main").event("turn", 0, count * US)
    for at in range(count):
        line.event("task", at * US, 100 + at % 7)
    path = space.write(tmp_path / "h.xplane.pb")
    excerpt = write_report(query, tmp_path / "r.html", path, "step_marker=turn").reply("excerpt")
    rows, live = list(spans_of(excerpt)), query("events", path, step_marker="turn", derived=1, limit=0)
    assert excerpt["bucket_ns"] > 0 and not excerpt["is_part"] and excerpt["step"]["duration_ns"] == count * US
    assert len(rows) < live["total"] == sum(row[2] for row in rows)
    assert sum(row[1] + row[3] for row in rows) == live["total_ns"] * 1000


def test_a_timeline_too_crowded_for_a_screen_is_narrowed_to_a_part_that_is_whole(query, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    for number in range(150):
        line = host.line(f"worker/{number}")
        for at in range(1500):
            line.event("task", at * MS + number * US, 300 * US)
    path = space.write(tmp_path / "h.xplane.pb")
    excerpt = write_report(query, tmp_path / "r.html", path, "step_marker=none").reply("excerpt")
    assert (excerpt["is_part"], excerpt["bucket_ns"]) == (True, 0)
    live = query("events", path, start_ns=excerpt["start_ns"], end_ns=excerpt["end_ns"], limit=0)
    assert len(list(spans_of(excerpt))) == live["total"] > 50_000


def test_a_fleet_s_timeline_has_the_first_host_and_the_straggler(query, tmp_path):
    path = Fleet(hosts=10, devices=1, steps=5, layers=2, slow_input={7: 5 * MS}).write(tmp_path / "logs")
    report = write_report(query, tmp_path / "r.html", path)
    assert {track["host"] for track in report.reply("timeline")["tracks"]} == {host_name(0), host_name(7)}
    assert report.reply("hosts")["total"] == 10


def test_no_text_of_a_profile_is_in_the_markup(query, sample, tmp_path):
    trace = hostile_trace(0)
    trace.kernel("</script><!--<script>\u2028LONE", MS, MS)
    path = tmp_path / "h.pt.trace.json"
    path.write_bytes(trace.encode().replace(b"LONE", rb"\ud800"))
    report = write_report(query, tmp_path / "r.html", path)
    assert MARK in report.text and "</script><!--<script>\u2028\ufffd" in report.text
    assert report.markup == write_report(query, tmp_path / "plain.html", sample("many-threads")).markup
    assert "default-src 'none'" in report.markup and report.markup.count("</script") == 2


def test_paths_are_cut_down_to_file_names(query, tmp_path):
    names = {
        "/home/jo/job/train.py(12): step": "…/train.py(12): step",
        "load /cluster7/jo/.venv/lib/site-packages/torch/nn.py:3": "load …/torch/nn.py:3",
        "open '/Users/Jo Doe/data/shard' failed": "open '…/shard' failed",
        "C:\\Users\\jo\\model.py": "…\\model.py",
        "a\n/home/jo": "a\n…",
        "file:///home/jo/a.txt": "file://…/a.txt",
        "/job:worker/device:TPU:0": "/job:worker/device:TPU:0",
        "/encoder/layer.0/MatMul": "/encoder/layer.0/MatMul",
        "jit(f)/home/dense": "jit(f)/home/dense",
        "gs://bucket/data/a.json": "gs://bucket/data/a.json",
        "call(), backend_config=" + "TUxJUg" * 200: "call(), backend_config=…",
    }
    trace = Trace()
    for number, name in enumerate(names):
        trace.kernel(name, number * MS, (100 - number) * US)
    report = write_report(query, tmp_path / "r.html", trace.write(tmp_path / "h.pt.trace.json"))
    assert [row["name"] for row in report.reply("kernels")["rows"]] == list(names.values())
    assert "/jo/" not in report.text and "Jo Doe" not in report.text


def test_no_secret_path_or_source_text_gets_in(query, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDGELINE_TOKEN", SECRET)
    export = training()
    export.row("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=f"TOKEN={SECRET}")
    export.row("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value=f"TOKEN={SECRET}")
    source = tmp_path / "train.py"
    source.write_text(f"key = '{SECRET}'\n")
    trace = pytorch_gpu()
    trace.header |= {
        "command_line": f"train --token {SECRET}",
        "traceName": str(tmp_path / "t.json"),
        "cupti_version": 22,
    }
    trace.python(f"{source}(1): main", 0, 1000 * MS)
    for path in (export.write(tmp_path / "nsight/r.sqlite"), trace.write(tmp_path / "torch/h.pt.trace.json")):
        report = write_report(query, tmp_path / "r.html", path, "--source-root", tmp_path)
        assert report.reply("kernels")["rows"]
        assert SECRET not in report.text + report.markup and str(tmp_path.parent) not in report.text + report.markup
    properties = report.reply("overview")["environment"]["hosts"][0]["properties"]
    assert (properties["command_line"], properties["cupti_version"]) == ("(withheld)", "22")
    assert "…/train.py(1): main" in report.text


def test_a_comparison_keeps_its_output_and_its_exit_status(query, tmp_path):
    before = write_run(tmp_path / "before", noisy_steps(1), f"env.HF_TOKEN = {SECRET}\ndriver = 550\n")
    after = write_run(tmp_path / "after", noisy_steps(2, slower={"aten::mm": 100_000}), "driver = 560\n")
    arguments = ("compare", before, after, "--fail-above", "5%", "--format", "markdown")
    plain, done = query.run(*arguments), query.run(*arguments, "--html", tmp_path / "c.html")
    assert (done.returncode, done.stdout) == (1, plain.stdout)
    report = read_report(tmp_path / "c.html")
    reply = report.reply("compare")
    assert reply["gate"]["result"] == "failed"
    assert reply["step"] == query("compare", after, baseline=before)["step"]
    assert {row["key"]: row["baseline"] for row in reply["environment"]} == {"HF_TOKEN": "(withheld)", "driver": "550"}
    assert SECRET not in report.text + done.stdout.decode() and str(tmp_path) not in report.text


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("missing/r.html", 1, "there is no folder"),
        (".", 1, "is a folder"),
        ("h.pt.trace.json", 1, "is not an HTML file"),
        ("gs://bucket/r.html", 2, "a file on this machine"),
    ],
)
def test_a_bad_path_is_refused_and_nothing_is_written(query, tmp_path, monkeypatch, target, status, cause):
    monkeypatch.chdir(tmp_path)
    path = pytorch_gpu().write(tmp_path / "h.pt.trace.json")
    before = path.read_bytes()
    done = query.run("report", path, "--html", target)
    assert done.returncode == status and cause in done.stderr.decode()
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_a_failure_leaves_the_old_report(query, sample, tmp_path):
    (tmp_path / "r.html").write_text("old")
    done = query.run("report", sample("pytorch-gpu"), "host=nobody", "--html", tmp_path / "r.html")
    assert done.returncode != 0 and b"nobody" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    assert b"only for report and compare" in query.run("export", sample("pytorch-gpu"), "--html", "r.html").stderr


def test_the_server_gives_a_report_only_for_its_token_and_leaves_the_token_out(serve, sample, tmp_path):
    server = serve(sample("pytorch-gpu"), flags=["--token", SECRET])
    path = "/api/v1/report.html?session=pytorch-gpu"
    assert server.request(path, {"Authorization": "Bearer wrong"}).status == 401
    assert server.request(f"{path}&token={SECRET}&nonsense=1").status == 400
    reply = server.request(f"{path}&token={SECRET}")
    assert reply.headers["Content-Disposition"].startswith("attachment")
    (tmp_path / "r.html").write_bytes(reply.body)
    report = read_report(tmp_path / "r.html")
    assert report.reply("kernels")["rows"] and SECRET not in report.text + report.markup
