"""Waits for queues, futures, generators and Grain count as input, and waits for other work do not."""

import pytest
from pytest import approx
from support import ROOT, Space
from support.samples import MS, US

GET = ["$queue.py:154 get", "$threading.py:295 wait", "$<unknown> acquire"]
RESULT = ["$_base.py:428 result", "$threading.py:295 wait", "$<unknown> acquire"]
JOIN = ["$threading.py:1087 join", "$<unknown> acquire"]
PUT, SET_RESULT = "$queue.py:122 put", "$_base.py:537 set_result"
DECODE, SAVE = ["$app.py:3 decode", "$time sleep"], ["$app.py:9 save_state", "$time sleep"]


def nest(line, frames, start_ns, duration_ns):
    for depth, frame in enumerate(frames):
        name, stats = frame if isinstance(frame, tuple) else (frame, {})
        line.event(name, start_ns + depth, duration_ns - 2 * depth, stats)


def loop(folder, wait, producer=(), delivery=None, *, waits_last=False):
    """Four steps, each with 30 ms in the frames `wait` and 10 ms of work on a TPU."""
    space = Space()
    host = space.plane("/host:CPU")
    main, other, ops = host.line("python"), host.line("worker"), space.plane("/device:TPU:0").line("XLA Ops")
    for step in range(4):
        at = step * 40 * MS
        wait_at, work_at = (at + 10 * MS, at) if waits_last else (at, at + 30 * MS)
        main.event("train", at, 40 * MS, {"step_num": step})
        nest(main, wait, wait_at, 30 * MS)
        main.event("PjitFunction(step)", work_at, 10 * US)
        ops.event("fusion", work_at, 10 * MS)
        nest(other, producer, wait_at, 30 * MS - 20 * US)
        if delivery:
            other.event(delivery, wait_at + 30 * MS - 10 * US, US)
    return space.write(folder / "h.xplane.pb")


def input_ms(query, path):
    return sum(row["input_ns"] for row in query("steps", path)["rows"]) / MS


@pytest.mark.parametrize(
    ("wait", "producer", "delivery", "cause"),
    [
        (GET, DECODE, PUT, DECODE[0]),
        (GET, (), None, GET[0]),
        (GET, DECODE[1:], PUT, GET[0]),
        (RESULT, DECODE, SET_RESULT, DECODE[0]),
        (["$builtins next", *DECODE], (), None, DECODE[0]),
        (["$app.py:1 batches", *DECODE], (), None, DECODE[0]),
        (["$builtins next", "$app.py:1 items", *GET], DECODE, PUT, DECODE[0]),
    ],
    ids=[
        "queue",
        "unseen producer",
        "producer without a frame",
        "future",
        "next",
        "generator",
        "generator around a queue",
    ],
)
def test_a_wait_for_a_batch_is_input_and_names_its_producer(query, tmp_path, wait, producer, delivery, cause):
    path = loop(tmp_path, wait, producer, delivery)
    assert input_ms(query, path) == approx(120, abs=0.1)
    top = query("gaps", path)["causes"][0]
    assert (top["name"], top["activity"]) == (cause, "input")
    stages = query("input", path)
    assert (stages["slowest"], stages["wait_ns"]) == (cause, approx(120 * MS, abs=US))


@pytest.mark.parametrize(
    ("wait", "producer", "delivery", "waits_last"),
    [
        (JOIN, DECODE, None, False),
        (GET, SAVE, PUT, False),
        (RESULT, SAVE, SET_RESULT, False),
        (RESULT, DECODE, SET_RESULT, True),
        (["$checkpointer.py:7 wait_until_finished", *RESULT], (), None, False),
        (["$core.py:958 _process_input_queue", *GET], ["$poll.py:80 poll"], PUT, False),
        (["$contextlib.py:132 __enter__", "$builtins next", *DECODE], (), None, False),
        (["$builtins next", "$app.py:1 tokens", "$api.py:9 block_until_ready"], (), None, False),
    ],
    ids=[
        "join",
        "queue of saves",
        "save",
        "future after the work",
        "checkpointer",
        "server",
        "context manager",
        "model",
    ],
)
def test_other_waits_are_not_input(query, tmp_path, wait, producer, delivery, waits_last):
    path = loop(tmp_path, wait, producer, delivery, waits_last=waits_last)
    assert input_ms(query, path) == 0 and query("input", path)["rows"] == []


@pytest.mark.parametrize("calls", [1, 4])
def test_a_loop_that_is_named_like_a_generator_is_not_input(query, tmp_path, calls):
    space = Space()
    main = space.plane("/host:CPU").line("python")
    for call in range(calls):
        main.event("$app.py:1 prefetch_thread", call * 40 * MS, 40 * MS)
        main.event("train", call * 40 * MS + US, 39 * MS, {"step_num": call})
        nest(main, GET, call * 40 * MS + 2 * US, 10 * MS)
    assert query("input", space.write(tmp_path / "h.xplane.pb"))["wait_ns"] == calls * 10 * MS


def test_a_queue_whose_producer_began_before_the_recording(query, tmp_path):
    path = loop(tmp_path, GET, ["$time sleep"], PUT)
    assert query("input", path)["slowest_function"] == "$time sleep"
    finding = query("overview", path)["findings"][0]
    assert "queue.py:154 get" in finding["text"] and "prefetch" not in finding["next_step"]


def test_a_slow_loader_ranks_above_the_slow_steps_that_it_causes(query):
    first, second, *_ = query("overview", ROOT / "examples/pytorch-cpu")["findings"]
    assert (first["code"], second["code"]) == ("input_wait", "slow_steps")


def test_a_real_prefetch_queue(query):
    path = ROOT.parent / "shared/cases/jax-prefetch-queue"
    if not path.exists():
        pytest.skip("no shared cases")
    top = query("gaps", path)["causes"][0]
    assert (top["name"], top["activity"]) == (GET[0], "input")
    gets = query("events", path, q="queue.py:154 get")["rows"]
    assert query("input", path)["wait_ns"] == approx(sum(row["duration_ns"] for row in gets), abs=MS)


def grain(name, description):
    return name, {"_ipl_stage_name": description, "_ipl_stage_id": 1, "_ipl_stage_cat": "preprocessing"}


def test_grains_stages_are_told_apart_by_their_descriptions(query, tmp_path):
    outer, inner = (grain("_MapDatasetIterator.__next__", f"MapDatasetIterator(transform={f})") for f in ("f", "g"))
    path = loop(tmp_path, [outer, inner, *DECODE])
    stages = query("input", path)
    assert [row["pipeline"] for row in stages["rows"]] == ["Grain"] * 2
    assert (stages["slowest"], stages["slowest_function"]) == ("MapDatasetIterator(transform=g)", DECODE[0])
    assert input_ms(query, path) == approx(120, abs=0.1)


def test_grains_prefetching_stage_only_waits(query, tmp_path):
    description = "PrefetchDatasetIterator(read_options=ReadOptions(num_threads=1, prefetch_buffer_size=2))"
    wait, read = grain("PrefetchDatasetIterator.__next__", description), grain("Prefetch._getitem", description)
    path = loop(tmp_path, [wait, *RESULT], [read, *DECODE], SET_RESULT)
    stages = query("input", path)
    assert (stages["total"], stages["slowest"], stages["slowest_function"]) == (2, "Prefetch._getitem", DECODE[0])
    assert input_ms(query, path) == approx(120, abs=0.1)
