"""Runs of a program that are worked out from its kernels begin with its first op, wherever the recording began."""

import pytest
from support import Space
from support.hlo import Instruction, Program
from support.samples import MS, US

OPS = ["a.1", "b.1", "c.1", "d.1"]


def write_runs(folder, sign, missed):
    """Five runs of four kernels, as ROCm records them. The recording misses the first kernels of the first run."""
    space = Space()
    host, stream = space.plane("/host:CPU"), space.plane("/device:GPU:0").line("Stream #7(Compute)")
    python, launches = host.line("python"), host.line("Host Threads/7")
    if sign == "schedule":
        space.add_program(Program("jit_step", 1).computation("main", *(Instruction(op, "negate") for op in OPS)))
    period = (5 if sign == "pauses" else 4) * MS
    for number in range(missed, 20):
        run, place = divmod(number, 4)
        start = run * period + (place - missed) * MS
        stats = {"hlo_op": OPS[place], "hlo_module": "jit_step", "program_id": 1, "kernel_details": "regs:1"}
        stream.event(f"kernel{place}", 100 * US + start, MS, stats | {"correlation_id": number + 1})
        if sign == "calls":
            launches.event("hipLaunchKernel", start + 10 * US, US, {"correlation_id": number + 1})
            if place == 0:
                python.event("GpuExecutable::ExecuteThunks", start, 3500 * US)
    return space.write(folder / "h.xplane.pb")


@pytest.mark.parametrize("missed", [0, 1, 3])
@pytest.mark.parametrize("sign", ["schedule", "calls", "pauses"])
def test_runs_begin_with_the_programs_first_op(query, tmp_path, sign, missed):
    path = write_runs(tmp_path, sign, missed)
    runs = query("events", path, q="jit_step(1)", derived=1, sort="start_ns")["rows"]
    assert [row["duration_ns"] for row in runs] == [(4 - missed) * MS] + [4 * MS] * 4
    steps = query("steps", path)["rows"]
    assert [row["start_ns"] for row in steps] == [row["start_ns"] for row in runs[bool(missed) :]]
    assert "Nothing shows" not in query("steps", path)["basis"]


@pytest.mark.parametrize(("missed", "count"), [(0, 5), (1, 4), (3, 4)])
def test_without_a_sign_steps_are_whole_periods_and_say_so(query, tmp_path, missed, count):
    steps = query("steps", write_runs(tmp_path, "none", missed))
    assert [row["duration_ns"] for row in steps["rows"]] == [4 * MS] * count
    assert "Nothing shows with which op a run begins" in steps["basis"]


def test_compiling_before_a_tpus_first_step_is_in_no_step_and_is_reported(query, tmp_path):
    space = Space()
    space.plane("/host:CPU").line("python").event("backend_compile", 0, 50 * MS)
    tpu = space.plane("/device:TPU:0")
    steps, ops = tpu.line("Steps"), tpu.line("XLA Ops")
    for number in range(4):
        steps.event(str(number), (50 + number) * MS, MS, {"group_id": number})
        ops.event("fusion", (50 + number) * MS, MS)
    overview = query("overview", space.write(tmp_path / "h.xplane.pb"))
    assert (overview["steps"]["mean_ns"], overview["devices"][0]["compile_ns"]) == (MS, 50 * MS)
    assert any("Compiling takes 50 ms" in note for note in overview["notes"])
