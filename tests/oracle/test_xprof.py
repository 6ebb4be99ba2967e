"""Holds steps, ops, FLOPs and devices to what XProf reports for the same TPU captures, as stored by record.py.

Where a test allows a difference, docs/reference/metrics.md explains it under "Differences from XProf".
"""

import hashlib
import json
from pathlib import Path

import pytest
from support.planted import PLANTED, PLANTED_ABSENT, run_planted

US = 1_000
CAPTURES = json.loads(Path(__file__).with_name("xprof.json").read_text())["captures"]
PLANTED_CASES = [name for name in CAPTURES if name != "tpu-training"]


@pytest.fixture(scope="module")
def planted(binary, tmp_path_factory):
    if not PLANTED.is_file():
        pytest.skip(PLANTED_ABSENT)
    parent = tmp_path_factory.mktemp("planted")
    run_planted(binary, "--keep", parent, *PLANTED_CASES)
    return parent


@pytest.fixture
def capture(request, sample, name):
    folder = request.getfixturevalue("planted") / name if name in PLANTED_CASES else sample(name)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.xplane.pb")))).hexdigest()
    assert digest == CAPTURES[name]["sha256"], "the capture has changed: run python3 -m tests.oracle.record"
    return folder


def step_times(query, capture):
    return [row["duration_ns"] for row in query("steps", capture)["rows"]]


@pytest.mark.parametrize("name", ["tpu-training"])
def test_step_times(query, capture, name):
    assert step_times(query, capture) == CAPTURES[name]["steps_ns"]
    steps = query("overview", capture)["steps"]
    assert (steps["source"], steps["count"]) == ("marked", len(CAPTURES[name]["steps_ns"]))
    assert steps["mean_ns"] == sum(CAPTURES[name]["steps_ns"]) / steps["count"]


@pytest.mark.parametrize("name", ["tpu_step_of_several_programs"])
def test_a_step_of_several_programs_also_has_the_gap_before_the_next(query, capture, name):
    gap_ns = 60 * US
    assert step_times(query, capture)[:-1] == [length + gap_ns for length in CAPTURES[name]["steps_ns"][:-1]]
    assert len(step_times(query, capture)) == len(CAPTURES[name]["steps_ns"])


@pytest.mark.parametrize("name", ["tpu_hosts_that_began_at_different_steps"])
def test_the_steps_that_both_hosts_recorded(query, capture, name):
    """XProf leaves out the first steps, which only one host has."""
    gap_ns, (*others, last) = 20 * US, CAPTURES[name]["steps_ns"]
    assert step_times(query, capture)[-1 - len(others) :] == [*(length + gap_ns for length in others), last]


@pytest.mark.parametrize("name", CAPTURES)
def test_op_times(query, capture, name):
    """XProf's table also has a SparseCore's ops, if the capture ties them to the op that started them."""

    def figures(rows):
        keys = ("category", "count", "total_ns", "self_ns")
        return {(row["program_id"], row["name"]): [row[key] for key in keys] for row in rows}

    rows = query("ops", capture)["rows"]
    if name == "tpu-training":
        rows += query("ops", capture, device="/device:TPU:0 SparseCore 0")["rows"]
    assert figures(rows) == figures(CAPTURES[name]["ops"])


@pytest.mark.parametrize("name", CAPTURES)
def test_flops(query, capture, name):
    assert (query("overview", capture)["utilization"]["flops"] or 0) == CAPTURES[name]["flops"]


@pytest.mark.parametrize("name", CAPTURES)
def test_devices_and_their_idle_time(query, capture, name):
    """XProf counts only TensorCores."""
    overview = query("overview", capture)
    assert sum("SparseCore" not in device["name"] for device in overview["devices"]) == CAPTURES[name]["cores"]
    assert round(100 * (1 - overview["active"]["busy_share"]), 1) == CAPTURES[name]["idle_percent"]
