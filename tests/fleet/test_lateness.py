"""What a late rank costs, how sure the verdict is, and what ranks are called."""

import re

import pytest
from support.ranks import ALL_REDUCE, MS, US, data_parallel, group_args, rank_trace, write_ranks


def finding(query, path, code):
    return next((each for each in query("overview", path)["findings"] if each["code"] == code), None)


def test_buckets_in_flight_together_are_late_once(query, tmp_path):
    """Rank 1 is 6 ms late to each of three all-reduces, which rank 0 has all begun by then."""
    traces = [rank_trace(rank, 2) for rank in range(2)]
    for step in range(5):
        for rank, trace in enumerate(traces):
            trace.step(step, step * 10 * MS, 10 * MS)
            for bucket in range(3):
                start, end = step * 10 * MS + bucket * 100 * US + rank * 6 * MS, (step + 1) * 10 * MS - MS
                trace.kernel(ALL_REDUCE, start, end - start, stream=bucket, args=group_args(str(bucket), [0, 1]))
    reply = query("hosts", write_ranks(tmp_path, traces))
    assert ([row["late_ns"] for row in reply["rows"]], reply["evidence"]["excess_ns"]) == ([0, 30 * MS], 30 * MS)
    assert query("heat_map", tmp_path)["rows"][1]["values_ns"] == [6 * MS] * 5


def test_a_real_rank_that_sleeps_puts_its_sleep_at_stake(query, corpus):
    path = corpus.parent / "cases/torch-ddp-late-rank"
    straggler = finding(query, path, "straggler")
    assert straggler["at_stake_ns"] == pytest.approx(600 * MS, rel=0.05) and "for rank 1," in straggler["text"]
    late, steps = (query("heat_map", path, measure=measure)["rows"][1]["values_ns"] for measure in ("late", "step"))
    assert all(0 <= lateness <= step for lateness, step in zip(late, steps, strict=True))


def test_no_cause_is_larger_than_the_idle_time_that_it_explains(query, corpus):
    text = finding(query, corpus.parent / "cases/torch-ddp-late-rank", "device_idle")["text"]
    idle, *causes = (float(number) for number in re.findall(r"([\d.]+) ms", text))
    assert "gloo" not in text and all(cause <= idle for cause in causes)


def test_one_step_makes_the_latest_rank_only_a_suspect(query, corpus):
    reply = query("hosts", corpus / "kineto-v100-dlrm-8rank-nccl")
    last = reply["rows"][7]
    assert (reply["straggler"], reply["suspect"], last["standing"]) == (None, last["name"], "suspect")
    for part in ("rank 7", "6.46 ms late", "5 of 8", "rank 2 is 4.72 ms late", "only 1 step"):
        assert part in reply["verdict"]


def test_ranks_are_labelled_unless_two_files_state_the_same_one(query, tmp_path):
    data_parallel(tmp_path, 2, 2)
    for rows in (query("hosts", tmp_path)["rows"], query("timeline", tmp_path)["hosts"]):
        assert [(row["name"], row["label"]) for row in rows] == [("rank0", "rank 0"), ("rank1", "rank 1")]
    (tmp_path / "rank2.pt.trace.json").write_bytes((tmp_path / "rank1.pt.trace.json").read_bytes())
    rows = query("hosts", *sorted(tmp_path.iterdir()))["rows"]
    assert [row["label"] for row in rows] == [row["name"] for row in rows]
