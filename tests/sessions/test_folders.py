"""Folders and files as tools leave them: front ends, lost and cut files, slices, and runs side by side."""

import gzip
import json
import random

import pytest
import zstandard
from support import Space, Trace

MS = 1_000_000
NOW_NS = 1_760_000_000 * 10**9
GPU = {"id": 0, "name": "NVIDIA A100-SXM4-80GB"}


def worker(rank=0, size=1, *, late=False, base_ns=NOW_NS):
    """Ten steps of 10 ms. In a job, the GPU computes for 3 ms, or 8 ms if it is late, and then all-reduces."""
    ranked = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": size}}
    trace = Trace(deviceProperties=[GPU], baseTimeNanoseconds=base_ns, **ranked)
    work_ns = 9 * MS if size == 1 else 8 * MS if late else 3 * MS
    for step in range(10):
        at_ns = step * 10 * MS
        trace.step(step, at_ns, 10 * MS)
        trace.operator("aten::mm", at_ns, 1000)
        trace.launch("gemm", at_ns=at_ns + 10, start_ns=at_ns + 100, duration_ns=work_ns)
        if size > 1:
            name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
            trace.launch(name, at_ns=at_ns + 2000, start_ns=at_ns + 100 + work_ns, duration_ns=9 * MS - work_ns)
    return trace


def write_job(folder, base_ns=NOW_NS, name="rank{}.pt.trace.json"):
    for rank in range(3):
        worker(rank, 3, late=rank == 1, base_ns=base_ns).write(folder / name.format(rank))


def write_front_end(folder):
    trace = Trace(baseTimeNanoseconds=NOW_NS)
    for step in range(4):
        trace.step(step, step * 25 * MS, 25 * MS)
        trace.operator("aten::copy_", step * 25 * MS, MS)
    trace.write(folder / "node.async_llm.pt.trace.json")


def codes(reply):
    return [each["code"] for each in reply["diagnostics"]]


@pytest.mark.parametrize("from_summaries", [False, True])
def test_a_front_end_changes_no_figure_and_stays_on_the_timeline(query, tmp_path, from_summaries):
    flags = ["--index-dir", tmp_path / "index"] if from_summaries else []
    write_job(tmp_path / "alone")
    write_job(tmp_path / "beside")
    write_front_end(tmp_path / "beside")
    alone, beside = (query("overview", tmp_path / name, *flags) for name in ("alone", "beside"))
    assert beside["active"] == alone["active"] and beside["steps"] == alone["steps"]
    assert [each["text"] for each in beside["findings"]] == [each["text"] for each in alone["findings"]]
    hosts = query("hosts", tmp_path / "beside", *flags)
    assert (hosts["straggler"], len(hosts["rows"]), hosts["missing"]) == ("rank1", 3, [])
    assert "node.async_llm" in {track["host"] for track in query("timeline", tmp_path / "beside")["tracks"]}
    assert query("ops", tmp_path / "beside", host="node.async_llm")["rows"][0]["name"] == "aten::copy_"


def test_a_front_end_is_none_of_the_gates_hosts(query, tmp_path):
    write_job(tmp_path / "run")
    write_job(tmp_path / "baseline")
    write_front_end(tmp_path / "baseline")
    assert query.run("compare", tmp_path / "baseline", tmp_path / "run", "--fail-above", "5%").returncode == 0


def write_events(path, events):
    path.write_text(json.dumps([{"ph": "X", "tid": 1, "args": {}} | event for event in events]))
    return path


def self_times(query, path):
    return {row["name"]: row["self_ns"] for row in query("ops", path)["rows"] if row["self_ns"]}


@pytest.mark.parametrize("product", ["aten::addmm", "addmm"])
def test_the_legacy_profilers_operators_are_work_and_its_ranges_are_not(query, tmp_path, product):
    spans = [("my_block", 0, 100), (product, 0, 30), ("AddmmBackward0", 80, 20)]
    events = [{"name": name, "ts": at, "dur": length, "pid": "CPU functions"} for name, at, length in spans]
    path = write_events(tmp_path / "legacy.json", events)
    assert self_times(query, path) == {product: 30_000, "AddmmBackward0": 20_000}
    assert query("overview", path)["active"]["busy_share"] == 0.5


def test_the_legacy_profilers_cuda_functions_are_a_gpus_work(query, tmp_path):
    events = [
        {"name": "aten::mm", "ts": 0, "dur": 5, "pid": "CPU functions"},
        {"name": "aten::mm", "ts": 10, "dur": 90, "pid": "CUDA functions", "tid": 0},
    ]
    assert self_times(query, write_events(tmp_path / "legacy.json", events)) == {"aten::mm": 90_000}


@pytest.mark.parametrize("on_gpu", [False, True])
def test_onnx_runtimes_nodes_are_work_and_its_runs_are_steps(query, tmp_path, on_gpu):
    events = [{"cat": "Session", "name": "session_initialization", "ts": 0, "dur": 900, "pid": 7}]
    for at in (1000, 1100, 1200):
        events.append({"cat": "Session", "name": "model_run", "ts": at, "dur": 100, "pid": 7})
        events.append({"cat": "Node", "name": "fc_fence_before", "ts": at, "dur": 5, "pid": 7})
        events.append({"cat": "Node", "name": "fc_kernel_time", "ts": at + 10, "dur": 80, "pid": 7})
        if on_gpu:
            events.append({"cat": "Kernel", "name": "sgemm", "ts": at + 20, "dur": 50, "pid": -1, "tid": -1})
    path = write_events(tmp_path / "onnxruntime_profile__2026-03-02_09-14-07.json", events)
    assert self_times(query, path) == ({"sgemm": 150_000} if on_gpu else {"fc_kernel_time": 240_000})
    steps = query("overview", path)["steps"]
    assert (steps["count"], steps["mean_ns"]) == (3, 100_000)
    write_events(tmp_path / "onnxruntime_profile__2026-03-02_09-15-00.json", events)
    assert len(query("sessions", tmp_path)["sessions"]) == 2


def assert_claims_nothing(query, path, words):
    overview = query("overview", path)
    assert overview["active"]["busy_share"] is None and overview["findings"] == []
    assert any(words in note for note in overview["notes"])
    report = query.raw("report", path).decode()
    assert "other idle time" not in report and "Utilisation" not in report and "not recorded" in report


def test_a_trace_without_known_work_claims_no_idleness(query, tmp_path):
    trace = Trace()
    for step in range(3):
        trace.step(step, step * MS, MS)
        trace.span("solve", step * MS, MS // 2, cat="mine")
    assert_claims_nothing(query, trace.write(tmp_path / "t.json"), "no ops or kernels that Ridgeline recognises")


def test_the_cpu_does_not_stand_in_for_a_gpu_whose_kernels_are_missing(query, tmp_path):
    launched, cpu_only = worker(), worker()
    launched.events = [event for event in launched.events if event["pid"] != 0]
    cpu_only.events = [event for event in cpu_only.events if event["cat"] in ("cpu_op", "user_annotation")]
    (tmp_path / "cut.json").write_bytes(cpu_only.encode()[:-20])
    assert_claims_nothing(query, launched.write(tmp_path / "launched.json"), "no kernel was recorded")
    assert_claims_nothing(query, tmp_path / "cut.json", "breaks off before its kernels")
    headless = Trace()
    for step in range(3):
        headless.step(step, step * MS, MS)
        headless.operator("aten::cudnn_convolution", step * MS, 1000)
    (tmp_path / "headless.json").write_bytes(headless.encode()[:-20])
    assert_claims_nothing(query, tmp_path / "headless.json", "breaks off before its kernels")
    assert self_times(query, cpu_only.write(tmp_path / "whole.json")) == {"aten::mm": 10_000}


@pytest.mark.parametrize(("header", "devices"), [({}, []), ({"deviceProperties": []}, ["CPU"])])
def test_a_cut_trace_is_a_cpu_run_only_if_its_machine_has_no_gpu(query, tmp_path, header, devices):
    trace = Trace(**header)
    for step in range(3):
        trace.operator("aten::mm", step * MS, 1000)
    (tmp_path / "cut.json").write_bytes(trace.encode()[:-20])
    assert [device["name"] for device in query("overview", tmp_path / "cut.json")["devices"]] == devices


@pytest.mark.parametrize("from_summaries", [False, True])
def test_an_empty_file_is_a_missing_host(query, tmp_path, from_summaries):
    folder, flags = tmp_path / "run", ["--index-dir", tmp_path / "index"] if from_summaries else []
    worker(None).write(folder / "node0.pt.trace.json")
    (folder / "node1.pt.trace.json").touch()
    (folder / "output.json").touch()
    for view in ("timeline", "overview"):
        (diagnostic,) = query(view, folder, *flags)["diagnostics"]
        assert diagnostic["host"] == "node1" and "node1.pt.trace.json: It is empty" in diagnostic["message"]
    assert [(row["name"], row["state"]) for row in query("hosts", folder, *flags)["missing"]] == [("node1", "failed")]
    assert b"its host is missing" in query.attempt("ops", folder, *flags).stderr
    assert len(query("sessions", folder)["sessions"][0]["missing"]) == 1
    assert codes(query("timeline", folder / "node0.pt.trace.json")) == []


def test_the_list_marks_damage_that_a_files_ends_or_a_load_show(serve, tmp_path):
    space = Space()
    space.plane("/host:CPU").line("main").event("work", 0, 50)
    text = worker().encode()
    noisy = worker()
    noisy.span(random.Random(1).randbytes(2000).hex(), 0, 1)
    expected = {
        "whole.xplane.pb": (space.encode(), None),
        "cut.xplane.pb": (space.encode()[:-3], "cut_short"),
        "junk.xplane.pb": (b"\7junk", "damaged"),
        "whole.json": (text, None),
        "open.json": (text[text.rindex(b'"traceEvents"') + 15 : -4] + b",", None),
        "cut.json": (text[:-30], "cut_short"),
        "between.json": (text[:-4], "cut_short"),
        "whole.json.gz": (gzip.compress(text), None),
        "cut.json.gz": (gzip.compress(noisy.encode())[:-1000] + b"\xa5", "cut_short"),
        "inside.json": (text[:2000] + b'\0{"}{' * 20 + text[2100:], None),
    }
    for name, (content, _) in expected.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / name).write_bytes(content)
    server = serve(tmp_path)

    def listed():
        return {each["name"]: each["files"][0]["damage"] for each in server.get("sessions")["sessions"]}

    assert listed() == {name: damage for name, (_, damage) in expected.items()}
    server.get("timeline", session="inside.json")
    assert listed()["inside.json"] == "damaged"
    (tmp_path / "inside.json/inside.json").write_bytes(text)
    assert listed()["inside.json"] is None


def test_the_list_never_shows_a_cut_compressed_file_as_whole(serve, tmp_path):
    trace = worker()
    trace.span(random.Random(1).randbytes(200_000).hex(), 0, 1)
    text = trace.encode()
    packed = zstandard.ZstdCompressor(write_checksum=True).compress(text)
    frames = b"".join(zstandard.compress(text[at : at + 2000]) for at in range(0, len(text), 2000))
    expected = {  # the damage in the list, and after a check
        "whole.json.zst": (packed, None, None),
        "cut.json.zst": (packed[:-2], "cut_short", "cut_short"),
        "frames.json.zst": (frames, "unchecked", None),
        "cut-frames.json.zst": (frames[:-9], "unchecked", "cut_short"),
        "whole.json.gz": (gzip.compress(text), "unchecked", None),
        "cut.json.gz": (gzip.compress(text)[:-1000] + b"\1\1\0\0", "unchecked", "cut_short"),
    }
    for name, (content, _, _) in expected.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / name).write_bytes(content)
    server = serve(tmp_path)

    def listed(**params):
        files = [each["files"][0] for each in server.get("sessions", **params)["sessions"]]
        return {file["name"]: "unchecked" if file["unchecked"] else file["damage"] for file in files}

    assert listed() == listed(check_bytes=1000) == {name: first for name, (_, first, _) in expected.items()}
    assert listed(check_bytes=2**30) == listed() == {name: last for name, (_, _, last) in expected.items()}


def test_an_exported_range_is_analysed_over_that_range_alone(query, tmp_path):
    trace = worker()
    trace.python("train.py(1): main", 0, 100 * MS)
    whole, window = trace.write(tmp_path / "whole.json"), {"start_ns": 25 * MS, "end_ns": 65 * MS}
    (tmp_path / "slice.json").write_bytes(query.raw("export", whole, **window))
    (tmp_path / "again.json").write_bytes(query.raw("export", tmp_path / "slice.json"))
    for path in (tmp_path / "slice.json", tmp_path / "again.json"):
        overview = query("overview", path)
        assert overview["window"] == query("timeline", path)["focus"] == window
        assert overview["active"]["busy_share"] == pytest.approx(0.9)
        assert overview["steps"]["mean_ns"] == 10 * MS
        assert sum(self_times(query, path).values()) == 36 * MS
    assert "ridgeline_range" not in query("export", whole)


@pytest.mark.parametrize("apart_ns", [0, 60 * 10**9, 86_400 * 10**9])
def test_separate_runs_are_listed_and_not_compared(query, tmp_path, apart_ns):
    write_job(tmp_path / "first")
    write_job(tmp_path / "second", NOW_NS + apart_ns)
    report = query.raw("report", tmp_path).decode()
    assert "not one run" in report and "3 hosts  first" in report and "Findings" not in report
    assert b"rank 1" in query.raw("report", tmp_path, session="second")
    hosts, overview = query("hosts", tmp_path), query("overview", tmp_path)
    assert hosts["straggler"] is None and hosts["suspect"] is None and "not compared" in hosts["verdict"]
    assert "separate_runs" in codes(overview) and "straggler" not in [each["code"] for each in overview["findings"]]


@pytest.mark.parametrize("name", ["rank{}.pt.trace.json", "rank{}/trace.json"])
@pytest.mark.parametrize(("seeds", "is_one_run"), [((1, 1), True), ((1, 2), False), ((None, None), False)])
def test_files_hours_apart_are_one_run_only_if_their_collectives_share_each_delay(
    query, tmp_path, name, seeds, is_one_run
):
    for rank, seed in enumerate(seeds):
        trace = Trace(distributedInfo={"rank": rank, "world_size": 2}, baseTimeNanoseconds=NOW_NS + rank * 10**13)
        dice, at_ns = random.Random(seed), 0
        for step in range(20):
            length_ns = 10 * MS + (dice.randrange(100_000) if seed else 0)
            trace.step(step, at_ns, length_ns)
            trace.kernel("gemm", at_ns, 5 * MS)
            trace.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", at_ns + 5 * MS, length_ns - 6 * MS)
            at_ns += length_ns
        trace.write(tmp_path / name.format(rank))
    assert ("separate_runs" not in codes(query("overview", tmp_path))) == is_one_run


def test_ranks_in_sibling_folders_are_one_run(query, tmp_path):
    write_job(tmp_path, name="rank{}/trace.json")
    assert b"3 hosts, 3 devices" in query.raw("report", tmp_path)
    assert query("hosts", tmp_path)["straggler"] is not None


@pytest.mark.parametrize("layout", ["{}/{}.trace.json", "{}.{}.trace.json"])
@pytest.mark.parametrize(("apart_ns", "is_one_run"), [(MS, True), (60 * 10**9, False)])
def test_files_without_ranks_are_one_run_if_their_times_overlap(query, tmp_path, layout, apart_ns, is_one_run):
    for number, name in enumerate(("node0", "node1")):
        worker(None, base_ns=NOW_NS + number * apart_ns).write(tmp_path / layout.format(name, name))
    assert (b"Findings" in query.raw("report", tmp_path)) == is_one_run
