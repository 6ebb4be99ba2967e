#!/usr/bin/env python3
"""Times the trend of a generated series: the first, which writes the summaries, and one from those. The peer is the
view `runs`, which loads every capture. Memory is the peak resident size. It needs Linux."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmark import positive
from fleet import ROOT, run

sys.path.insert(0, str(ROOT / "tests"))
from support.fleet import MS, Fleet


def generate(folder: Path, captures: int, megabytes: float) -> None:
    """The second half waits for its input. The captures of each half are links to one file."""
    halves = [Fleet(hosts=1, slow_input=wait).sized(megabytes) for wait in ({}, {0: 4 * MS})]
    files = [half.space(0).write(folder / f".{number}") for number, half in enumerate(halves)]
    for number in range(captures):
        (folder / f"plugins/profile/{number}").mkdir(parents=True)
        os.link(files[2 * number // captures], folder / f"plugins/profile/{number}/host.xplane.pb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=positive, default=500)
    parser.add_argument("--megabytes", type=float, default=1, help="for each capture")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/ridgeline")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as index:
        generate(Path(logs), args.captures, args.megabytes)
        trend = ["trend", f"last={args.captures}", "--index-dir", index]
        for name, words in {"runs": ["runs", "--no-index"], "trend, first": trend, "trend, again": trend}.items():
            wall_s, usage, answer = run([args.binary, "query", *words, logs])
            if json.loads(answer)["total"] != args.captures:
                raise SystemExit(f"{name} leaves captures out")
            cpu_s = usage.ru_utime + usage.ru_stime
            print(f"{name:14}{wall_s:7.2f} s{cpu_s:7.2f} s of CPU{usage.ru_maxrss / 1024:7.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
