"""The cause of a gap among many busy threads, against a search of all their events."""

import random

import pytest
from support import Space

US = 1000


def fill(dice, start, end, depth):
    """Nested spans of very different lengths, as (start, end), outermost first."""
    while start < end:
        stop = min(end, start + int(10 ** dice.uniform(3.5, 6.5)))
        if dice.random() < 0.8:
            yield start, stop
            if depth and stop - start > 50 * US:
                yield from fill(dice, start + 1, stop - 1, depth - 1)
        start = stop + 1


@pytest.mark.parametrize("seed", range(3))
def test_the_shortest_call_that_covers_a_gap_is_its_cause(query, tmp_path, seed):
    dice, space, end = random.Random(seed), Space(), 30_000 * US
    ops, now = space.plane("/device:TPU:0").line("XLA Ops"), 0
    while now < end:
        ops.event("fusion", now, length := dice.choice([10, 10, 3000]) * US)
        now += length + dice.randrange(101, 600) * US
    host = space.plane("/host:CPU")
    host.line("python").event("BlockUntilReady", 0, end)
    threads = [list(fill(dice, 0, end, number % 3)) for number in range(40)]
    for number, spans in enumerate(threads):
        line = host.line(f"worker/{number}")
        for start, stop in spans:
            line.event(f"Work{stop - start}", start, stop - start)
    rows = query("gaps", space.write(tmp_path / "host.xplane.pb"), limit=1000)["rows"]
    found = {}
    for row in rows:
        first, length = row["start_ns"], row["duration_ns"]
        covers = [
            stop - start
            for spans in threads
            for start, stop in spans
            if 2 * (min(stop, first + length) - max(start, first)) >= length and stop - start <= 4 * length
        ]
        found[first] = f"Work{min(covers)}" if covers else "BlockUntilReady"
    assert len(rows) > 15 and {row["start_ns"]: row["cause"] for row in rows} == found
