"""Holds steps and input time to the timers of real loops, as record_jax_loops.py and record_torch_loops.py kept them.

Each timer ran inside the profile, so the load on the recording machine is in both figures. They differ only at the
edges: the timer also sees the Python before the first recorded event and after the last one.
"""

import gzip
import json
import re
from pathlib import Path

import pytest
from support import Server

FOLDER = Path(__file__).with_name("loops")
TIMERS = json.loads((FOLDER / "answers.json").read_text())
# The edges take up to a few milliseconds of a run of some hundreds. No loop has more than 16 steps, so a step
# that is lost or counted twice changes the result by three times this share.
TOLERANCE = 0.02


@pytest.fixture(scope="module")
def steps_of(binary):
    server = Server(binary, [FOLDER])
    try:
        ids = {Path(session["name"]).name: session["id"] for session in server.get("sessions")["sessions"]}
        yield lambda name: server.get("overview", session=ids[name])["steps"]
    finally:
        server.stop()


@pytest.mark.parametrize("name", TIMERS)
def test_the_steps_are_the_turns_of_the_loop(steps_of, name):
    steps, timer = steps_of(name), TIMERS[name]
    assert steps["count"] == timer["steps"]
    assert steps["mean_ns"] * timer["steps"] == pytest.approx(timer["wall_ns"], rel=TOLERANCE)


@pytest.mark.parametrize("name", [name for name, timer in TIMERS.items() if timer["input_ns"]])
def test_input_is_the_time_that_the_loop_waited(steps_of, name):
    steps, timer = steps_of(name), TIMERS[name]
    waited_ns = sum(row["input_ns"] for row in steps["rows"])
    assert waited_ns == pytest.approx(timer["input_ns"], abs=TOLERANCE * timer["wall_ns"])


def test_no_capture_names_a_machine_or_a_path():
    for path in FOLDER.glob("*/*.gz"):
        assert not re.findall(
            rb"host_name|/(?:home|root|tmp|usr|opt)/|site-packages", gzip.decompress(path.read_bytes())
        )
