"""Captures of runs whose steps take given times, for comparisons. Times are nanoseconds."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from .trace import Trace
from .wire import write_file
from .xspace import Space

OPERATORS = {"aten::mm": 500_000, "aten::softmax": 300_000}
IDLE_NS = 200_000

Step = Mapping[str, int]  # each operator's time on the device, and "idle"


def noisy_steps(seed: object, count: int = 40, noise: float = 0.03, slower: Step | None = None) -> list[Step]:
    """Steps of about 1 ms. Each has a pace of its own and, now and then, a stall. `slower` adds time to some parts."""
    generator = random.Random(str(seed))
    parts = {name: time + (slower or {}).get(name, 0) for name, time in (OPERATORS | {"idle": IDLE_NS}).items()}
    steps: list[Step] = []
    for number in range(count):
        pace = generator.lognormvariate(0, noise)
        step = {name: round(time * pace * generator.lognormvariate(0, noise)) for name, time in parts.items()}
        step["idle"] += 3_000_000 * (number == 0) + 400_000 * (generator.random() < 0.02)
        steps.append(step)
    return steps


def steady_steps(lengths: Sequence[int]) -> list[Step]:
    """Steps of these lengths, in which the device is busy for half of the time."""
    return [{"aten::mm": length // 2, "idle": length - length // 2} for length in lengths]


def trace_of(steps: Sequence[Step], **header: object) -> Trace:
    """A PyTorch capture with one kernel for each operator."""
    trace, start = Trace(**header), 1000
    for number, step in enumerate(steps):
        trace.step(number, start, sum(step.values()))
        at = start + step["idle"]
        for place, (name, time) in enumerate(item for item in step.items() if item[0] != "idle"):
            trace.operator(name, start + 100 * place + 1, 90)
            trace.launch(f"{name[6:]}_kernel", at_ns=start + 100 * place + 10, start_ns=at, duration_ns=time)
            at += time
        start = at
    return trace


def space_of(steps: Sequence[Step], devices: int = 1, **stats: str | float) -> Space:
    """A TPU capture. An op is named "name scope shape", or by its name alone."""
    space = Space()
    for device in range(devices):
        plane = space.plane(f"/device:TPU:{device}", plane_id=device + 1, device_type_string="TPU v6 Lite", **stats)
        marks, ops, start, ids = plane.line("Steps"), plane.line("XLA Ops"), 1000, {}
        for key in dict.fromkeys(key for step in steps for key in step if key != "idle"):
            name, scope, shape = key.split() if " " in key else (key, key, "f32[8]")
            facts: dict[str, str | int] = {"hlo_category": "loop fusion", "tf_op": f"jit(step)/{scope}/mul:"}
            facts |= {"flops": 10**9, "bytes_accessed": 10**6}
            ids[key] = plane.metadata(f"%{name} = {shape}{{0}} fusion(f32[2]{{0}} %p)", display_name=name, stats=facts)
        for number, step in enumerate(steps):
            marks.event(str(number), start, sum(step.values()))
            start += step["idle"]
            for key, time in step.items():
                if key != "idle":
                    ops.event(ids[key], start, time)
                    start += time
    return space


def write_run(folder: Path, steps: Sequence[Step], settings: str = "", **header: object) -> Path:
    trace_of(steps, **header).write(folder / "host.pt.trace.json")
    if settings:
        (folder / "ridgeline.ini").write_text(settings)
    return folder


def write_series(folder: Path) -> None:
    """24 captures, which are 30% slower from the 15th on. The 3rd has no steps, the 5th is empty, the 7th is cut short
    and the 9th is no profile."""
    for number in range(1, 25):
        steps = noisy_steps(number, count=13, noise=0.01, slower={"aten::softmax": 300_000 * (number >= 15)})
        content = space_of([{**step, "idle": IDLE_NS} for step in steps]).encode()
        flawed = {3: space_of([]).encode(), 5: b"", 7: content + content[:40], 9: b"\xff" * 64}
        write_file(folder / f"plugins/profile/2026_01_01_{number:02}_00_00/h.xplane.pb", flawed.get(number, content))
