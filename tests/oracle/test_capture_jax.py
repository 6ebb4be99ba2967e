"""`ridgeline capture` against two real JAX processes, and XProf on what it wrote. Skipped unless both are installed,
in this Python or in the one that $ORACLE_PYTHON names."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

PYTHON = os.environ.get("ORACLE_PYTHON", sys.executable)
READ_WITH_XPROF = """
import json, pathlib, sys
from xprof.convert import raw_to_tool_data
found = {}
for path in pathlib.Path(sys.argv[1]).glob("*.xplane.pb"):
    events = json.loads(raw_to_tool_data.xspace_to_tool_data([str(path)], "trace_viewer", {})[0])["traceEvents"]
    found[path.name.removesuffix(".xplane.pb")] = sum("step_num" in event.get("args", {}) for event in events)
print(json.dumps(found))
"""


def need(module):
    script = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    if subprocess.run([PYTHON, "-c", script], check=False).returncode:
        pytest.skip(f"{module} is not installed: set ORACLE_PYTHON")


@pytest.fixture(scope="module")
def jobs():
    need("jax")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [first.getsockname()[1], second.getsockname()[1]]
    with ExitStack() as stack:
        for port in ports:
            command = [PYTHON, Path(__file__).with_name("training_job.py"), str(port)]
            job = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"JAX_PLATFORMS": "cpu"})
            stack.enter_context(job)
            stack.callback(job.kill)
            assert job.stdout.readline() == b"training\n"
        yield [f"127.0.0.1:{port}" for port in ports]


@pytest.fixture
def capture(query, tmp_path):
    def run(*words):
        done = query.run("capture", "--logdir", tmp_path, "--duration", 1, *words)
        assert done.returncode == 0, done.stderr
        return Path(done.stdout.decode().strip())

    return run


def steps_by_host(query, folder):
    return {
        path.name.removesuffix(".xplane.pb"): sum(
            row["name"] == "train" for row in query("events", path, q="train", limit=100_000)["rows"]
        )
        for path in folder.iterdir()
    }


def test_two_jobs_are_one_session(jobs, capture, query):
    folder = capture(*jobs)
    steps = steps_by_host(query, folder)
    assert set(steps) == {job.replace(":", "_") for job in jobs} and min(steps.values()) >= 3
    assert query("overview", folder)["steps"]["source"] == "marked"
    assert query("timeline", folder)["duration_ns"] < 1.5e9  # one after the other they would take 2 s
    assert any("train_step" in row["name"] for row in query("modules", folder)["rows"])


def test_xprof_sees_the_same_steps(jobs, capture, query):
    need("xprof")
    folder = capture(*jobs)
    ours = steps_by_host(query, folder)
    theirs = subprocess.run([PYTHON, "-c", READ_WITH_XPROF, folder], stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(theirs.splitlines()[-1]) == ours


def test_the_levels_take_effect(jobs, capture, query):
    plain, python = capture(jobs[0], "--no-hlo"), capture(jobs[0], "--python-tracer-level", 1)
    assert query("events", plain, q="load_batch")["total"] == 0 < query("events", python, q="load_batch")["total"]
    assert query("timeline", python)["has_programs"] and not query("timeline", plain)["has_programs"]


def test_a_job_that_is_being_profiled_is_busy(jobs, binary, capture, query, tmp_path):
    command = [binary, "capture", jobs[0], "--logdir", tmp_path, "--duration", "1m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as first:
        try:
            assert b"recording" in first.stderr.readline()
            second = query.run("capture", *jobs, "--logdir", tmp_path, "--duration", 0.3)
        finally:
            first.terminate()
    assert second.returncode == 1 and f"{jobs[0]}: busy" in second.stderr.decode()
    assert [path.name for path in tmp_path.rglob("*.pb")] == [jobs[1].replace(":", "_") + ".xplane.pb"]
    capture(jobs[0])  # stopping the first has freed the job
