"""What each tracer option of `ridgeline capture` costs a JAX job: python bench/recording_cost.py [ROUNDS]

Run it with a Python that has JAX. It is the job itself, and captures from itself on loopback. Each option is set beside
the same steps without a capture, just before and after, in the process's CPU time.
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

PROGRAM = os.environ.get("RIDGELINE", str(Path(__file__).resolve().parents[1] / "build/ridgeline"))
DURATION_S, SETTLING_S, MEASURED_S = 1.0, 0.25, 0.5
OPTIONS = [
    "--host-tracer-level 1",
    "--host-tracer-level 2",
    "--host-tracer-level 3",
    "--python-tracer-level 1",
    "--no-hlo",
]


def make_step(width: int, layers: int, python_calls: int) -> Callable[[], None]:
    """Trains a perceptron, after some calls of a small Python function that stand for a data loader."""

    def loss(weights: Any, batch: Any) -> Any:
        for layer in weights:
            batch = jnp.tanh(batch @ layer)
        return (batch**2).mean()

    update = jax.jit(lambda weights, batch: jax.tree.map(jnp.subtract, weights, jax.grad(loss)(weights, batch)))
    weights, batch = [jnp.eye(width)] * layers, jnp.ones((width, width))

    def prepare(item: int) -> int:
        return item + 1

    def step() -> None:
        with jax.profiler.StepTraceAnnotation("train", step_num=0):
            for item in range(python_calls):
                prepare(item)
            jax.block_until_ready(update(weights, batch))

    step()
    return step


def cpu_per_step(step: Callable[[], None], seconds: float) -> tuple[float, int]:
    count, began, end = 0, time.process_time(), time.monotonic() + seconds
    while not count or time.monotonic() < end:
        step()
        count += 1
    return (time.process_time() - began) / count, count


def measure(step: Callable[[], None], target: str, option: str, logs: str) -> tuple[float, float, float]:
    """The CPU seconds of a plain step, a recorded step over that, and the bytes of the file for each step in it."""
    before, _ = cpu_per_step(step, MEASURED_S / 2)
    command = [PROGRAM, "capture", target, "--logdir", logs, "--duration", str(DURATION_S), *option.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as capture:
        _, settling_steps = cpu_per_step(step, SETTLING_S)
        during, measured_steps = cpu_per_step(step, MEASURED_S)
        folder, messages = capture.communicate()
    if capture.returncode:
        sys.exit(messages)
    after, _ = cpu_per_step(step, MEASURED_S / 2)
    size = sum(path.stat().st_size for path in Path(folder.strip()).iterdir())
    shutil.rmtree(folder.strip())
    plain = (before + after) / 2
    return plain, during / plain, size / (settling_steps + measured_steps)


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 9
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    jax.profiler.start_server(port)
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; medians of {rounds} rounds, and their range")
    for name, shape in (("large ops", (256, 4, 0)), ("small ops", (16, 16, 0)), ("Python", (16, 1, 2000))):
        step = make_step(*shape)
        with tempfile.TemporaryDirectory() as logs:
            taken = [[measure(step, f"127.0.0.1:{port}", option, logs) for option in OPTIONS] for _ in range(rounds)]
        print(f"\n{name}: {statistics.median(each[0] for row in taken for each in row) * 1e3:.3f} ms of CPU a step")
        for at, option in enumerate(OPTIONS):
            _, ratios, sizes = zip(*(row[at] for row in taken), strict=True)
            print(
                f"  {option:24} {statistics.median(ratios):5.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
                f"  {statistics.median(sizes) / 1024:7.1f} KiB a step"
            )


if __name__ == "__main__":
    main()
