"""Traces whose times or ids cannot be taken at their word."""

import random

import pytest
from support import Trace

US = 1000


def by_name(answer):
    return {row["name"]: row for row in answer["rows"]}


@pytest.mark.parametrize("category", ["kernel", "gpu_memcpy"])
def test_work_that_covers_later_launches_ends_where_the_next_begins(query, tmp_path, category):
    trace = Trace()
    for n in range(40):
        trace.kernel("gemm", n * 100 * US, 40 * US)
        trace.kernel("late", (n * 100 + 50) * US, (9000 if n in (3, 7) else 1) * US, category=category)
    path = trace.write(tmp_path / "a.json")
    assert query("events", path, q="late")["total_ns"] == (38 + 2 * 50) * US
    assert query("overview", path)["busy_ns"] == (40 * 40 + 38 + 2 * 50) * US
    timeline = query("timeline", path)
    assert timeline["duration_ns"] == 3951 * US
    assert {row["code"]: row["count"] for row in timeline["diagnostics"]} == {"late_end": 2}


def test_the_branches_of_one_graph_may_overlap_on_a_stream(query, tmp_path):
    trace = Trace()
    trace.kernel("long branch", 0, 500 * US, args={"correlation": 1})
    for n in range(20):
        trace.kernel("short", (1 + n * 10) * US, 5 * US, args={"correlation": 1})
    path = trace.write(tmp_path / "a.json")
    assert by_name(query("kernels", path))["long branch"]["total_ns"] == 500 * US
    assert not query("timeline", path)["diagnostics"]


@pytest.mark.parametrize("seed", range(5))
def test_memory_events_of_one_microsecond_follow_their_totals(query, tmp_path, seed):
    dice, trace, total, ends = random.Random(seed), Trace(), 1 << 30, []
    trace.memory(0, total, 512)
    for at in range(1, 30):
        tied = []
        for _ in range(dice.randint(1, 6)):
            change = dice.choice([-1024, -512, 512, 1024])
            total += change
            tied.append((total, change))
        for after, change in dice.sample(tied, len(tied)):
            trace.memory(at * US, after, change)
        ends.append(total)
    path = trace.write(tmp_path / "a.json")
    for at in dice.sample(range(1, 30), 4):
        [allocator] = query("memory_profile", path, start_ns=0, end_ns=at * US + 1)["allocators"]
        assert allocator["end_bytes"] == ends[at - 1]


def write_ranks_and_their_merger(folder):
    """Two ranks with the same correlation ids, and one file of both with a label before each pid."""
    merged = Trace()
    for rank, name in enumerate(["aten::mm", "aten::bmm"]):
        trace = Trace(distributedInfo={"rank": rank, "world_size": 2})
        for n in range(4):
            at_ns = (n * 1000 + rank * 7) * US
            trace.operator(name, at_ns, 20 * US)
            trace.launch("gemm", at_ns=at_ns + US, start_ns=at_ns + 30 * US, duration_ns=(1 + rank) * 100 * US)
        trace.write(folder / f"17.5-TP-{rank}.trace.json.gz")
        merged.events += [event | {"pid": f"[TP{rank:02}] {event['pid']}"} for event in trace.events]
    return merged.write(folder / "merged-17.5.trace.json.gz")


def test_ranks_in_one_file_keep_their_own_kernels(query, tmp_path):
    rows = by_name(query("ops", write_ranks_and_their_merger(tmp_path)))
    assert {name: row["self_ns"] for name, row in rows.items()} == {"aten::mm": 400 * US, "aten::bmm": 800 * US}


def test_a_merged_file_beside_its_ranks_is_skipped(query, tmp_path):
    merged = write_ranks_and_their_merger(tmp_path)
    found = query("sessions", tmp_path)
    assert [len(session["files"]) for session in found["sessions"]] == [2]
    assert [(row["path"], "merged" in row["reason"]) for row in found["skipped"]] == [(str(merged), True)]
