"""The tracing library with real JAX and XProf. Each test is skipped unless $ORACLE_PYTHON, or this Python, has them."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT

PYTHON = os.environ.get("ORACLE_PYTHON", sys.executable)
DEVICE = "/device:CUSTOM:Pretend 0"
XPROF_TRACE = """
import sys
from xprof.convert import raw_to_tool_data
text, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "trace_viewer@", {"resolution": 0})
print(text.decode() if isinstance(text, bytes) else text)
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def need(module):
    if run(PYTHON, "-c", f"import importlib.util; print(bool(importlib.util.find_spec('{module}')))") != "True\n":
        pytest.skip(f"{module} is not installed")


def in_xprof(capture):
    events = json.loads(run(PYTHON, "-c", XPROF_TRACE, capture))["traceEvents"]
    processes = {e["pid"]: e["args"]["name"] for e in events if e.get("name") == "process_name"}
    return [{**event, "process": processes[event["pid"]]} for event in events if event.get("ph") in ("X", "C")]


def test_jax_collects_the_example_plug_in(binary, query, tmp_path):
    need("jax")
    script, plugin = ROOT / "examples/pretend-accelerator/with_jax.py", binary.with_name("pretend-accelerator.so")
    run(PYTHON, script, plugin, tmp_path, "--steps", "3", env=dict(os.environ, JAX_PLATFORMS="cpu"))
    timeline = query("timeline", tmp_path)
    assert (timeline["hosts"][0]["devices"], timeline["diagnostics"]) == ([DEVICE, "CPU"], [])

    rows = query("events", tmp_path, limit=10_000)["rows"]
    steps, matmuls = ([row for row in rows if row["name"] == name] for name in ("train", "pretend_matmul"))
    assert len(steps) == 3 and any(row["kind"] == "op" for row in rows)
    for step, matmul in zip(steps, matmuls, strict=True):  # on JAX's clock and on the plug-in's
        assert step["start_ns"] < matmul["start_ns"] < step["start_ns"] + step["duration_ns"] - matmul["duration_ns"]
    assert [link["name"] for link in query("event", tmp_path, id=matmuls[0]["id"])["links"]] == ["pretend_launch"]


def test_xprof_opens_what_the_library_saves(binary, query, tmp_path):
    need("xprof")
    run(binary.with_name("trace-scenarios"), "everything", tmp_path)
    (capture,) = tmp_path.rglob("*.xplane.pb")
    ours = [row for row in query("events", capture)["rows"] if row["name"] in ("sleep", "decode", "café ?<b>")]
    events = in_xprof(capture)
    theirs = [event for event in events if event["name"] in ("sleep", "decode", "café ?<b>")]
    assert len(ours) == 7
    assert sorted((e["name"], round(e["dur"] * 1000)) for e in theirs) == sorted(
        (row["name"], row["duration_ns"]) for row in ours
    )
    assert any(event["ph"] == "C" and event["name"] == "queued" for event in events)


def test_xprof_opens_what_the_host_saves(binary, tmp_path):
    need("xprof")
    plugin = binary.with_name("pretend-accelerator.so")
    capture = run(binary.with_name("ridgeline-pjrt"), plugin, tmp_path, "--duration=0", "--call=pretend_step").strip()
    (matmul,) = [event for event in in_xprof(capture) if event["name"] == "pretend_matmul"]
    assert DEVICE in matmul["process"] and matmul["dur"] >= 1500 and 300 <= matmul["ts"] < 60e6
