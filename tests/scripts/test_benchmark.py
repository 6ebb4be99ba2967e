"""The benchmark still runs. Its figures are not judged here."""

import json
import subprocess
import sys

from support import ROOT


def test_it_measures_any_capture(binary, query, sample):
    capture = sample("jax-gpu-2host")
    command = [sys.executable, ROOT / "bench/benchmark.py", capture, "--binary", binary, "--trials=1", "--json"]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    assert result["event_count"] == query("timeline", capture)["event_count"]
    assert all(figure["ridgeline"] > 0 for figure in result["figures"].values())


def test_it_measures_a_fleet(binary, tmp_path):
    sizes = ["--hosts=2", "--megabytes=0.02", "--trials=1"]
    command = [sys.executable, ROOT / "bench/fleet.py", tmp_path, "--binary", binary, *sizes]
    line = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120, text=True).stdout.splitlines()[1]
    assert line.startswith("2 hosts") and "again_s" in line


def test_it_asks_about_every_shape(binary):
    command = [sys.executable, ROOT / "bench/shapes.py", "--binary", binary, "--scale=0.002", "--view=overview"]
    done = subprocess.run(command, capture_output=True, check=True, timeout=120, text=True)
    assert (done.stdout.count("\noverview of a half"), done.stderr) == (13, "")
