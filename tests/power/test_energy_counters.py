"""A TPU's counts of energy give its power, wherever the capture carries them."""

import pytest
from pytest import approx
from support import Space
from support.samples import MS

JOULE = 10**9


def joules(cores, hbm):
    return {"vdd_core_energy_nj": round(cores * JOULE), "hbm_energy_nj": round(hbm * JOULE)}


def tpu(*, on=(), op_ms=50):
    """Four steps of 100 ms. In each, two ops use 10 J and 6 J in the cores, and 2 J each in the HBM."""
    space = Space()
    plane = space.plane("/device:TPU:0", **(joules(64, 16) if "plane" in on else {}))
    ops, programs, steps, samples = map(plane.line, ["XLA Ops", "XLA Modules", "Steps", "Energy"])
    for step in range(4):
        at = step * 100 * MS
        steps.event(str(step), at, 100 * MS, joules(16, 4) if "steps" in on else {})
        programs.event("jit_step(1)", at, 100 * MS)
        ops.event("fusion.1", at, op_ms * MS, joules(10, 2) if "ops" in on else {})
        ops.event("fusion.2", at + 50 * MS, 50 * MS, joules(6, 2) if "ops" in on else {})
    for step in range(5):
        if "totals" in on:
            samples.event("sample", step * 100 * MS, 0, joules(900 + 16 * step, 70 + 4 * step))
        if "increments" in on:
            samples.event("sample", step * 100 * MS, 0, joules(16, 4))
    return space


@pytest.mark.parametrize("on", ["ops", "steps", "plane", "totals", "increments", "ops steps plane"])
def test_each_joule_counts_once(query, tmp_path, on):
    run = query("power", tpu(on=on.split()).write(tmp_path / "h.xplane.pb"))["run"]
    assert [run[key] for key in ("energy_j", "energy_per_step_j", "mean_w")] == approx([80, 20, 200])
    assert run["whole"] and run["peak_w"] == approx(240 if on == "ops" else 200)


def test_time_without_a_count_makes_a_lower_bound(query, tmp_path):
    reply = query("power", tpu(on=["ops"], op_ms=40).write(tmp_path / "h.xplane.pb"))
    assert reply["run"]["energy_j"] == approx(80) and reply["run"]["is_lower_bound"]
    assert any("lower bounds" in note for note in reply["notes"])


def test_the_firmwares_meter_is_not_added_to_the_counts(query, tmp_path):
    space = tpu(on=["ops"])
    name = "VDD Core FW Power Meter PL1(W)"
    space.planes[0].line(name).event(name, 0, stats={"reading": 150.0})
    assert query("power", space.write(tmp_path / "h.xplane.pb"))["run"]["mean_w"] == approx(150)


def test_a_comparison_takes_its_energy_from_the_counts(query, tmp_path):
    (row,) = query("runs", tpu(on=["ops"]).write(tmp_path / "h.xplane.pb"))["rows"]
    assert (row["watts"], row["joules_per_step"]) == approx((200, 20))
