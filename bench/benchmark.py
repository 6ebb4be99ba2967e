#!/usr/bin/env python3
"""Times ridgeline on any capture, and optionally a peer on the same files in the same run.

Each figure is the median over trials. A trial starts new processes, with the files already in the page cache, and the
clock starts before the process does. Memory is the peak of private pages, so a mapping of the capture is free.
It needs Linux.
"""

import argparse
import contextlib
import gzip
import http.client
import json
import math
import os
import platform
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

Figures = dict[str, float]
FIRST_LEVEL = 3  # eight tiles: 8,192 buckets, which is about what XProf's page asks for
LEVELS = range(4, 24)
TIMEOUT_S = 1800
MEANINGS = {
    "first_picture_s": "start to every track at 8,192 buckets",
    "zoom_p50_ms": "one tile of every track, median",
    "zoom_p95_ms": "one tile of every track, 95th percentile",
    "search_ms": "first search of the whole session",
    "timeline_mib": "peak memory for the timeline",
    "overview_s": "start to the overview",
    "overview_mib": "peak memory for the overview",
    "picture_again_s": "start to every track, with the index kept",
    "overview_again_s": "start to the overview, with the summary kept",
}


class Child:
    """A process whose age and peak memory can be read. It is ended on leaving a `with`."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self.cache, self.log = tempfile.TemporaryDirectory(), tempfile.TemporaryFile()  # noqa: SIM115
        self.peak_mib, self.ended, self.born = 0.0, threading.Event(), time.perf_counter()
        environment = os.environ | {"XDG_CACHE_HOME": self.cache.name}
        self.process = subprocess.Popen(command, stdout=self.log, stderr=self.log, env=environment)
        self.sampler = threading.Thread(target=self.keep_sampling)
        self.sampler.start()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.sampler.join()
        self.process.kill()
        self.process.wait()
        self.log.close()
        self.cache.cleanup()

    def keep_sampling(self) -> None:
        while not self.ended.wait(0.01):
            self.memory_mib()

    def memory_mib(self) -> float:
        with contextlib.suppress(OSError), open(f"/proc/{self.process.pid}/status") as status:
            kib = sum(int(line.split()[1]) for line in status if line.startswith(("RssAnon", "RssShmem")))
            self.peak_mib = max(self.peak_mib, kib / 1024)
        return self.peak_mib

    def age_s(self) -> float:
        return time.perf_counter() - self.born

    def failure(self) -> SystemExit:
        self.log.seek(0)
        return SystemExit(f"{self.process.args!s} failed: {self.log.read()[-2000:].decode(errors='replace')}")


def inflate(body: bytes) -> bytes:
    return gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body


class Client:
    def __init__(self, child: Child, port: int, prefix: str) -> None:
        self.child, self.prefix = child, prefix
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
        while self.connection.sock is None:
            try:
                self.connection.connect()
            except ConnectionRefusedError:
                if child.process.poll() is not None or child.age_s() > TIMEOUT_S:
                    raise child.failure() from None
                time.sleep(0.001)

    def fetch(self, path: str, **params: object) -> bytes:
        target = f"{self.prefix}{path}?{urllib.parse.urlencode(params)}"
        self.connection.request("GET", target, headers={"Accept-Encoding": "gzip"})
        reply = self.connection.getresponse()
        body = reply.read()
        if reply.status != http.HTTPStatus.OK:
            raise SystemExit(f"{target} answered {reply.status}: {inflate(body)[:300]!r}")
        return body

    def json(self, path: str, **params: object) -> Any:
        return json.loads(inflate(self.fetch(path, **params)))

    def time_ms(self, path: str, **params: object) -> float:
        began = time.perf_counter()
        self.fetch(path, **params)
        return (time.perf_counter() - began) * 1e3


@contextlib.contextmanager
def serving(program: Path, logdir: Path, prefix: str, *flags: str) -> Iterator[Client]:
    """Ridgeline and both XProfs take the same first two flags."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with Child([program, "--logdir", logdir, "--port", str(port), *flags]) as child:
        client = Client(child, port, prefix)
        with contextlib.closing(client.connection):
            yield client


def zoom_figures(zoom_ms: Callable[[int, int], float], rounds: int) -> Figures:
    """Every program is asked for the same seeded ranges."""
    dice = random.Random(0)
    waits = sorted(zoom_ms(level, dice.randrange(1 << level)) for _ in range(rounds) for level in LEVELS)
    return {f"zoom_p{percent}_ms": waits[math.ceil(len(waits) * percent / 100) - 1] for percent in (50, 95)}


class Benchmark:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        with serving(args.binary, args.capture, "/api/v1/") as client:
            sessions = client.json("sessions")["sessions"]
            if len(sessions) != 1:
                raise SystemExit(
                    f"{args.capture} holds {len(sessions)} sessions; give one file, or one session's folder"
                )
            self.session = sessions[0]["id"]
            self.files = [Path(file["path"]) for file in sessions[0]["files"]]
            self.timeline = client.json("timeline", session=self.session)  # which also fills the page cache

    def picture_s(self, client: Client) -> float:
        client.fetch("sessions")
        client.fetch("timeline", session=self.session)
        for index in range(1 << FIRST_LEVEL):
            client.fetch("tile", session=self.session, level=FIRST_LEVEL, index=index)
        return client.child.age_s()

    def overview_s(self, client: Client) -> float:
        client.fetch("sessions")
        client.fetch("overview", session=self.session)
        return client.child.age_s()

    def after_restart(self) -> Figures:
        figures = {}
        with tempfile.TemporaryDirectory() as folder:
            flag = f"--index-dir={folder}"
            subprocess.run([self.args.binary, "index", self.args.capture, flag], capture_output=True, check=True)
            for key, measure in (("picture_again_s", self.picture_s), ("overview_again_s", self.overview_s)):
                with serving(self.args.binary, self.args.capture, "/api/v1/", flag) as client:
                    figures[key] = measure(client)
        return figures

    def ridgeline(self) -> Figures:
        session = self.session
        with serving(self.args.binary, self.args.capture, "/api/v1/") as client:
            figures = {"first_picture_s": self.picture_s(client)}
            figures |= zoom_figures(
                lambda level, index: client.time_ms("tile", session=session, level=level, index=index),
                self.args.zoom_rounds,
            )
            figures["timeline_mib"] = client.child.memory_mib()
            figures["search_ms"] = client.time_ms("events", session=session, q=self.args.search)
        with serving(self.args.binary, self.args.capture, "/api/v1/") as client:
            figures |= {"overview_s": self.overview_s(client), "overview_mib": client.child.memory_mib()}
        return figures | self.after_restart()

    @contextlib.contextmanager
    def serving_xprof(self) -> Iterator[Client]:
        """XProf writes into its log directory, so each server gets a new one that links to the capture."""
        with tempfile.TemporaryDirectory() as logdir:
            folder = Path(logdir, "plugins/profile/run")
            folder.mkdir(parents=True)
            (folder / "host.xplane.pb").symlink_to(self.files[0].resolve())
            with serving(self.args.xprof, Path(logdir), "/data/plugin/profile/") as client:
                yield client

    def xprof(self) -> Figures:
        which, duration_ms = {"run": "run", "host": "host"}, self.timeline["duration_ns"] / 1e6
        with self.serving_xprof() as client:

            def zoom_ms(level: int, index: int) -> float:
                start, end = (duration_ms * edge / (1 << level) for edge in (index, index + 1))
                view = {"resolution": 1024, "start_time_ms": start, "end_time_ms": end}
                return client.time_ms("data", tag="trace_viewer@", **view, **which)

            client.fetch("data", tag="trace_viewer@", resolution=8000, **which)
            figures = {"first_picture_s": client.child.age_s()} | zoom_figures(zoom_ms, self.args.zoom_rounds)
            figures["timeline_mib"] = client.child.memory_mib()
        with self.serving_xprof() as client:
            client.fetch("data", tag="overview_page", **which)
            return figures | {"overview_s": client.child.age_s(), "overview_mib": client.child.memory_mib()}

    def simdjson(self) -> Figures:
        """Parsing alone, which any viewer built on a parse tree must do before it shows anything."""
        script = "import simdjson, sys; simdjson.Parser().load(sys.argv[1])"
        with Child([self.args.simdjson, "-c", script, self.files[0]]) as child:
            if child.process.wait():
                raise child.failure()
            time_s, memory_mib = child.age_s(), child.memory_mib()
        return {"first_picture_s": time_s, "overview_s": time_s, "timeline_mib": memory_mib, "overview_mib": memory_mib}

    def run(self) -> dict[str, Any]:
        peer = self.xprof if self.args.xprof else self.simdjson if self.args.simdjson else None
        suffix = ".xplane.pb" if self.args.xprof else ".json"
        if peer and (len(self.files) != 1 or not self.files[0].name.endswith(suffix)):
            raise SystemExit(f"this peer is timed on one {suffix} file")
        trials = [(self.ridgeline(), peer() if peer else {}) for _ in range(self.args.trials)]
        figures: dict[str, Figures] = {}
        for key in MEANINGS:
            figures[key] = {"ridgeline": statistics.median(ours[key] for ours, _ in trials)}
            if key in trials[0][1]:
                figures[key]["peer"] = statistics.median(theirs[key] for _, theirs in trials)
                figures[key]["ratio"] = figures[key]["peer"] / figures[key]["ridgeline"]
        return {
            "capture": self.args.capture.name,
            "size_bytes": sum(file.stat().st_size for file in self.files),
            "event_count": self.timeline["event_count"],
            "machine": f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}",
            "trials": self.args.trials,
            "peer": self.args.xprof.name if self.args.xprof else "simdjson" if peer else None,
            "figures": figures,
        }


def as_text(result: dict[str, Any]) -> str:
    lines = [
        f"{result['capture']}: {result['size_bytes'] / 1e6:,.1f} MB, {result['event_count']:,} events; "
        f"{result['machine']}; median of {result['trials']}",
        f"{'':17}{'ridgeline':>10}" + (f"{result['peer']:>10}{'ratio':>10}" if result["peer"] else ""),
    ]
    for key, row in result["figures"].items():
        cells = "".join(f"{value:10.4g}" for value in row.values())
        lines.append(f"{key:17}{cells:{30 if result['peer'] else 10}}  {MEANINGS[key]}")
    return "\n".join(lines)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("capture", type=Path, help="a profile, or the folder of one session")
    parser.add_argument("--binary", type=Path, default=Path(__file__).resolve().parents[1] / "build/ridgeline")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--xprof", type=Path, metavar="PROGRAM", help="also time this xprof or xprof-rs")
    peers.add_argument("--simdjson", type=Path, metavar="PYTHON", help="also time pysimdjson, in this interpreter")
    parser.add_argument("--trials", type=positive, default=3)
    parser.add_argument("--zoom-rounds", type=positive, default=3, help=f"each asks for {len(LEVELS)} ranges")
    parser.add_argument("--search", default="copy", metavar="TEXT", help="what to search for")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    args = parser.parse_args()
    try:
        result = Benchmark(args).run()
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"benchmark: {error}")
    print(json.dumps(result, indent=2) if args.json else as_text(result))


if __name__ == "__main__":
    main()
