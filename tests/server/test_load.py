"""Short forms of bench/load.py. Under the sanitizers they look for races and leaks. No time is judged."""

import json
import subprocess
import sys

import pytest
from support import ROOT


def load(binary, *arguments):
    command = [sys.executable, ROOT / "bench/load.py", *arguments, "--binary", binary]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=600).stdout)


def test_replies_stay_right_while_files_change_and_hosts_are_evicted(binary):
    figures = load(binary, "mixed", "--clients=16", "--rounds=25", "--memory-limit=8M", "--bulk=8")
    assert figures["right_answers"] > 1000
    assert all(figures[key] for key in ("replacements", "truncations", "deletions", "evictions_seen"))


def test_replies_stay_right_while_summaries_are_written_cut_and_deleted(binary):
    figures = load(binary, "mixed", "--clients=8", "--rounds=18", "--bulk=1", "--summaries")
    assert figures["right_answers"] > 400 and figures["summaries_harmed"] > 5


@pytest.mark.parametrize("view", ["op_profile", "graph"])
def test_a_file_cut_while_it_is_read_gives_no_mixed_reply(binary, view):
    """The programs lie at the end of the file, and are read last."""
    figures = load(binary, "mixed", "--clients=16", "--rounds=15", "--summaries", "--only", "tpu", view)
    assert figures["truncations"] > 10 and figures["right_answers"] > 300


def test_panning_is_measured_on_any_capture(binary, sample):
    figures = load(binary, "pan", sample("many-threads"), "--clients=2", "--rounds=2")
    assert (figures["tiles"], figures["tracks_on_screen"]) == (48, 24)
    assert 0 < figures["p50_ms"] <= figures["p99_ms"]
