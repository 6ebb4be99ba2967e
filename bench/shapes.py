#!/usr/bin/env python3
"""Asks every view, as its page does, about captures of awkward shapes, and says how its time grows.

Each shape is generated at a quarter of its size and at its whole size. An exponent of 1 is linear and 2 is quadratic.
It comes from the server's CPU time, which other work on the machine disturbs less than the wall clock. `load` runs to
the answer of `timeline`. The other views follow in one server, so each finds what those above it have built. It needs
Linux.
"""

import argparse
import contextlib
import math
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import Line, Plane, Server, Space, Unsigned, find_binary, wire

GROWTH = 4
ROW_LIMIT, OP_LIMIT = 100_000, 10_000  # as in static/widgets/columns.js
SHORTEST_JUDGED_MS, GOAL_MS = 20, 300
US = 1000
Params = dict[str, object]

# A step is written once and played many times. In an XSpace its number is the high bytes of each time, and in JSON the
# leading digits.


def play_line(line: Line, events: list[tuple[int, int, int]], steps: int, low_bytes: int) -> None:
    """Plays (metadata id, start_ns, duration_ns) once in each of `steps` periods of 128 ** low_bytes picoseconds."""
    pieces = [b""]
    for metadata_id, start_ns, duration_ns in events:
        low = bytes(start_ns * 1000 >> 7 * place & 127 | 128 for place in range(low_bytes))
        head, tail = wire.integer(1, metadata_id) + b"\x10" + low, wire.integer(3, duration_ns * 1000)
        pieces[-1] += wire.header(4, len(head) + 3 + len(tail)) + head
        pieces.append(tail)
    line.events += [wire.varint((1 << 14) + step).join(pieces) for step in range(steps)]


def tpu_op(plane: Plane, number: int) -> int:
    name = f"all-reduce.{number}" if number % 50 == 49 else f"fusion.{number}"
    stats = {
        "hlo_category": "all-reduce" if number % 50 == 49 else "loop fusion",
        "program_id": Unsigned(1),
        "flops": 1000 + number,
        "bytes_accessed": 4096,
        "tf_op": f"jit(step)/layer_{number // 100}/part_{number % 10}/mul:",
        "source": f"/src/model.py:{number % 5000}",
    }
    return plane.metadata(f"%{name} = f32[1024]{{0}} {name.split('.')[0]}(f32[1024]{{0}} %x)", name, stats)


def tpu_space(ops: int, steps: int, pitch_ns: int, low_bytes: int) -> Space:
    """Each op is followed by a gap of half the pitch."""
    space = Space("host")
    plane = space.plane("/device:TPU:0", device_type_string="TPU v4")
    play_line(plane.line("XLA Modules"), [(plane.metadata("jit_step(1)"), 0, ops * pitch_ns)], steps, low_bytes)
    runs = [(tpu_op(plane, number), number * pitch_ns, pitch_ns // 2 - number % 97) for number in range(ops)]
    play_line(plane.line("XLA Ops"), runs, steps, low_bytes)
    return space


def ops_xspace(size: int) -> bytes:
    return tpu_space(size, 4, 4 * US, 6).encode()


def line_xspace(size: int) -> bytes:
    return tpu_space(200, size // 200, US, 4).encode()


def threads_xspace(size: int) -> bytes:
    space = tpu_space(100, 5, 300 * US, 5)
    plane = space.plane("/host:CPU")
    work = [(plane.metadata(f"Work{number % 7}"), number * 300 * US, 250 * US) for number in range(100)]
    play_line(plane.line("python"), [(plane.metadata("BlockUntilReady"), 0, 30_000 * US)], 5, 5)
    play_line(first := plane.line("worker/0"), work, 5, 5)
    for thread in range(1, size):
        plane.line(f"worker/{thread}", timestamp_ns=thread).events = first.events
    return space.encode()


def stacks_xspace(size: int) -> bytes:
    space = tpu_space(size, 100, 4 * US, 5)
    plane = space.plane("/host:CPU")
    frames = [(plane.metadata(f"$model.py:{n} call_{n}"), n * 2 * US, (size - n) * 4 * US) for n in range(size)]
    play_line(plane.line("python"), frames, 100, 5)
    return space.encode()


def steps_xspace(size: int) -> bytes:
    space = tpu_space(8, size, 30 * US, 4)
    plane = space.planes[-1]
    line = plane.line("Steps")
    for step in range(size):
        start_ps = ((1 << 14) + step) << 28
        event = wire.integer(1, plane.metadata(str(step))) + wire.integer(2, start_ps) + wire.integer(3, 250_000_000)
        line.events.append(wire.header(4, len(event)) + event)
    return space.encode()


def overlap_xspace(size: int) -> bytes:
    """Every span of a line begins before any has ended, and none holds another."""
    space = tpu_space(size // 20, 4, 100 * US, 6)
    for plane, line in (space.planes[-1], "Async XLA Ops"), (space.plane("/host:CPU"), "python"):
        spans = [(plane.metadata(f"transfer.{n % 100}"), n * 2 * US, size * 2 * US) for n in range(size)]
        play_line(plane.line(line), spans, 4, 6)
    return space.encode()


class Step:
    """One step of a PyTorch trace, in which @ stands for the step's number. Times are microseconds."""

    def __init__(self, digits: int) -> None:
        self.digits, self.launches = digits, 0
        self.events: list[str] = []

    def span(self, category: str, name: str, start: int, duration: int, tid: int = 1, args: str = "") -> None:
        pid = 0 if category == "kernel" else 1
        self.events.append(
            f'{{"ph":"X","cat":"{category}","name":"{name}","pid":{pid},"tid":{tid},'
            f'"ts":@{start:0{self.digits}},"dur":{duration},"args":{{{args}}}}}'
        )

    def operator(self, number: int, start: int, tid: int = 1, stream: int = 7) -> None:
        """It takes 4 µs, and its kernel the 2 µs after that."""
        self.launches += 1
        link = f'"correlation":@{self.launches:06}'
        shapes = f'"Input Dims":[[{number + 1},64],[64,64]],"Input type":["float","float"]'
        self.span("cpu_op", f"custom::op_{number}" if number % 10 else "aten::mm", start, 4, tid, shapes)
        self.span("cuda_runtime", "cudaLaunchKernel", start + 1, 2, tid, link)
        self.span("kernel", f"kernel_{number}", start + 4, 2, stream, f'"device":0,"stream":{stream},{link}')

    def allocation(self, start: int, number: int) -> None:
        held = 512 * (number + 1)
        args = f'"Device Type":1,"Device Id":0,"Addr":{held},"Bytes":512,"Total Allocated":{held}'
        self.events.append(
            f'{{"ph":"i","cat":"cpu_instant_event","name":"[memory]","pid":1,"tid":1,'
            f'"ts":@{start:0{self.digits}},"args":{{{args}}}}}'
        )

    def play(self, steps: int, separator: str = ",\n") -> bytes:
        self.span("user_annotation", "ProfilerStep#@", 0, 10**self.digits)
        text = separator.join(self.events)
        events = separator.join(text.replace("@", str(step + 1)) for step in range(steps))
        return f'{{"traceEvents":[{events}]}}'.encode()


def ops_trace(size: int) -> bytes:
    step = Step(6)
    for number in range(size):
        step.operator(number, number * 8)
    return step.play(2)


def line_trace(size: int) -> bytes:
    """One thread and one stream, in a file without a line break."""
    step = Step(3)
    for number in range(100):
        step.operator(number, number * 8)
    return step.play(size // 300, ",")


def threads_trace(size: int) -> bytes:
    step = Step(6)
    step.span("cuda_runtime", "cudaDeviceSynchronize", 0, size * 200)
    for thread in range(size):
        step.span("python_function", "worker.py(1): run", thread * 200, 190, thread + 2)
        for number in range(5):
            step.operator(number, thread * 200 + number * 8, thread + 2, stream=thread)
    return step.play(5)


def stacks_trace(size: int) -> bytes:
    step = Step(len(str(size * 9)))
    for depth in range(size):
        name = f"model.py({depth}): forward" if depth % 4 else f"nn.Module: Block_{depth}"
        step.span("python_function", name, depth * 8, (size - depth) * 9)
        step.operator(depth % 20, depth * 8 + 1)
    return step.play(25)


def recursion_trace(size: int) -> bytes:
    """Frames, annotations and operators that all nest, so each operator has a stack of its own."""
    step = Step(len(str(size * 24)))
    for depth in range(size):
        start, length = depth * 12, (size - depth) * 24 - 12
        step.span("python_function", "torch/walk.py(1): visit", start, length)
        step.span("user_annotation", "level", start + 1, length - 2)
        step.span("cpu_op", f"custom::nest_{depth % 100}", start + 2, length - 4)
        step.operator(depth % 20, start + 3)
        step.allocation(start + 4, depth)
    return step.play(1)


def steps_trace(size: int) -> bytes:
    step = Step(2)
    step.operator(0, 10)
    step.operator(1, 50)
    return step.play(size)


def overlap_trace(size: int) -> bytes:
    step = Step(6)
    for number in range(size):
        step.span("user_annotation", f"request {number % 100}", number * 8, size * 8)
        step.span("kernel", "ncclDevKernel_SendRecv", number * 8, size * 8, 8, '"device":0,"stream":8')
        step.operator(number % 20, number * 8 + 1)
    return step.play(2)


SHAPES: dict[str, tuple[Callable[[int], bytes], int, str]] = {
    "ops.xplane.pb": (ops_xspace, 100_000, "distinct ops"),
    "ops.trace.json": (ops_trace, 100_000, "distinct operators and kernels"),
    "threads.xplane.pb": (threads_xspace, 2000, "threads"),
    "threads.trace.json": (threads_trace, 2000, "threads and streams"),
    "stacks.xplane.pb": (stacks_xspace, 2000, "frames deep"),
    "stacks.trace.json": (stacks_trace, 2000, "frames deep"),
    "recursion.trace.json": (recursion_trace, 40_000, "levels of recursion"),
    "line.xplane.pb": (line_xspace, 3_000_000, "events on one line"),
    "line.trace.json": (line_trace, 480_000, "events on one line of text"),
    "steps.xplane.pb": (steps_xspace, 100_000, "steps"),
    "steps.trace.json": (steps_trace, 50_000, "steps"),
    "overlap.xplane.pb": (overlap_xspace, 20_000, "spans in flight"),
    "overlap.trace.json": (overlap_trace, 20_000, "spans in flight"),
}


def questions(server: Server, timeline: Any) -> Iterator[tuple[str, str, Params]]:
    """A name, a view and its parameters, for what each page asks when it opens and on the likely clicks."""
    tracks = [track for track in timeline["tracks"] if track["role"] != "counter"]
    screen = ",".join(track["id"] for track in tracks[:48])
    whole = {"start_ns": 0, "end_ns": math.ceil(timeline["duration_ns"])}
    table: Params = {"limit": ROW_LIMIT}
    ops: Params = {"limit": OP_LIMIT}
    yield "tile", "tile", {"level": 0, "index": 0, "tracks": screen}
    yield "overview", "overview", {}
    for name, on_device in ("device", True), ("host", False):
        own = [track for track in tracks if track["device"] == on_device and not track["derived"]]
        if own:
            track = max(own, key=lambda track: track["event_count"])
            yield f"event on the {name}", "event", {"id": f"{track['id']}-{track['event_count'] - 1}"}
    yield "search", "events", {"q": "n", "limit": 1}
    yield "selection", "selection", {"tracks": screen, "sort": "-self_ns", **whole}
    yield "steps", "steps", {"limit": 1000}
    yield "ops by category", "ops", {"group": "category", "limit": 1}
    yield "op_profile", "op_profile", ops
    yield "op_profile by scope", "op_profile", {"by": "scope", **ops}
    yield "ops", "ops", {"group": "op", **ops}
    yield "ops on the host", "ops", {"group": "op", "side": "host", **ops}
    for op in server.get("ops", limit=1)["rows"]:
        yield "op", "op", {"op": op["name"], "program_id": op["program_id"], "limit": 1000}
    yield "gaps", "gaps", {"limit": 2000}
    for view in "kernels", "roofline":
        yield view, view, ops
    for view in "input", "utilization", "counters", "communication", "hosts", "power", "modules":
        yield view, view, table
    yield "utilization_curve", "utilization_curve", {"buckets": 400}
    for view in "memory_profile", "heat_map", "ceilings":
        yield view, view, {}
    yield "run", "run", {"limit": 0}
    yield "compare", "compare", {"baseline": server.session, **ops}
    yield "overview of a half", "overview", whole | {"end_ns": whole["end_ns"] // 2}


@dataclass
class Timing:
    wall_ms: float
    cpu_ms: float
    size_bytes: int


def time_view(server: Server, view: str, params: Params) -> Timing:
    clock = ~server.process.pid << 3 | 2  # what clock_getcpuclockid() gives
    target = server.target(view, **params)
    wall_s, cpu_s = time.perf_counter(), time.clock_gettime(clock)
    reply = server.request(target)
    wall_s, cpu_s = time.perf_counter() - wall_s, time.clock_gettime(clock) - cpu_s
    if reply.status >= 500:
        print(f"{urllib.parse.unquote(target)[:200]}: {reply.body[:200].decode()}", file=sys.stderr)
    return Timing(wall_s * 1e3, cpu_s * 1e3, len(reply.body))


def measure(capture: Path, args: argparse.Namespace) -> dict[str, tuple[Timing, Timing]]:
    """Each question's first answer, and its second."""
    server = Server(args.binary, [capture], ["--no-index"])
    try:
        timings = {"load": (time_view(server, "timeline", {}), time_view(server, "timeline", {}))}
        for name, view, params in questions(server, server.get("timeline")):
            if not args.view or view in args.view:
                timings[name] = time_view(server, view, params), time_view(server, view, params)
        return timings
    finally:
        server.stop()


def show(title: str, large: dict[str, tuple[Timing, Timing]], small: dict[str, tuple[Timing, Timing]]) -> None:
    print(f"\n{title}\n{'':22}{'first ms':>9}{'CPU':>7}{'again ms':>10}{'CPU':>7}{'KB':>8}{'exponent':>10}")
    for name, (first, again) in large.items():
        is_judged = name in small and first.cpu_ms >= SHORTEST_JUDGED_MS
        exponent = f"{math.log(first.cpu_ms / small[name][0].cpu_ms, GROWTH):10.2f}" if is_judged else ""
        times = f"{first.wall_ms:9.0f}{first.cpu_ms:7.0f}{again.wall_ms:10.0f}{again.cpu_ms:7.0f}"
        print(f"{name:22}{times}{first.size_bytes / 1e3:8.0f}{exponent}", flush=True)
    slow = [
        f"{name} {first.wall_ms:.0f}"
        for name, (first, _) in large.items()
        if first.wall_ms > GOAL_MS and name != "load"
    ]
    print(f"Over {GOAL_MS} ms at first: {', '.join(slow) or 'none'}", flush=True)


def generate(folder: Path, shape: str, size: int) -> Path:
    path = folder / f"{size}-{shape}" / shape
    return path if path.exists() else wire.write_file(path, SHAPES[shape][0](size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"{', '.join(SHAPES)}, or the path of a capture")
    parser.add_argument("--binary", type=Path, default=find_binary())
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--view", action="append", help="ask only this view; may be repeated")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the captures here, and use them again")
    args = parser.parse_args()
    for shape in args.shapes:
        if shape not in SHAPES and not Path(shape).exists():
            parser.error(f"{shape} is neither a shape nor a capture")
    for shape in args.shapes or SHAPES:
        if shape not in SHAPES:
            show(shape, measure(Path(shape), args), {})
            continue
        size = round(SHAPES[shape][1] * args.scale)
        with contextlib.nullcontext(args.keep) if args.keep else tempfile.TemporaryDirectory() as folder:
            small, large = (measure(generate(Path(folder), shape, each), args) for each in (size // GROWTH, size))
        show(f"{shape}: {size:,} {SHAPES[shape][2]}", large, small)


if __name__ == "__main__":
    main()
