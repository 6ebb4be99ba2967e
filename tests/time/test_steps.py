"""Steps, their parts, the findings drawn from them, idle gaps and the input pipeline."""

import itertools
import random
import statistics

import pytest
from support import Space, Trace
from support.samples import MS, US, jax_gpu
from support.scan import PARTS, by_name, covered, merge, nonzero_parts, ps
from support.spans import FORMATS, random_spans, write_spans

COLLECTIVE, COPY = "ncclDevKernel_AllReduce_Sum_f32_RING_LL", "MemcpyH2D"


@pytest.fixture(params=FORMATS)
def form(request):
    return request.param


def stalled_run(folder, form, stall, slow=(3, 7, 11)):
    """Makes twelve steps of 10 ms. In slow steps the host first spends 30 ms in `stall`, while a pool thread sleeps."""
    main, kernels, at = [], [], 0
    for step in range(12):
        wait = 30 * MS if step in slow else 0
        main.append(("step", at, wait + 10 * MS))
        if wait:
            main.append((stall, at, wait))
        main.append(("dispatch", at + wait, 10 * MS))
        kernels.append(("gemm", at + wait, 10 * MS))
        at += wait + 10 * MS
    return write_spans(folder, form, {"main": main, "pool": [("wait for work", 0, at)]}, kernels)


def test_the_parts_of_pytorch_steps(query, sample):
    busy = {"compute_ns": 6 * MS, "communication_ns": MS, "copy_ns": 500 * US, "other_idle_ns": 1500 * US}
    rows = query("steps", sample("pytorch-gpu"))["rows"]
    assert [nonzero_parts(row) for row in rows] == [busy | {"input_ns": wait * MS} for wait in [1, 1, 1, 21] * 2]


@pytest.mark.parametrize("name", ["pytorch-gpu", "pytorch-gpu-2rank"])
def test_step_statistics_are_not_multiplied_by_hosts(query, sample, name):
    steps = query("overview", sample(name))["steps"]
    lengths = [length * MS for length in [10, 10, 10, 30] * 2]
    figures = [steps[key] for key in ("source", "count", "mean_ns", "min_ns", "p50_ns", "p99_ns", "max_ns")]
    assert figures == ["marked", 8, 15 * MS, 10 * MS, 10 * MS, 30 * MS, 30 * MS]
    assert steps["stddev_ns"] in (pytest.approx(statistics.pstdev(lengths)), pytest.approx(statistics.stdev(lengths)))
    assert (steps["parts"]["compute_ns"], steps["parts"]["input_ns"]) == (6 * MS, 6 * MS)


@pytest.mark.parametrize("seed", range(3))
def test_parts_and_gaps_equal_a_scan(serve, tmp_path, form, seed):
    dice, range_ps = random.Random(seed), 10**10
    kernels = [(dice.choice(["gemm", COLLECTIVE, COPY]), *span[1:]) for span in random_spans(dice, 200, range_ps)]
    work = [(ps(start), ps(start + duration)) for _, start, duration in kernels]
    main = [("step", n * MS, MS) for n in range(10)]
    loads = [("load_batch", n * MS + 100 * US, 300 * US) for n in range(10)]
    server = serve(write_spans(tmp_path, form, {"main": main + loads}, kernels))
    for _ in range(10):
        window = tuple(sorted(dice.sample(range(range_ps), 2)))
        scope = {"start_ns": window[0] / 1000, "end_ns": window[1] / 1000}
        overview = server.get("overview", **scope)
        (device,) = overview["devices"]
        assert overview["window"] == scope
        assert ps(overview["busy_ns"]) == covered(work, window)
        assert sum(ps(device[part]) for part in PARTS) == ps(overview["busy_ns"] + overview["idle_ns"])
        assert sum(ps(device[part]) for part in PARTS) == window[1] - window[0]
        compute = [span for span, kernel in zip(work, kernels, strict=True) if kernel[0] == "gemm"]
        assert ps(device["compute_ns"]) == covered(compute, window)
        waits = [(ps(start), ps(start + duration)) for _, start, duration in loads]
        assert ps(device["input_ns"]) == covered(work + waits, window) - covered(work, window)

        edges = [window[0], *(min(max(time, window[0]), window[1]) for span in merge(work) for time in span), window[1]]
        idle = [
            (start, end - start) for start, end in zip(edges[::2], edges[1::2], strict=True) if end - start >= 10**6
        ]
        gaps = [(ps(row["start_ns"]), ps(row["duration_ns"])) for row in server.rows("gaps", **scope)]
        assert gaps == sorted(idle, key=lambda gap: -gap[1])
    for row in server.rows("steps"):
        assert sum(ps(row[part]) for part in PARTS) == ps(row["duration_ns"])


def test_steps_of_a_host_that_runs_ahead_of_its_device(query, tmp_path):
    """As in JAX without block_until_ready: the host marks 1 ms for each step, and the GPU then needs 10 ms for it."""
    space = Space()
    python, stream = space.plane("/host:CPU").line("python"), space.plane("/device:GPU:0").line("Stream #7(Compute)")
    op = {"hlo_op": "dot.1", "hlo_module": "jit_step", "program_id": 1, "kernel_details": "regs:1"}
    for step in range(6):
        python.event("train", step * MS, MS, {"_r": 1, "step_num": step})
        python.event("cuLaunchKernel", step * MS + 100 * US, 10 * US, {"correlation_id": step + 1})
        stream.event("gemm", 200 * US + step * 10 * MS, 10 * MS, {"correlation_id": step + 1} | op)
    steps = query("overview", space.write(tmp_path / "h.xplane.pb"))["steps"]
    first = {"train 0": 200 * US + 10 * MS}  # from its marker to the end of its work
    assert by_name(steps["rows"], "duration_ns") == first | {f"train {step}": 10 * MS for step in range(1, 6)}


def test_short_steps_that_wait_for_their_work_keep_their_markers(query, tmp_path):
    """Each new shape is a new program, and the one that takes the most time is far longer than the other steps."""
    space, lengths = Space(), [MS] * 6 + [10 * MS] * 3
    python, stream = space.plane("/host:CPU").line("python"), space.plane("/device:GPU:0").line("Stream #7(Compute)")
    for step, length in enumerate(lengths):
        op = {"hlo_op": "dot.1", "hlo_module": "jit_step", "program_id": length, "kernel_details": "regs:1"}
        python.event("train", sum(lengths[:step]), length, {"_r": 1, "step_num": step})
        stream.event("gemm", sum(lengths[:step]) + 100 * US, length - 200 * US, {"correlation_id": step + 1} | op)
    steps = query("overview", space.write(tmp_path / "h.xplane.pb"))["steps"]
    assert (steps["source"], [row["duration_ns"] for row in steps["rows"]]) == ("marked", lengths)


def test_gloo_is_communication_on_a_cpu(query, tmp_path):
    trace = Trace()
    trace.step(1, 0, 10 * MS)
    trace.operator("aten::mm", 0, 4 * MS)
    trace.annotation("gloo:all_reduce", 3 * MS, 7 * MS, tid=2)
    (step,) = query("steps", trace.write(tmp_path / "h.pt.trace.json"))["rows"]
    assert nonzero_parts(step) == {"compute_ns": 4 * MS, "communication_ns": 6 * MS}


def test_steps_are_inferred_from_repeated_runs(query, tmp_path):
    steps = query("overview", jax_gpu(marked=False).write(tmp_path / "h.xplane.pb"))["steps"]
    assert (steps["source"], steps["p50_ns"]) == ("inferred", 10 * MS)
    assert steps["count"] == 8
    assert "jit_step" in steps["basis"]


def test_steps_are_inferred_from_repeated_annotations(query, tmp_path):
    main = [("iteration", n * 10 * MS, 9 * MS) for n in range(6)]
    kernels = [(name, n * 10 * MS + k * 4 * MS, 3 * MS) for n in range(6) for k, name in enumerate(["gemm", "norm"])]
    steps = query("overview", write_spans(tmp_path, "trace", {"main": main}, kernels))["steps"]
    assert (steps["source"], steps["p50_ns"]) == ("inferred", 10 * MS)


def test_less_than_a_step_still_gives_busy_time_and_ops(query, tmp_path, form):
    path = write_spans(tmp_path, form, {"main": [("run", 0, 10 * MS)]}, [("gemm", MS, 6 * MS)])
    overview = query("overview", path)
    assert (overview["steps"]["source"], overview["steps"]["count"], overview["steps"]["mean_ns"]) == ("none", 0, None)
    assert (overview["busy_ns"], overview["idle_ns"], overview["top_ops"][0]["self_ns"]) == (6 * MS, 4 * MS, 6 * MS)
    assert query("steps", path)["unavailable"]


def test_zero_durations_and_one_step(query, tmp_path, form):
    path = write_spans(tmp_path, form, {"main": [("step", 0, 0)]}, [("gemm", 0, 0)])
    assert query("overview", path)["busy_ns"] == 0
    assert query("kernels", path)["rows"][0]["count"] == 1
    for view in ("steps", "ops", "op_profile", "gaps", "input", "selection"):
        assert query(view, path)
    assert not {b"nan", b"-nan", b"inf", b"nan%", b"-nan%"} & set(query.run("report", path).stdout.split())


@pytest.mark.parametrize(
    ("stall", "part"),
    [
        ("load_batch", "input_ns"),
        ("get_next_batch", "input_ns"),
        ("backend_compile", "compile_ns"),
        ("consult_the_stars", "other_idle_ns"),
    ],
)
def test_the_cause_of_slow_steps_is_named(query, tmp_path, form, stall, part):
    path = stalled_run(tmp_path, form, stall)
    overview = query("overview", path)
    finding = overview["findings"][0]
    assert stall in finding["text"]
    assert (finding["at_stake_ns"], finding["share"]) == pytest.approx((90 * MS, 90 / 210))
    assert finding["next_step"]
    assert finding["link"]["view"]
    assert nonzero_parts(overview["steps"]["rows"][3]) == {"compute_ns": 10 * MS, part: 30 * MS}


def test_a_slow_step_is_explained_by_its_gap(query, tmp_path, form):
    """The stall is on a pool thread, while the thread that marks the steps records nothing."""
    starts = [n * 10 * MS + (30 * MS if n > 4 else 0) for n in range(11)]
    main = [("step", start, end - start) for start, end in itertools.pairwise(starts)]
    kernels = [("gemm", end - 10 * MS, 10 * MS) for end in starts[1:]]
    path = write_spans(tmp_path, form, {"main": main, "pool": [("grow_the_heap", 40 * MS, 30 * MS)]}, kernels)
    (finding,) = (item for item in query("overview", path)["findings"] if item["code"] == "slow_steps")
    assert "grow_the_heap" in finding["text"]


@pytest.mark.parametrize(
    "name",
    ["$array.py:747 get_data", "$pjit.py:187 _get_fastpath_data", "## wait_sparse_data_dist ##", "get_batch_size"],
)
def test_names_that_only_sound_like_input(query, tmp_path, name):
    assert query("overview", stalled_run(tmp_path, "xplane", name))["steps"]["parts"]["input_ns"] == 0


def test_a_steady_busy_run_has_no_finding_of_waste(query, tmp_path, form):
    overview = query("overview", stalled_run(tmp_path, form, "", slow=()))
    assert overview["busy_share"] == 1
    assert all("gemm" in finding["text"] for finding in overview["findings"])


def test_waits_for_async_transfers_are_found(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    ops = plane.line("XLA Ops")
    for at in range(0, 100 * MS, 10 * MS):
        for name, start, length in [("fusion", 0, 3 * MS), ("all-gather-done", 3 * MS, 7 * MS)]:
            text = f"%{name}.4 = f32[8] {name}(f32[8] %x)"
            ops.event(plane.metadata(text, f"{name}.4", {"hlo_category": name, "program_id": 1}), at + start, length)
    finding = query("overview", space.write(tmp_path / "h.xplane.pb"))["findings"][0]
    assert "all-gather-done" in finding["text"]
    assert finding["at_stake_ns"] == 70 * MS


def test_gaps_name_their_cause_and_its_period(query, tmp_path, form):
    path = stalled_run(tmp_path, form, "save_checkpoint")
    gaps = query("gaps", path)
    assert [(row["start_ns"], row["duration_ns"]) for row in gaps["rows"]] == [
        (n * MS, 30 * MS) for n in (30, 100, 170)
    ]
    for row in gaps["rows"]:
        assert row["cause"] == row["doing"][-1] == query("event", path, id=row["event"])["name"] == "save_checkpoint"
    (cause,) = gaps["causes"]
    assert (cause["count"], cause["total_ns"], cause["period_ns"]) == (3, 90 * MS, 70 * MS)
    assert query("gaps", path, group="cause")["rows"] == gaps["causes"]
    assert query("gaps", path, min_ns=30 * MS + 1)["total"] == 0


def test_a_gap_needs_every_selected_device_to_be_idle(query, tmp_path):
    space = Space()
    space.plane("/device:TPU:0").line("XLA Ops").event("a", 0, 2 * MS).event("a", 8 * MS, 2 * MS)
    space.plane("/device:TPU:1").line("XLA Ops").event("a", MS, 4 * MS)
    path = space.write(tmp_path / "h.xplane.pb")
    assert [(row["start_ns"], row["duration_ns"]) for row in query("gaps", path)["rows"]] == [(5 * MS, 3 * MS)]
    assert query("gaps", path, device="/device:TPU:0")["total_ns"] == 6 * MS


def test_tf_data_stages(query, tmp_path):
    space = Space()
    plane = space.plane("/host:CPU")
    main, worker = plane.line("main"), plane.line("tf_data_iterator_resource")
    for at in range(0, 50 * MS, 10 * MS):
        main.event("IteratorGetNextOp::DoCompute", at, 9 * MS)
        main.event(plane.metadata("Iterator::Prefetch", "Iterator::Prefetch"), at, 9 * MS)
        worker.event(plane.metadata("Iterator::Prefetch::Batch", "Iterator::Batch"), at, 8 * MS)
        worker.event(plane.metadata("Iterator::Prefetch::Batch::Map", "Iterator::Map"), at, 7 * MS)
        worker.event(plane.metadata("Iterator::Prefetch::Batch::Map::TFRecord", "Iterator::TFRecord"), at, 2 * MS)
    answer = query("input", space.write(tmp_path / "h.xplane.pb"))
    stages = {
        row["name"].rpartition("::")[2]: (row["count"], row["total_ns"], row["self_ns"]) for row in answer["rows"]
    }
    assert (stages["Batch"], stages["Map"]) == ((5, 40 * MS, 5 * MS), (5, 35 * MS, 25 * MS))
    assert answer["slowest"].endswith("Map"), "Prefetch only waits for the stages behind it"
    assert answer["wait_ns"] == 45 * MS


def test_dataloader_stages(query, sample):
    answer = query("input", sample("pytorch-gpu"))
    stage = by_name(answer["rows"])[answer["slowest"]]
    assert (stage["pipeline"], stage["count"], stage["total_ns"], answer["wait_ns"]) == (
        "DataLoader",
        8,
        48 * MS,
        48 * MS,
    )
    assert query("event", sample("pytorch-gpu"), id=stage["longest"])["duration_ns"] == 21 * MS
