"""Each engine's iterations, with their phases, tokens and times."""

import json

import pytest
from support import serving
from support.samples import MS, US
from support.serving import BATCHES, GAP_NS, Batch
from support.trace import Trace
from support.xspace import Space

PHASES = [batch.phase for batch in BATCHES]
DURATIONS = [batch.duration_ns for batch in BATCHES]
TOKENS = [batch.tokens for batch in BATCHES]


def column(query, path, key, **params):
    return [row[key] for row in query("iterations", path, **params)["rows"]]


def by_phase(query, path, *keys, **params):
    return {row["phase"]: tuple(row[key] for key in keys) for row in query("serving", path, **params)["rows"]}


@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize(
    ("name", "engine", "tokens"),
    [
        (serving.vllm, "vLLM", TOKENS),
        (serving.vllm_detailed, "vLLM", TOKENS),
        (serving.tensorrt, "TensorRT-LLM", TOKENS),
        (serving.sglang, "SGLang", [300, 2, 2, 400, 3, None, 4, 4]),
    ],
)
def test_each_engine_is_timed_on_the_device(query, tmp_path, name, engine, tokens, ahead):
    names = [name(batch, number) for number, batch in enumerate(BATCHES)]
    path = serving.gpu_server(names, ahead=ahead).write(tmp_path / "host.json")
    rows = query("iterations", path)["rows"]
    assert [(row["phase"], row["tokens"], row["duration_ns"]) for row in rows] == list(
        zip(PHASES, tokens, DURATIONS, strict=True)
    )
    assert [row["gap_ns"] for row in rows] == [None] + [GAP_NS] * 7
    assert query("serving", path)["totals"]["engine"] == engine
    steps = query("steps", path)["rows"]
    assert [(step["id"], step["name"]) for step in steps] == [
        (row["step"], f"{row['phase']} {number + 1}") for number, row in enumerate(rows)
    ]


@pytest.mark.parametrize(
    ("name", "phase", "requests", "prefill_tokens", "decode_tokens", "context_tokens"),
    [
        ("execute_7_context_1(sq5sk9sqsq25sqsk45)_generation_2(sq2sk60sqsq2sqsk60)", "mixed", 3, 5, 2, 69),
        ("execute_context_0(0)_generation_2(8)", "decode", 2, 0, 8, None),
        ("execute_context_0(0)_generation_0(0)", "idle", 0, 0, 0, None),
        ("[Executor] _forward_step 9: 2 ctx reqs, 3 gen reqs", "mixed", 5, None, 3, None),
        ("[Executor] _forward_step: 2 ctx reqs, 0 gen reqs", "prefill", 2, None, 0, None),
        ("[Executor] _forward_step: 0 ctx reqs, 6 gen reqs", "decode", 6, 0, 6, None),
        ("step[MIXED bs=3 c=1 g=2 c_sq=40 c_sk=50 c_sqsq=1 c_sqsk=1 g_sq=2 g_sk=70]", "mixed", 3, 40, 2, 120),
        ("step[DECODE bs=4 g_sqsq=4 g_sqsk=90 g_sk=90]", "decode", 4, 0, 4, 90),
        ("step[TARGET_VERIFY bs=4]", "decode", 4, 0, None, None),
        ("step[DLLM_EXTEND bs=4]", "unknown", 4, None, None, None),
        ("step[IDLE bs=0]", "idle", 0, 0, 0, 0),
        ("execute_model: 3 reqs, 70 toks", "unknown", 3, None, None, None),
        ("Prefill", "prefill", None, None, 0, None),
    ],
)
def test_what_a_name_says(query, tmp_path, name, phase, requests, prefill_tokens, decode_tokens, context_tokens):
    [row] = query("iterations", serving.gpu_server([name], BATCHES[:1]).write(tmp_path / "host.json"))["rows"]
    keys = ("phase", "requests", "prefill_tokens", "decode_tokens", "context_tokens")
    assert [row[key] for key in keys] == [phase, requests, prefill_tokens, decode_tokens, context_tokens]


def test_names_that_only_resemble_an_iteration(query, tmp_path):
    names = ["execute_context_1(", "step[1]", "step[DECODE]", "prefill_attention", "decode", "execute_model: soon"]
    names += ["[Executor] _forward_step 1: 2 ctx reqs", f"execute_context_1({'9' * 30})_generation_0(0)"]
    path = serving.gpu_server(names).write(tmp_path / "host.json")
    assert not query("timeline", path)["has_serving"]
    reply = query("serving", path)
    assert reply["rows"] == [] and "Nothing marks the iterations" in reply["unavailable"]


def test_annotations_that_are_named_after_the_phases(query, tmp_path):
    path = serving.gpu_server(["prefill", "decode_step 1", "Decode"], BATCHES[:3]).write(tmp_path / "host.json")
    assert by_phase(query, path, "count", "mean_ns") == {"prefill": (1, 40 * MS), "decode": (2, 10 * MS)}


def test_an_iteration_with_several_annotations_counts_once(query, tmp_path):
    trace = serving.gpu_server([serving.vllm_detailed(batch) for batch in BATCHES])
    trace.step(0, 0, 300 * MS)
    for batch, (host_ns, launches) in zip(BATCHES, serving.schedule(BATCHES, GAP_NS, False), strict=True):
        trace.annotation(serving.sglang(batch), host_ns + US, 300 * US)
        start_ns = launches[0].start_ns
        trace.span(serving.sglang(batch), start_ns, batch.duration_ns, cat="gpu_user_annotation", pid=0, tid=7)
    path = trace.write(tmp_path / "host.json")
    assert column(query, path, "tokens") == TOKENS
    assert query("overview", path)["steps"]["count"] == len(BATCHES)


@pytest.mark.parametrize("count", [1, len(BATCHES)])
def test_work_without_launches_belongs_to_the_iteration_in_which_it_starts(query, tmp_path, count):
    trace, space = Trace(), Space()
    thread, chip = space.plane("/host:CPU").line("python3"), space.plane("/device:TPU:0")
    modules, ops = chip.line("XLA Modules"), chip.line("XLA Ops")
    for batch, (host_ns, launches) in zip(BATCHES[:count], serving.schedule(BATCHES, GAP_NS, False), strict=False):
        trace.annotation(serving.vllm(batch), host_ns, 400 * US)
        thread.event(f"execute_model: 1 reqs, {batch.tokens} toks", host_ns, 400 * US)
        modules.event("jit_step_fun(1)", launches[0].start_ns, batch.duration_ns)
        for name, _, start_ns, end_ns in launches:
            trace.kernel(name, start_ns, end_ns - start_ns)
            ops.event(name, start_ns, end_ns - start_ns)
    for path in (trace.write(tmp_path / "gpu/host.json"), space.write(tmp_path / "tpu/host.xplane.pb")):
        assert column(query, path, "duration_ns") == DURATIONS[:count]


def test_without_any_work_the_annotations_give_the_times(query, tmp_path):
    trace = Trace()
    for number, batch in enumerate(BATCHES):
        trace.annotation(serving.vllm(batch), number * 100 * MS, batch.duration_ns)
    path = trace.write(tmp_path / "host.json")
    assert (column(query, path, "duration_ns"), column(query, path, "busy_ns")) == (DURATIONS, [None] * 8)


def test_drafting_is_part_of_the_iteration_that_verifies(query, tmp_path):
    names = ["step[DRAFT bs=2]", "step[VERIFY bs=2]", "step[DRAFT_EXTEND_V2 bs=2]"] * 2
    path = serving.gpu_server(names, [Batch(decode_requests=2)] * 6).write(tmp_path / "host.json")
    assert by_phase(query, path, "count", "mean_ns", "tokens") == {"decode": (2, 30 * MS + 2 * GAP_NS, None)}


def test_the_wait_for_a_request_is_no_part_of_the_iteration_before(query, tmp_path):
    trace = Trace()
    for name, at in (("step[DECODE bs=1]", MS), ("step[EXTEND bs=1 toks=9]", 900 * MS)):
        trace.annotation(name, at, MS)
        trace.launch("gemm", at_ns=at + US, start_ns=at + MS, duration_ns=5 * MS)
    trace.launch("write_req_to_token_pool", at_ns=899 * MS, start_ns=899 * MS + US, duration_ns=US)
    path = trace.write(tmp_path / "host.json")
    assert column(query, path, "duration_ns") == [5 * MS, 7 * MS - US]
    assert query("serving", path)["totals"]["gap_ns"] is None


def test_the_steps_of_a_trainer_that_samples_stay_its_steps(query, tmp_path):
    trace = serving.vllm_server([Batch(decode_requests=2)] * 12)
    for number in range(3):
        trace.step(number, MS + number * 42 * MS, 42 * MS)
    path = trace.write(tmp_path / "host.json")
    assert [step["name"] for step in query("steps", path)["rows"]] == [f"ProfilerStep#{n}" for n in range(3)]
    assert column(query, path, "step") == [None] * 12


def test_ranks_that_run_the_same_batches_count_once(query, tmp_path):
    for rank in range(3):
        trace = serving.vllm_server(rank=rank)
        if rank == 2:  # This rank began to record one iteration late.
            trace.events = [event for event in trace.events if float(str(event["ts"])) > 42_000]
        trace.write(tmp_path / f"rank{rank}.pt.trace.json")
    assert column(query, tmp_path, "tokens") == TOKENS
    assert column(query, tmp_path, "rank_count") == [2] + [3] * 7


def test_replicas_add_up(query, tmp_path):
    steady = [Batch(decode_requests=5)] * 4
    for rank in range(4):
        serving.vllm_server(steady, rank=rank).write(tmp_path / f"dp{rank // 2}_pp0_tp{rank % 2}_rank{rank}.json")
    assert by_phase(query, tmp_path, "count", "tokens", "tokens_per_s") == {"decode": (8, 40, pytest.approx(1000))}


def test_a_fleet_is_answered_alike_from_its_summaries(query, tmp_path):
    for rank in range(16):
        serving.vllm_server(rank=rank).write(tmp_path / "fleet" / f"rank{rank}.pt.trace.json")
    one = query("serving", tmp_path / "fleet/rank0.pt.trace.json")
    for _ in range(2):
        reply = query("serving", tmp_path / "fleet")
        assert reply["rows"] == [pytest.approx(row) for row in one["rows"]]
        assert (reply["totals"]["rank_count"], reply["totals"]["replica_count"]) == (16, 1)
    assert by_phase(query, tmp_path / "fleet", "count", phase="mixed") == {"mixed": (1,)}


def test_the_processes_of_an_nsight_report(query, tmp_path):
    together = serving.nsight_server([BATCHES, BATCHES]).write(tmp_path / "tp/report.sqlite")
    assert (column(query, together, "tokens"), column(query, together, "duration_ns")) == (TOKENS, DURATIONS)
    assert by_phase(query, together, "attention_share")["decode"] == (pytest.approx(0.25),)
    apart = serving.nsight_server([BATCHES, [Batch(decode_requests=9)] * 3]).write(tmp_path / "dp/report.sqlite")
    assert by_phase(query, apart, "count", "tokens", "mean_ns")["decode"] == (5 + 3, 15 + 27, 10 * MS)


def attention(batch):
    kind = {"prefill": "p", "decode": "d", "mixed": "m"}[batch.phase]
    return [(f"RPA{each}-p_128-bq_32.{n}", MS if each == kind else 2 * US) for n, each in enumerate("dpm")]


def test_tpu_inference_takes_the_phase_from_the_kernels_that_did_work(query, tmp_path):
    kernels = [attention(batch) for batch in BATCHES]
    path = serving.tpu_server(kernels).write(tmp_path / "annotated.xplane.pb")
    assert [column(query, path, key) for key in ("phase", "tokens", "duration_ns")] == [PHASES, TOKENS, DURATIONS]
    assert column(query, path, "decode_tokens") == [0, 2, 2, 0, 3, None, 4, 4]
    bare = serving.tpu_server(kernels, annotated=False).write(tmp_path / "bare.xplane.pb")
    assert [column(query, bare, key) for key in ("phase", "tokens", "duration_ns")] == [PHASES, [None] * 8, DURATIONS]
    ops = {row["name"]: row["count"] for row in query("ops", path, phase="decode")["rows"]}
    assert ops["fusion.1"] == 2 * PHASES.count("decode")


def test_tpu_inference_takes_the_phase_from_its_batch_statistics(query, tmp_path):
    space = serving.tpu_server([[("RPA-bq_32-bkvp_32-p_128-.1", MS)]] * 8)
    space.write(tmp_path / "plugins/profile/2026_01_01/host.xplane.pb")
    assert by_phase(query, tmp_path, "count", "tokens", "decode_tokens") == {"unknown": (8, sum(TOKENS), None)}
    for number, batch in enumerate([*BATCHES, Batch(decode_requests=1)]):
        stats = {"num_prefill_tokens": batch.prefill_tokens, "num_decode_tokens": batch.decode_requests}
        text = json.dumps(stats | {"num_reqs": batch.prefill_requests + batch.decode_requests})
        file = tmp_path / f"batch_composition_stats_2026_01_01_00_00_0{number}_000000.json"
        file.write_text(text[:20] if number == 3 else text)
    assert column(query, tmp_path, "phase") == [*PHASES[:3], "unknown", *PHASES[4:]]
    assert by_phase(query, tmp_path, "prefill_tokens", "decode_tokens")["mixed"] == (100, 3)


def test_the_folder_of_all_captures_is_not_searched_for_batch_statistics(query, tmp_path):
    serving.tpu_server([[("RPA-bq_32", MS)]] * 8).write(tmp_path / "plugins/profile/2026_01_01/host.xplane.pb")
    stats = {"num_prefill_tokens": 300, "num_decode_tokens": 0, "num_reqs": 2}
    file = tmp_path / "batch_composition_stats_0.json"
    file.write_text(json.dumps(stats))
    assert column(query, tmp_path, "phase")[0] == "prefill"
    file.rename(tmp_path / "plugins/profile" / file.name)
    assert column(query, tmp_path, "phase")[0] == "unknown"


def test_jetstream_has_phases_and_no_tokens(query, tmp_path):
    path = serving.tpu_server(None, annotated=False).write(tmp_path / "host.xplane.pb")
    assert by_phase(query, path, "count", "total_ns", "tokens", "tokens_per_s") == {
        "prefill": (3, 110 * MS, None, None),
        "decode": (5, 50 * MS, None, None),
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("samples/serving-vllm-cpu", {"prefill": (1, 64, 0), "decode": (6, 0, 16), "mixed": (4, 136, 11)}),
        ("samples/serving-vllm-mixed", {"mixed": (1, 8155, 37)}),
        ("samples/serving-sglang-decode", {"decode": (1, 0, 32)}),
        ("corpus/tpu-vllm-tracejson-a", {"unknown": (1, None, None)}),
        ("corpus/tpu-vllm-tracejson-b", {"unknown": (1, None, None)}),
        ("corpus/kineto-h100-qwen-memory", {}),
    ],
)
def test_real_captures(query, corpus, name, expected):
    assert by_phase(query, corpus.parent / name, "count", "prefill_tokens", "decode_tokens") == expected
