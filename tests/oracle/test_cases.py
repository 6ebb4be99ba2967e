"""The truths of the real captures in ../shared/cases, from each script's own timer or from its raw events."""

import pytest
from support import ROOT

CASES = ROOT.parent / "shared/cases"
MS = 1_000_000
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the real captures are not at ../shared/cases")


def about_ms(milliseconds, share=0.02):
    return pytest.approx(milliseconds * MS, rel=share)


@pytest.mark.parametrize(
    ("name", "count", "mean_ms"),
    [
        ("jax-mlp", 20, 38.8),
        ("jax-mlp-loader-outside-step", 20, 85.5),
        ("jax-accumulation", 20, 150),
        ("torch-accumulation-unmarked", 6, 242),
        ("torch-dataset-with-ops", 6, 49.7),
    ],
)
def test_steps(query, name, count, mean_ms):
    steps = query("overview", CASES / name)["steps"]
    assert (steps["count"], steps["mean_ns"]) == (count, about_ms(mean_ms))


def test_the_layers_of_a_forward_pass_are_no_steps(query):
    assert query("overview", CASES / "mi300-vllm-graph-capture")["steps"]["source"] == "none"


def test_a_loader_outside_the_marker_is_input_and_fails_the_gate(query):
    slow = CASES / "jax-mlp-loader-outside-step"
    assert query("overview", slow)["steps"]["parts"]["input_ns"] == about_ms(50, 0.06)
    assert query.run("compare", CASES / "jax-mlp", slow, "--fail-above", "5%").returncode == 1


def test_a_loop_of_matrix_products_is_busy(query):
    overview = query("overview", CASES / "jax-matmul-loop")
    assert overview["active"]["busy_share"] > 0.98
    assert "device_idle" not in [finding["code"] for finding in overview["findings"]]


def test_ops_that_a_pool_runs_have_one_time_on_every_page(query):
    def dots_ns(view, key):
        return sum(row[key] for row in query(view, CASES / "jax-mlp")["rows"] if row["name"].startswith("dot"))

    assert query("overview", CASES / "jax-mlp")["busy_ns"] == about_ms(750)
    assert dots_ns("ops", "self_ns") == pytest.approx(dots_ns("roofline", "time_ns"))


def test_waiting_is_matched_by_replica_group(query):
    communication = query("communication", CASES / "jax-mesh-2x2", q="all-reduce.22")
    (row,) = communication["rows"]
    assert (row["waiting_ns"], row["total_ns"]) == (about_ms(404), about_ms(818))
    assert not any("missing from the files" in note for note in communication["notes"])


def test_the_operators_of_a_dataset_are_input(query):
    assert query("overview", CASES / "torch-dataset-with-ops")["steps"]["parts"]["input_ns"] == about_ms(30.2)


def test_a_recompile_is_no_compute(query):
    """The 850 ms is a rough figure: the steps have only 778 ms outside the recompile, Python included."""
    overview = query("overview", CASES / "torch-recompile")
    (device,) = overview["devices"]
    assert (device["compute_ns"], device["compile_ns"]) == (about_ms(850, 0.15), about_ms(35_400))
    assert not [op["name"] for op in overview["top_ops"] if op["activity"] == "compile"]


def first_finding(query, name):
    return query("overview", CASES / name)["findings"][0]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("jax-mlp", "hot_op"),
        ("jax-mlp-loader-outside-step", "input_wait"),
        ("jax-accumulation", "hot_op"),
        ("jax-prefetch-queue", "input_wait"),
        ("jax-mesh-2x2", "exposed_communication"),
        ("torch-ddp-late-rank", "straggler"),
        ("torch-dataset-with-ops", "input_wait"),
        ("torch-recompile", "compiling"),
        ("mi300-vllm-graph-capture", "graph_capture"),
    ],
)
def test_the_first_finding_is_what_the_script_does(query, name, code):
    assert first_finding(query, name)["code"] == code


def test_two_long_stalls_are_the_idle_time(query):
    name = "a100-torchscript-stalls"
    longest = query("gaps", CASES / name, limit=2)["rows"]
    assert [gap["duration_ns"] for gap in longest] == [about_ms(147)] * 2
    assert first_finding(query, name)["link"]["cause"] == longest[0]["cause"]


def test_transfers_without_a_launch_were_not_launched_before_the_recording(query):
    (row,) = query("ops", CASES / "mtia-dma-without-launch", q="launched before recording began")["rows"]
    assert row["count"] < 10, "the capture has 22,361 transfers without a launch"


def test_checkpointing_is_found(query):
    findings = query("overview", CASES / "torch-checkpointing")["findings"]
    assert "rematerialization" in [finding["code"] for finding in findings]
