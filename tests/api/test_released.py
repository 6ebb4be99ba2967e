"""What release 0.1.0 documented keeps working. To break any of it, give the upgrade step in the ChangeLog."""

import json
from pathlib import Path

import pytest
from support import ROOT
from support.public_names import public_names

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())
# The example of that release's manual, followed by each of its other settings.
SETTINGS = """\
workload = dense training
tokens_per_step = 524288   # over all devices
price_per_hour = 29.52
env.nccl = 2.21.5
hardware = CPU core, SSE
label = first
samples_per_step = 128
watts = 700
target_steps = 10000000
warmup = 1
prefill = forward,prompt
decode = backward
prefill_tokens = 128
decode_tokens = 4
compiler_commit = 0a1b2c
driver = 550.54
instance_type = a3-highgpu-8g
"""


def test_every_released_name_is_still_there(binary):
    today = public_names(ROOT, binary)
    lost = {kind: set(names.split()) - today.get(kind, set()) for kind, names in RELEASED.items()}
    assert {kind: names for kind, names in lost.items() if names} == {}


def test_released_settings_keep_their_meaning(query, tmp_path):
    (tmp_path / "host.pt.trace.json.gz").write_bytes((ROOT / "examples/pytorch-cpu/host.pt.trace.json.gz").read_bytes())
    (tmp_path / "ridgeline.ini").write_text(SETTINGS)
    run = query("run", tmp_path)["run"]
    expected = {
        "name": "first",
        "workload": "dense training",
        "hardware": "CPU core, SSE",
        "price_per_hour": 29.52,
        "watts": 700,
        "target_steps": 10_000_000,
        "compiler_commit": "0a1b2c",
        "driver": "550.54",
        "instance_type": "a3-highgpu-8g",
    }
    assert {key: run[key] for key in expected} == expected
    assert (run["environment"]["nccl"], run["steps"]["warmup_count"]) == ("2.21.5", 1)
    step_s = run["step_ns"] / 1e9
    assert (run["tokens_per_s"] * step_s, run["samples_per_s"] * step_s) == pytest.approx((524288, 128))
