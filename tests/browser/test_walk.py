"""Seeded walks through the pages: what you click is what you get. walk.py says what is checked after each move.

RIDGELINE_WALKS=20 takes twenty longer walks on each capture, with other seeds, in place of one short walk.
"""

import os
from collections.abc import Callable
from pathlib import Path

import pytest
from support.fleet import Fleet
from support.uneven_ranks import UnevenRanks
from viewer import Viewer
from walk import Walk

WALKS = int(os.environ.get("RIDGELINE_WALKS", "0"))
SEEDS = range(1, WALKS + 1) if WALKS else [0]
MOVES = 120 if WALKS else 12

GENERATED: dict[str, Callable[[Path], Path]] = {
    "10-ranks-10500-ops": lambda folder: UnevenRanks(0, ranks=10, ops=10_500).write(folder),
    "tpu-fleet": lambda folder: Fleet(hosts=17, devices=2, steps=4, layers=2, slow_input={11: 2_000_000}).write(folder),
}
REAL = ["kineto-v100-dlrm-8rank-nccl", "jax-cpu-transformer jax-cpu-transformer-wider"]
REAL_IN_LONG_WALKS = [
    "kineto-h100-qwen-memory kineto-rocm-mi300-qwen-memory",
    "kineto-h800-deepseek-train",
    "nvidia-h100-maxtext-hlo",
    "nvidia-t4-tf2-keras-a",
    "tpu-v6e-4chip-inference",
]


def check_walk(viewer: Viewer, seed: int) -> None:
    walk = Walk(viewer, seed)
    walk.run(MOVES)
    assert not walk.failures, "\n".join(walk.failures)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", GENERATED)
def test_a_walk_over_a_generated_run(view: Callable[..., Viewer], tmp_path: Path, name: str, seed: int) -> None:
    check_walk(view(GENERATED[name](tmp_path)), seed)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("names", REAL + (REAL_IN_LONG_WALKS if WALKS else []))
def test_a_walk_over_real_captures(view: Callable[..., Viewer], corpus: Path, names: str, seed: int) -> None:
    check_walk(view(*(corpus / name for name in names.split())), seed)
