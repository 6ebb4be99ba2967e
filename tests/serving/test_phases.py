"""The figures of each phase, the phase as a part of the selection, and comparisons of servers."""

import pytest
from support import serving
from support.samples import MS, US
from support.serving import BATCHES, GAP_NS, Batch
from support.trace import Trace


@pytest.fixture
def server(tmp_path):
    return serving.vllm_server(ahead=True).write(tmp_path / "server/host.json")


def test_the_figures_of_each_phase(query, server):
    reply = query("serving", server)
    keys = ("phase", "count", "mean_ns", "p99_ns", "tokens", "tokens_per_s", "stalled_ns")
    assert [[row[key] for key in keys] for row in reply["rows"]] == [
        ["prefill", 2, 45 * MS, 50 * MS, 700, pytest.approx(700 / 0.09), 50 * MS],
        ["decode", 5, 10 * MS, 10 * MS, 15, pytest.approx(300), 0],
        ["mixed", 1, 20 * MS, 20 * MS, 103, pytest.approx(5150), 10 * MS],
    ]
    parts = ("matmul", "attention", "experts", "communication", "other", "sampling")
    for row in reply["rows"]:
        assert [row[f"{part}_share"] for part in parts] == pytest.approx([0.4, 0.25, 0.15, 0.1, 0.06, 0.04])
        assert row["bandwidth_share"] is None and "known for only 0%" in row["bandwidth_note"]
    totals, wall_ns = reply["totals"], 160 * MS + 7 * GAP_NS
    assert (totals["wall_ns"], totals["gap_ns"], totals["stalled_ns"]) == (wall_ns, 6 * GAP_NS, 60 * MS)
    assert (totals["token_gap_p50_ns"], totals["token_gap_p99_ns"]) == (10 * MS + GAP_NS, 60 * MS + 2 * GAP_NS)
    assert totals["decode_tokens_per_s"] == pytest.approx(18 / wall_ns * 1e9)
    assert totals["first_token_ns"] == pytest.approx(110 * MS / 3)
    assert [(row["phase"], row["size"], row["count"]) for row in reply["sizes"]] == [
        ("prefill", 512, 2),
        *(("decode", size, count) for size, count in ((2, 2), (3, 1), (4, 2))),
        ("mixed", 128, 1),
    ]


def test_a_prefill_after_the_last_request_has_finished_stalls_nothing(query, tmp_path):
    batches = [Batch(1, 100), Batch(decode_requests=1)] * 2
    totals = query("serving", serving.vllm_server(batches).write(tmp_path / "host.json"))["totals"]
    assert (totals["stalled_ns"], totals["token_gap_p99_ns"]) == (0, None)


def test_decode_against_the_memory_ceiling_is_the_rooflines_figure(query, tmp_path):
    trace = Trace()
    shapes = {"Input Dims": [[1, 10_000], [10_000, 50_000]], "Input type": ["c10::BFloat16"] * 2}
    for number, batch in enumerate([Batch(decode_requests=1), Batch(1, 9), Batch(decode_requests=1)]):
        trace.annotation(serving.vllm(batch), number * MS, MS)
        trace.operator("aten::mm", number * MS + US, 20 * US, shapes)
        trace.launch("gemm", at_ns=number * MS + 2 * US, start_ns=number * MS + 100 * US, duration_ns=800 * US)
    path = trace.write(tmp_path / "host.json")
    [decode] = query("serving", path, phase="decode", peak="hbm:2T")["rows"]
    assert decode["bandwidth_share"] == pytest.approx(0.5, rel=1e-3)
    run = query("roofline", path, phase="decode", peak="hbm:2T")["utilization"]
    assert decode["bandwidth_share"] == pytest.approx(run["bandwidth_share"])
    assert "bandwidth is unknown" in query("serving", path)["rows"][0]["bandwidth_note"]


def test_views_are_narrowed_to_the_work_that_a_phase_launched(query, server):
    for phase, count, busy_ns in (("prefill", 2, 90 * MS), ("decode", 5, 50 * MS), ("mixed", 1, 20 * MS)):
        overview = query("overview", server, phase=phase)
        assert (overview["steps"]["count"], overview["busy_ns"], "widened" in overview) == (count, busy_ns, False)
        assert sum(row["total_ns"] for row in query("kernels", server, phase=phase)["rows"]) == busy_ns
        assert query("ops", server, phase=phase)["self_ns"] == busy_ns
        assert query("events", server, phase=phase, q="execute_")["total"] == count
        sql = "SELECT sum(duration_ns) AS ns FROM events WHERE kind = 'kernel'"
        assert query("sql", server, phase=phase, query=sql)["rows"] == [{"ns": busy_ns}]
        assert query("sql", server, phase=phase, query="SELECT count(*) AS n FROM iterations")["rows"] == [{"n": count}]
    assert [gap["duration_ns"] for gap in query("gaps", server, phase="mixed")["rows"]] == [GAP_NS]
    assert "chosen phase" in query("steps", server, phase="unknown")["unavailable"]


def test_communication_by_phase(query, tmp_path):
    for rank in range(2):
        serving.vllm_server(ahead=True, rank=rank).write(tmp_path / f"rank{rank}.pt.trace.json")
    for phase, count, total_ns in (("prefill", 2, 18 * MS), ("decode", 5, 10 * MS), ("unknown", 0, 0)):
        reply = query("communication", tmp_path, phase=phase)
        assert (reply["total_ns"], reply["exposed_ns"], "widened" in reply) == (total_ns, total_ns, False)
        assert sum(row["total_ns"] for row in reply["rows"]) == total_ns
        assert query("communication", tmp_path, phase=phase, group="step")["total"] == count


def test_the_phase_intersects_the_other_parts(query, server):
    assert query("iterations", server, phase="decode", end_ns=70 * MS)["total"] == 2
    assert query("kernels", server, phase="decode", step="decode 2")["total"] == len(serving.KERNELS)
    assert query("kernels", server, phase="prefill", step="decode 2")["total"] == 0


@pytest.mark.parametrize("view", ["utilization", "critical_path", "memory_profile", "power", "ceilings"])
def test_other_views_say_that_they_cover_all_phases(query, server, view):
    reply = query(view, server, phase="decode")
    assert [each["part"] for each in reply.pop("widened")] == ["phase"]
    assert reply == query(view, server)


def test_a_phase_of_a_run_that_serves_nothing_is_empty(query, sample):
    for name in ("pytorch-gpu", "tpu-training"):
        overview = query("overview", sample(name), phase="decode")
        assert (overview["busy_ns"], overview["steps"]["count"], overview["findings"]) == (0, 0, [])
        assert "chosen phase" in query("ops", sample(name), phase="decode")["unavailable"]


def test_the_terminal_report_lists_the_phases(query, server):
    assert "decode: 5 iterations, median 10 ms, p99 10 ms, 300 tokens/s" in query.raw("report", server).decode()


def test_an_iteration_is_no_scope_of_its_ops(query, server):
    assert [row["name"] for row in query("ops", server, group="scope")["rows"]] == ["(no scope)"]


def test_a_run_takes_its_rates_from_the_capture(query, server):
    totals = query("serving", server)["totals"]
    run = query("run", server, watts=500, price_per_hour=36)["run"]
    assert run["first_token_ns"] == pytest.approx(totals["first_token_ns"])
    assert run["tokens_per_s"] == pytest.approx(totals["decode_tokens_per_s"])
    assert run["tokens_per_joule"] == pytest.approx(run["tokens_per_s"] / 500)
    assert run["tokens_per_dollar"] == pytest.approx(run["tokens_per_s"] * 100)
    assert (run["decode_ns"], run["decode_tokens_per_s"]) == pytest.approx((10 * MS + GAP_NS, 3 / 0.0105))
    assert run["prefill_tokens_per_s"] == pytest.approx(800 / 0.11)
    typed = query("run", server, decode_tokens=21, prefill_tokens=11)["run"]
    assert (typed["tokens_per_s"], typed["prefill_tokens_per_s"]) == pytest.approx((2000, 300))


def test_servers_with_other_mixes_of_requests_compare_phase_against_phase(query, tmp_path):
    decodes = [Batch(decode_requests=2)] * 6
    serving.vllm_server(decodes * 2, ahead=True).write(tmp_path / "calm/host.json")
    serving.vllm_server([*decodes, *BATCHES, *BATCHES], ahead=True).write(tmp_path / "busy/host.json")
    serving.vllm_server([Batch(1, 400)] * 4, ahead=True).write(tmp_path / "prompts/host.json")
    for run, baseline in (("busy", "calm"), ("calm", "busy")):
        reply = query("compare", tmp_path, session=run, baseline=baseline, fail_above="5%")
        assert (reply["step"]["change_ns"], reply["verdict"]) == (0, "same")
    reply = query("compare", tmp_path, session="busy", baseline="prompts", phase="prefill")
    assert (reply["step"]["baseline_ns"], reply["decode"]["time_ns"]) == (50 * MS + GAP_NS, None)
    assert query("compare", tmp_path, session="calm", baseline="prompts")["verdict"] == "unknown"


def test_a_trend_follows_decode(query, tmp_path):
    decodes = [Batch(decode_requests=2)] * 4
    for number in (1, 2):
        batches = [*[Batch(1, 400)] * number, *decodes]
        serving.vllm_server(batches, ahead=True).write(tmp_path / f"job/{number}/host.json")
    assert [row["step_mean_ns"] for row in query("trend", tmp_path, series="job")["rows"]] == [10 * MS + GAP_NS] * 2
