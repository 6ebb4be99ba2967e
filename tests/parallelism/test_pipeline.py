"""The bubbles of a pipeline, and its slow stage or worker."""

import json

import pytest
from support.parallelism.schedules import one_f_one_b
from support.pipeline import write_pipeline
from support.ranks import MS, SEND_RECV, US, collective, data_parallel, group_args, rank_trace, write_ranks

PARTS = ("work_ns", "bubble_ns", "waiting_ns", "communication_ns", "idle_ns")


def findings(query, path):
    return {finding["code"]: finding for finding in query("overview", path)["findings"]}


@pytest.mark.parametrize(("stages", "microbatches"), [(2, 2), (4, 8), (6, 4)])
@pytest.mark.parametrize("description", ["mesh_pp", None])
def test_an_even_pipeline_has_the_bubble_of_its_schedule(query, tmp_path, stages, microbatches, description):
    reply = query("pipeline", write_ranks(tmp_path, one_f_one_b(stages, microbatches, description=description)))
    bubble = pytest.approx((stages - 1) / (microbatches + stages - 1), abs=0.003)
    assert [(row["stage"], row["bubble_share"], row["work_ns"]) for row in reply["rows"]] == [
        (stage, bubble, 2 * microbatches * 3 * MS) for stage in range(stages)
    ]
    assert (reply["slow_stage"], reply["slow_worker"], reply["bubble_share"]) == (None, None, bubble)
    assert reply["source"] == ("groups" if description else "transfers")
    assert all(sum(row[part] for part in PARTS) == row["duration_ns"] for row in reply["rows"])


@pytest.mark.parametrize("description", ["PIPELINE_MODEL_PARALLEL_GROUP", None])
@pytest.mark.parametrize(
    ("factor", "stage", "worker"),
    [
        (lambda replica, stage: 1.5 if stage == 2 else 1, 2, None),
        (lambda replica, stage: 1.5 if (replica, stage) == (1, 2) else 1, None, "rank5"),
        (lambda replica, stage: 1.08 if stage == 2 else 1, None, None),
    ],
)
def test_a_slow_stage_is_told_from_a_slow_worker(query, tmp_path, description, factor, stage, worker):
    write_ranks(tmp_path, one_f_one_b(replicas=2, factor=factor, description=description))
    reply, found = query("pipeline", tmp_path), findings(query, tmp_path)
    assert (reply["pipeline_count"], reply["slow_stage"], reply["slow_worker"]) == (2, stage, worker)
    assert [(row["pipeline"], row["stage"]) for row in reply["rows"]] == [(n % 2, n // 2) for n in range(8)]
    assert found["pipeline_bubbles"]["at_stake_ns"] == reply["bubble_ns"]
    assert found.get("pipeline_imbalance", {}).get("text") == (reply["verdict"] if stage or worker else None)
    # The other pipeline waits for a slow worker's, and that is no bubble of its own.
    assert (reply["rows"][0]["waiting_ns"] > 10 * MS) == bool(worker)


def test_one_rank_knows_its_stage_and_a_selection_narrows_the_rows(query, tmp_path):
    write_ranks(tmp_path, one_f_one_b(factor=lambda replica, stage: 1 + (stage == 3)))
    alone = query("pipeline", tmp_path / "rank2.pt.trace.json")
    assert (alone["stage_count"], alone["rows"][0]["stage"], alone["excess_ns"]) == (4, 2, None)
    chosen = query("pipeline", tmp_path, host="rank1")
    assert ([row["stage"] for row in chosen["stages"]], chosen["slow_stage"]) == ([1], 3)
    assert chosen["widened"][0]["part"] == "hosts"
    # In the first 3 ms, stage n waits n ms for its first microbatch.
    early = query("pipeline", tmp_path, start_ns=0, end_ns=3 * MS)
    assert [row["bubble_ns"] for row in early["rows"]] == [pytest.approx(n * MS, abs=10 * US) for n in range(4)]
    assert (early["slow_stage"], early["excess_ns"]) == (None, None)
    assert query("pipeline", tmp_path, step=query("steps", tmp_path)["rows"][1]["id"])["slow_stage"] == 3


def test_a_send_beside_a_receive_counts_once(query, tmp_path):
    trace = rank_trace(0, 2, {"mesh_pp": [0, 1]})
    trace.kernel("gemm", 0, 2 * MS)
    trace.kernel(SEND_RECV, MS, 4 * MS, stream=30)
    trace.kernel(SEND_RECV, 3 * MS, 2 * MS, stream=31)
    collective(trace, 5 * MS, 8 * MS)
    reply = query("pipeline", write_ranks(tmp_path, [trace]))
    assert [reply[part] / MS for part in PARTS] == [2, 3, 0, 3, 0]


@pytest.mark.parametrize("description", ["CONTEXT_PARALLEL_GROUP", "EXPERT_TENSOR_MODEL_PIPELINE_PARALLEL_GROUP", ""])
def test_a_ring_is_no_pipeline(query, tmp_path, description):
    traces = [rank_trace(rank, 8) for rank in range(4)]
    for turn in range(6):
        for trace in traces:
            trace.kernel("attention", 2 * turn * MS, MS)
            args = group_args("1", [0, 1, 2, 3], "send", description=description)
            collective(trace, (2 * turn + 1) * MS, (2 * turn + 2) * MS, args, SEND_RECV)
    reply = query("pipeline", write_ranks(tmp_path, traces))
    assert (reply["rows"], reply["bubble_ns"], "unavailable" in reply) == ([], None, True)


def test_the_page_is_offered_only_for_a_pipeline(query, tmp_path):
    paths = data_parallel(tmp_path / "plain", steps=2), write_ranks(tmp_path / "staged", one_f_one_b(2, 2))
    assert [query("timeline", path)["has_pipeline"] for path in paths] == [False, True]


@pytest.mark.parametrize("style", ["megatron", "pairs", "bare"])
@pytest.mark.parametrize("sample", ["pipeline-uneven-stages", "pipeline-slow-worker"])
def test_the_published_stage_worker_and_slowdown(query, corpus, tmp_path, sample, style):
    samples = corpus.parent / "samples"
    published = json.loads(next((samples / f"{sample}-expected").iterdir()).read_text())
    stage, by_stage = max(published["blocking_decompose_by_stage"].items(), key=lambda item: item[1])
    blamed = [int(replica) for replica, by in published["blocking_decompose_by_dp_rank"].items() if by > by_stage * 0.9]
    replicas, stages = published["job_meta"]["dp_size"], published["job_meta"]["pp_size"]
    write_pipeline(next((samples / sample).iterdir()), tmp_path, steps=3, style=style)
    reply = query("pipeline", tmp_path)
    assert (reply["pipeline_count"], reply["stage_count"]) == (replicas, stages)
    assert [(row["pipeline"], row["stage"], row["standing"]) for row in reply["rows"] if row["standing"]] == [
        (replica, int(stage), "slow stage" if len(blamed) == replicas else "slow worker") for replica in sorted(blamed)
    ]
    slowdown = reply["duration_ns"] / (reply["duration_ns"] - reply["excess_ns"])
    assert slowdown == pytest.approx(published["blocking_slowdown"], rel=0.07)
    assert {"pipeline_imbalance", "pipeline_bubbles"} <= set(findings(query, tmp_path))


def test_batches_without_a_group_neither_move_clocks_nor_join_pipelines(query, corpus, tmp_path):
    timeline = next((corpus.parent / "samples/pipeline-uneven-stages").iterdir())
    write_pipeline(timeline, tmp_path, steps=16, style="megatron")
    assert {row["clock_offset_ns"] for row in query("hosts", tmp_path)["rows"]} == {0}
    (transfers,) = query("communication", tmp_path, q="SendRecv")["rows"]
    instances = query("collective", tmp_path, id=transfers["id"], limit=9999)["rows"]
    assert {row["members"] for row in instances} <= {1, 2}
    replay = query("what_if", tmp_path, stragglers="spread")
    assert replay["replayed_ns"] / replay["predicted_ns"] == pytest.approx(1.179, rel=0.05)
    assert list(findings(query, tmp_path))[:3] == ["pipeline_imbalance", "pipeline_bubbles", "exposed_communication"]


def test_without_groups_the_gain_is_the_uneven_work(query, tmp_path):
    write_ranks(tmp_path, one_f_one_b(3, 4, description=None, factor=lambda replica, stage: 1 + (stage == 1)))
    gains = {row["code"]: row["gain_ns"] for row in query("gains", tmp_path)["rows"]}
    assert gains["pipeline_imbalance"] == pytest.approx((24 - 16) * MS, rel=0.001)
