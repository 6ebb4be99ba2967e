"""The short cuts that large captures take give the answers of the long way."""

import random

import pytest
from support import Space

US = 1000


@pytest.fixture
def gappy(tmp_path):
    """Gaps of few lengths, so that many tie."""
    dice, space = random.Random(3), Space()
    line = space.plane("/device:TPU:0").line("XLA Ops")
    for number in range(400):
        line.event(f"op.{dice.randrange(300)}", number * 20 * US, dice.randrange(1, 9) * US)
    return space.write(tmp_path / "h.xplane.pb")


@pytest.mark.parametrize(
    ("view", "params"),
    [("gaps", {}), ("gaps", {"sort": "duration_ns"}), ("ops", {"sort": "-count", "q": "1"}), ("ops", {"sort": "name"})],
)
def test_a_small_page_is_a_slice_of_the_sorted_table(serve, gappy, view, params):
    server = serve(gappy)
    whole = server.get(view, limit=1000, **params)
    for offset, limit in (0, 0), (0, 1), (0, 9), (5, 4):
        page = server.get(view, offset=offset, limit=limit, **params)
        assert (page["total"], page["rows"]) == (whole["total"], whole["rows"][offset : offset + limit])


@pytest.mark.parametrize("name", ["tpu-training", "jax-gpu-2host", "pytorch-gpu"])
def test_what_a_host_keeps_does_not_depend_on_earlier_questions(serve, query, sample, name):
    server = serve(sample(name))
    server.get("overview", start_ns=1000, end_ns=3_000_000)
    server.get("roofline", peak="bf16:1T,hbm:1G")
    for view in "steps", "gaps", "roofline", "overview", "steps":
        assert server.get(view) == query(view, sample(name))


def test_the_one_thread_at_work_among_many_explains_each_gap(query, tmp_path):
    space = Space()
    ops, host = space.plane("/device:TPU:0").line("XLA Ops"), space.plane("/host:CPU")
    host.line("python").event("BlockUntilReady", 0, 600_000 * US)
    threads = [host.line(f"worker/{number}") for number in range(40)]
    for number in range(600):
        ops.event("fusion", number * 1000 * US, 500 * US)
        threads[number * 7 % 40].event(f"Work{number}", (number * 1000 + 550) * US, 400 * US)
    rows = query("gaps", space.write(tmp_path / "h.xplane.pb"), sort="start_ns", limit=599)["rows"]
    assert [row["cause"] for row in rows] == [f"Work{number}" for number in range(599)]
