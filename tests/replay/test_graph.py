"""Single dependencies, on captures whose answers can be read off the page."""

import random
from pathlib import Path
from typing import Any

import pytest
from support import Query, Space, Trace
from support.ranks import ALL_REDUCE, MS, US, data_parallel, rank_trace, write_ranks
from support.samples import BACKWARD_TID
from support.trace import MAIN_TID

WORKER_TID = BACKWARD_TID + 1


def on_path(reply: Any) -> dict[str, float]:
    assert sum(row["on_path_ns"] for row in reply["rows"]) == pytest.approx(reply["length_ns"], abs=0.01)
    return {row["name"]: row["on_path_ns"] for row in reply["rows"]}


def predicted(query: Query, path: Path, *changes: str) -> float:
    return float(query("what_if", path, *changes)["predicted_ns"])


def test_the_main_thread_waits_for_the_backward_pass(query: Query, tmp_path: Path) -> None:
    trace = Trace()
    for step, at in enumerate(range(0, 40 * MS, 10 * MS)):
        trace.step(step, at, 10 * MS)
        trace.operator("aten::addmm", at, 3 * MS)
        trace.operator("AddmmBackward0", at + 3 * MS + 30 * US, 6 * MS - 60 * US, tid=BACKWARD_TID)
        trace.operator("aten::add_", at + 9 * MS, MS)
    path = trace.write(tmp_path / "run.json")
    assert on_path(query("critical_path", path))["AddmmBackward0"] == 4 * (6 * MS - 60 * US)
    assert predicted(query, path, "faster=Backward:inf") == pytest.approx(4 * MS + 60 * US)
    assert predicted(query, path, "faster=aten::addmm:3") == pytest.approx(8 * MS)


def queue_fed(tmp_path: Path, load_ns: int, work_ns: int) -> Path:
    """A thread loads batches without pause, and the loop takes each as soon as both are ready."""
    trace, free_ns = Trace(), 0
    for step in range(10):
        put_ns = (step + 1) * load_ns
        trace.python("data.py(3): decode", put_ns - load_ns, load_ns - 10 * US, tid=WORKER_TID)
        trace.python("queue.py(122): put", put_ns - 10 * US, 10 * US, tid=WORKER_TID)
        got_ns = max(free_ns + 10 * US, put_ns + 20 * US)
        trace.step(step, free_ns, got_ns + work_ns - free_ns)
        trace.python("train.py(9): next_batch", free_ns, got_ns - free_ns)
        trace.python("queue.py(154): get", free_ns, got_ns - free_ns)
        if got_ns > free_ns + 10 * US:
            trace.python("<built-in method acquire of _thread.lock object>", free_ns + US, got_ns - free_ns - 2 * US)
        trace.operator("aten::mm", got_ns, work_ns)
        free_ns = got_ns + work_ns
    return trace.write(tmp_path / f"{load_ns}-{work_ns}" / "run.json")


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ((8, 4), "faster=aten::mm:2", (8, 2)),
        ((8, 4), "faster=decode:4", (2, 4)),
        ((8, 4), "faster=acquire:inf", (8, 4)),
        ((3, 8), "faster=aten::mm:8", (3, 1)),
    ],
)
def test_a_queue_ties_the_loop_to_its_loader(
    query: Query, tmp_path: Path, before: tuple[int, int], change: str, after: tuple[int, int]
) -> None:
    first, second = (queue_fed(tmp_path, load * MS, work * MS) for load, work in (before, after))
    assert predicted(query, first, change) == pytest.approx(query("overview", second)["steps"]["mean_ns"], rel=0.01)


def test_worker_processes_keep_their_pace(query: Query, tmp_path: Path) -> None:
    trace = Trace()
    for step in range(20):
        trace.step(step, step * 10 * MS, 10 * MS)
        trace.annotation("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", step * 10 * MS, 6 * MS)
        trace.operator("aten::mm", step * 10 * MS + 6 * MS, 4 * MS)
    path = trace.write(tmp_path / "run.json")
    assert predicted(query, path, "faster=aten::mm:2") == pytest.approx(9.9 * MS)
    assert predicted(query, path, "faster_kind=input:inf") == pytest.approx(4 * MS)


def test_a_graph_launch_and_a_blocking_copy(query: Query, tmp_path: Path) -> None:
    trace = Trace()
    for step, at in enumerate(range(0, 30 * MS, 10 * MS)):
        trace.step(step, at, 10 * MS)
        trace.span("cudaGraphLaunch", at, MS, cat="cuda_runtime", args={"correlation": 1000 + step})
        for node in range(4):
            trace.kernel("node", at + MS + node * 2 * MS, 2 * MS, args={"correlation": 1000 + step})
        copy = "Memcpy DtoH (Device -> Pageable)"
        trace.launch(copy, at_ns=at + MS, call_ns=9 * MS, start_ns=at + 9 * MS, duration_ns=MS, category="gpu_memcpy")
    path = trace.write(tmp_path / "run.json")
    assert on_path(query("critical_path", path, step="ProfilerStep#1")) == {
        "node": 8 * MS,
        "cudaGraphLaunch": MS,
        "Memcpy DtoH (Device -> Pageable)": MS,
    }
    assert predicted(query, path, "faster=node:4") == 4 * MS
    assert predicted(query, path, "faster=cudaMemcpyAsync:inf") == 10 * MS


def test_an_asynchronous_copy_hides_until_the_compute_is_faster(query: Query, tmp_path: Path) -> None:
    space = Space("host")
    tpu = space.plane("/device:TPU:0")
    modules, ops = tpu.line("XLA Modules"), tpu.line("XLA Ops")
    done = {"long_name": "%copy-done.1 = f32[8]{0} copy-done((f32[8]{0}, f32[8]{0}, u32[]) %copy-start.1)"}
    for at in range(0, 50 * MS, 10 * MS):
        modules.event("jit_step(1)", at, 10 * MS)
        ops.event("copy-start.1", at, US).event("fusion.1", at + US, 5 * MS - US)
        ops.event("copy-done.1", at + 5 * MS, 2 * MS, done).event("fusion.2", at + 7 * MS, 3 * MS)
    path = space.write(tmp_path / "host.xplane.pb")
    assert predicted(query, path, "faster=fusion.1:2") == pytest.approx(10 * MS)
    assert predicted(query, path, "faster=fusion.2:3") == pytest.approx(8 * MS)
    assert predicted(query, path, "faster_kind=copy:10") == pytest.approx(8 * MS, rel=0.001)


def test_nothing_is_predicted_when_the_device_waits_for_something_unknown(query: Query, tmp_path: Path) -> None:
    trace = Trace()
    for step, at in enumerate(range(0, 30 * MS, 10 * MS)):
        trace.step(step, at, 10 * MS)
        for number, start_ns in enumerate([20 * US, MS, 2 * MS, 3 * MS, 9 * MS]):
            trace.launch("gemm", at_ns=at + number * US, start_ns=at + start_ns, duration_ns=MS - 30 * US)
        trace.span("cudaDeviceSynchronize", at + 10 * US, 10 * MS - 10 * US, cat="cuda_runtime")
    path = trace.write(tmp_path / "run.json")
    reply = query("what_if", path, faster="gemm:2")
    assert reply["error"] == pytest.approx(0.5, abs=0.01)
    assert (reply["predicted_ns"], reply["gain_ns"]) == (None, None)
    assert "50% off" in reply["refusal"]
    assert query("critical_path", path)["kinds"][0]["name"] == "unexplained"
    assert {row["gain_ns"] for row in query("gains", path)["rows"]} == {None}


def test_ceilings_change_the_ops_whose_cost_is_known(query: Query, sample: Any) -> None:
    run = sample("tpu-training")
    roofline = query("roofline", run, limit=1000)
    at_roof, same, slower, faster = (
        query("what_if", run, change)
        for change in (
            "ops_at=roofline",
            f"on_chip={roofline['ceilings']['chip']}",
            "on_chip=tpu-v2",
            "on_chip=tpu-v6e",
        )
    )
    computing = [row for row in roofline["rows"] if row["name"].startswith("fusion")]
    path = query("critical_path", run, group="op")["rows"]
    left = {row["name"]: 1 - row["lost_ns"] / row["time_ns"] for row in computing}
    changes = [f"faster_row={row['id']}:{1 / left[row['name']]}" for row in path if row["name"] in left]
    assert at_roof["gain_ns"] == pytest.approx(query("what_if", run, *changes)["gain_ns"], rel=0.01)
    assert at_roof["gain_share"] > 0.25
    assert abs(same["gain_share"]) < 0.002  # the capture states its own peaks, which the table rounds
    assert slower["gain_ns"] < 0 < faster["gain_ns"]


def test_each_finding_has_the_gain_that_what_if_gives(query: Query, tmp_path: Path) -> None:
    run = data_parallel(tmp_path, delay=lambda rank, step: 4 * MS * (rank == 1))
    rows = query("gains", run)["rows"]
    assert [row["code"] for row in rows] == [finding["code"] for finding in query("overview", run)["findings"]]
    for row in rows:
        assert query("what_if", run, *row["what_if"].split("&"))["gain_ns"] == row["gain_ns"]
    assert next(row for row in rows if row["code"] == "straggler")["gain_ns"] == pytest.approx(4 * MS, rel=0.03)


def test_a_fleet_is_replayed_from_few_steps_when_memory_is_short(query: Query, tmp_path: Path) -> None:
    run = data_parallel(tmp_path, ranks=32, steps=160, delay=lambda rank, step: 4 * MS * (rank == 21))
    whole = query("what_if", run, stragglers="remove")
    part = query("what_if", run, "--memory-limit", "8M", stragglers="remove")
    assert (whole["step_count"], whole["notes"]) == (160, [])
    assert part["step_count"] < 160
    assert "memory limit" in part["notes"][0]
    assert part["gain_ns"] == pytest.approx(whole["gain_ns"], rel=0.02) == pytest.approx(4 * MS, rel=0.03)


def test_a_host_that_is_not_selected_stays_as_late_as_it_was(query: Query, tmp_path: Path) -> None:
    run = data_parallel(tmp_path, delay=lambda rank, step: 4 * MS * (rank == 1))
    rows = on_path(query("critical_path", run, host="rank0"))
    assert rows["(waiting for hosts that are left out)"] == pytest.approx(12 * 4 * MS, rel=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("faster=gemm", "takes what to change and a factor"),
        ("faster=:2", "takes what to change and a factor"),
        ("faster=gemm:0", "the factor must be"),
        ("faster=gemm:nan", "the factor must be"),
        ("faster=gemm:2x", "the factor must be"),
        ("faster=aten::mm", "the factor must be"),
        ("faster_kind=disk:2", "The kinds are compute"),
        ("faster_row=gemm:2", "not the id of a row"),
        ("on_chip=z80", "there is no chip"),
    ],
)
def test_a_malformed_change_is_refused(query: Query, sample: Any, change: str, message: str) -> None:
    assert message in query.error("what_if", sample("pytorch-gpu"), change)


def test_a_change_that_names_no_work_is_pointed_out(query: Query, sample: Any) -> None:
    reply = query("what_if", sample("pytorch-gpu"), faster="gmem:2")
    assert (reply["gain_ns"], reply["changes"][0]["work_ns"]) == (0, 0)
    assert "faster=gmem:2 changes nothing" in reply["notes"][0]


@pytest.mark.parametrize(
    ("delays_ms", "gain_ms"),
    [
        ([[8, 0, 0, 0], [11, 3, 3, 3]], 3),  # late in every step, besides a slow batch that all ranks share
        ([[1, 1, 1, 1], [1, 1, 1, 9]], 2),  # late in one step of four
    ],
)
def test_a_straggler_loses_its_excess_in_the_steps_that_have_it(
    query: Query, tmp_path: Path, delays_ms: list[list[int]], gain_ms: int
) -> None:
    run = data_parallel(tmp_path, delay=lambda rank, step: delays_ms[rank == 1][step % 4] * MS)
    assert query("what_if", run, stragglers="remove")["gain_ns"] == pytest.approx(gain_ms * MS, rel=0.02)


def scrambled_rank(dice: random.Random, rank: int) -> Trace:
    """Events of every type that the graph knows, at times that follow no cause: they tie, cross and run backwards."""
    trace = rank_trace(rank, 2)
    calls = ["cudaDeviceSynchronize", "cudaStreamSynchronize", "cudaStreamWaitEvent", "cudaEventRecord", "cudaFree"]
    frames = ["queue.py(1): get", "queue.py(2): put", "<built-in method acquire>", "a.py(3): load_batch", "a.py(4): f"]
    for step in range(dice.choice([0, 1, 4])):
        trace.step(step, step * 10 * MS, 10 * MS)
    for _ in range(60):
        at, other, length = (dice.randrange(40) * dice.choice([MS, MS, 30 * US]) for _ in range(3))
        tid, length = dice.choice([MAIN_TID, MAIN_TID, WORKER_TID]), length // dice.choice([4, 40, 10**9])
        name = dice.choice(["gemm", "Memcpy DtoH", ALL_REDUCE])
        category = "gpu_memcpy" if "Memcpy" in name else "kernel"
        stream = dice.choice([7, 20])
        trace.launch(name, at_ns=at, start_ns=other, duration_ns=length, tid=tid, stream=stream, category=category)
        trace.span(dice.choice(calls), other, length, cat="cuda_runtime", tid=tid)
        trace.python(dice.choice(frames), at, length, tid)
    return trace


@pytest.mark.parametrize("seed", range(12))
def test_any_events_give_a_path_that_adds_up(query: Query, tmp_path: Path, seed: int) -> None:
    dice = random.Random(seed)
    run = write_ranks(tmp_path, [scrambled_rank(dice, rank) for rank in range(1 + seed % 2)])
    path = query("critical_path", run, only="all", limit=9999)
    assert all(time_ns >= 0 for time_ns in on_path(path).values())
    assert all(row["slack_ns"] is None or row["slack_ns"] >= 0 for row in path["rows"])
    reply = query("what_if", run, "faster=gemm:inf", "faster_kind=host:0.001", "stragglers=remove", "syncs=remove")
    assert reply["replayed_ns"] >= 0
    assert (reply["predicted_ns"] is None) == (reply["error"] > 0.05)


def with_tails(tmp_path: Path, tails_ms: list[int]) -> Path:
    """The host takes 10 ms a step. As each step ends, it launches a kernel that runs for so long into the next."""
    trace = Trace()
    for step, tail_ms in enumerate(tails_ms):
        at = step * 10 * MS
        trace.step(step, at, 10 * MS)
        trace.operator("aten::empty", at, 7 * MS)
        trace.operator("aten::cat", at + 7 * MS, 2 * MS)
        if tail_ms:
            trace.launch("tail", at_ns=at + 10 * MS - US, call_ns=US, start_ns=at + 10 * MS, duration_ns=tail_ms * MS)
    return trace.write(tmp_path / "run.json")


@pytest.mark.parametrize(
    ("tails_ms", "changes", "gain_ms"),
    [
        ([4, 4, 4], ["faster=tail:2"], 0),
        ([4, 4, 4], ["faster=tail:2", "faster=aten::cat:2"], 1),
        ([4, 4, 4], ["faster=tail:2", "faster=aten::cat:0.5"], -2),
        ([4, 0, 0], ["faster=tail:2"], 0),
        ([4, 0, 0], ["faster=tail:2", "faster=aten::cat:2"], 1),
        ([4, 0, 0], ["faster=tail:0.5"], 0),
    ],
)
def test_what_the_step_before_gains_is_not_taken_from_a_step(
    query: Query, tmp_path: Path, tails_ms: list[int], changes: list[str], gain_ms: int
) -> None:
    reply = query("what_if", with_tails(tmp_path, tails_ms), "step=ProfilerStep#1", *changes)
    assert reply["gain_ns"] == pytest.approx(gain_ms * MS, abs=US)
