"""What each profiler option costs a job: python bench/recording_cost.py jax|pytorch [ROUNDS]

Run it with a Python that has the framework. Steps under each option are set beside the same steps without a profiler,
just before and after, in the process's CPU time. JAX is recorded with `ridgeline capture`, on loopback.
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
from functools import partial
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("RIDGELINE", str(Path(__file__).resolve().parents[1] / "build/ridgeline"))
SETTLING_S, MEASURED_S = 0.2, 0.3
# The width and the layers of a perceptron, and the calls of a small Python function that stand for its data loader.
WORKLOADS = {"large ops": (256, 4, 0), "small ops": (16, 16, 0), "Python": (16, 1, 2000)}

Step = Callable[[], None]
Recorder = Callable[[Step, Path], tuple[float, int]]  # gives the CPU seconds of a step, and the steps in the file


def cpu_per_step(step: Step, seconds: float) -> tuple[float, int]:
    count, began, end = 0, time.process_time(), time.monotonic() + seconds
    while not count or time.monotonic() < end:
        step()
        count += 1
    return (time.process_time() - began) / count, count


def load(calls: int) -> None:
    def prepare(item: int) -> int:
        return item + 1

    for item in range(calls):
        prepare(item)


def jax_step(width: int, layers: int, calls: int) -> Step:
    import jax

    def loss(weights: Any, batch: Any) -> Any:
        for layer in weights:
            batch = jax.numpy.tanh(batch @ layer)
        return (batch**2).mean()

    gradient = jax.jit(jax.grad(loss))
    weights, batch = [jax.numpy.eye(width)] * layers, jax.numpy.ones((width, width))

    def step() -> None:
        with jax.profiler.StepTraceAnnotation("train", step_num=0):
            load(calls)
            jax.block_until_ready(gradient(weights, batch))

    return step


def jax_recorders() -> dict[str, Recorder]:
    import jax

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    jax.profiler.start_server(port)
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")

    def record(option: str, step: Step, folder: Path) -> tuple[float, int]:
        duration = str(2 * SETTLING_S + MEASURED_S)
        command = [PROGRAM, "capture", f"127.0.0.1:{port}", "-l", str(folder), "--duration", duration, *option.split()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as capture:
            time.sleep(SETTLING_S)
            result = cpu_per_step(step, MEASURED_S)
            messages = capture.communicate()[1]
        if capture.returncode:
            sys.exit(messages.decode())
        return result

    options = [*(f"--host-tracer-level {level}" for level in (1, 2, 3)), "--python-tracer-level 1"]
    return {option: partial(record, option) for option in options}


def pytorch_step(width: int, layers: int, calls: int) -> Step:
    import torch

    pairs = [(torch.nn.Linear(width, width, bias=False), torch.nn.Tanh()) for _ in range(layers)]
    model, batch = torch.nn.Sequential(*(part for pair in pairs for part in pair)), torch.ones(width, width)

    def step() -> None:
        load(calls)
        model.zero_grad()
        model(batch).square().mean().backward()

    return step


def pytorch_recorders() -> dict[str, Recorder]:
    import torch

    torch.set_num_threads(1)  # waiting threads spin, which would count as work
    print(f"PyTorch {torch.__version__} on cpu")

    def record(settings: dict[str, bool], step: Step, folder: Path) -> tuple[float, int]:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], **settings) as profiler:
            result = cpu_per_step(step, MEASURED_S / 6)  # ending a long trace takes many times as long
        profiler.export_chrome_trace(str(folder / "trace.json"))
        return result

    options = ("record_shapes", "profile_memory", "with_stack")
    return {"default": partial(record, {})} | {option: partial(record, {option: True}) for option in options}


def measure(step: Step, record: Recorder) -> tuple[float, float, float]:
    """The CPU seconds of a plain step, a recorded step over that, and the bytes of the file for each step in it."""
    folder = Path(tempfile.mkdtemp())
    try:
        before, _ = cpu_per_step(step, MEASURED_S / 3)
        during, count = record(step, folder)
        after, _ = cpu_per_step(step, MEASURED_S / 3)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    finally:
        shutil.rmtree(folder)
    plain = (before + after) / 2
    return plain, during / plain, size / count


def main() -> None:
    frameworks = {"jax": (jax_step, jax_recorders), "pytorch": (pytorch_step, pytorch_recorders)}
    if len(sys.argv) < 2 or sys.argv[1] not in frameworks:
        sys.exit(__doc__)
    make_step, make_recorders = frameworks[sys.argv[1]]
    rounds, recorders = int(sys.argv[2]) if len(sys.argv) > 2 else 7, make_recorders()
    print(f"Medians of {rounds} rounds, and their range")
    for name, shape in WORKLOADS.items():
        step = make_step(*shape)
        step()
        taken = [[measure(step, record) for record in recorders.values()] for _ in range(rounds)]
        print(f"\n{name}: {statistics.median(each[0] for row in taken for each in row) * 1e3:.3f} ms of CPU a step")
        for at, option in enumerate(recorders):
            _, ratios, sizes = zip(*(row[at] for row in taken), strict=True)
            print(
                f"  {option:24} {statistics.median(ratios):5.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
                f"  {statistics.median(sizes) / 1024:7.1f} KiB a step"
            )


if __name__ == "__main__":
    main()
