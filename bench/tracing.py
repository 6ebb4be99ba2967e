#!/usr/bin/env python3
"""Times a region of the tracing library, beside a bare pair of clock reads and jax.profiler.TraceAnnotation.

Run it with a Python that has JAX. Times are the CPU time of one turn of a loop, as the median of the trials.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TURNS = 20_000
TRIALS = 9


def time_library(build: Path, program: str) -> dict[str, float]:
    subprocess.run(["make", "--silent", "--no-print-directory", "-C", build, program, "V=1"], check=True)
    done = subprocess.run([build / program], check=True, stdout=subprocess.PIPE, env={"LD_LIBRARY_PATH": str(build)})
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def time_loop(loop: Callable[[], None]) -> float:
    trials = []
    for _ in range(TRIALS):
        start_ns = time.thread_time_ns()
        loop()
        trials.append((time.thread_time_ns() - start_ns) / TURNS)
    return statistics.median(trials)


def time_jax() -> tuple[str, dict[str, float]]:
    import jax

    annotation = jax.profiler.TraceAnnotation

    def empty() -> None:
        for _ in range(TURNS):
            pass

    def region() -> None:
        for _ in range(TURNS):
            with annotation("region"):
                pass

    def arguments() -> None:
        for i in range(TURNS):
            with annotation("region", a=i, b=i):
                pass

    figures = {"empty": time_loop(empty), "off": time_loop(region)}
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0  # it would add events of its own to each turn
    with tempfile.TemporaryDirectory() as logdir, jax.profiler.trace(logdir, profiler_options=options):
        figures |= {"on": time_loop(region), "arguments": time_loop(arguments)}
    return jax.__version__, figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build folder")
    parser.add_argument("--no-jax", action="store_true", help="leave JAX out")
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    ours = {"Static": time_library(build, "trace-bench"), "Shared": time_library(build, "trace-bench-shared")}
    columns = dict(ours)
    if not arguments.no_jax:
        version, figures = time_jax()
        columns[f"TraceAnnotation, JAX {version}"] = figures

    def row(title: str, key: str, word: Callable[[dict[str, float]], str] | None = None) -> None:
        cells = ("" if key not in each else word(each) if word else f"{each[key]:.1f} ns" for each in columns.values())
        print(f"| {title} | {' | '.join(cells)} |")

    print(f"| | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    row("The empty loop", "empty")
    row("A region, off", "off")
    row("A bare pair of clock reads", "clock_pair")
    row("A region, on", "on")
    row("The same, over the bare pair", "clock_pair", lambda each: f"{each['on'] / each['clock_pair']:.2f}")
    row("With two arguments", "arguments")
    row("With a name that is looked up", "dynamic")
    row(
        "Added to regions of work",
        "work_ratio",
        lambda each: f"{each['work_ratio'] - 1:.2%} of {each['work_ns'] / 1000:.0f} µs",
    )
    row("Serializing a region", "serialize", lambda each: f"{each['serialize']:.0f} ns, {each['bytes']:.0f} bytes")


if __name__ == "__main__":
    main()
