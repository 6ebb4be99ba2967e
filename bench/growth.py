#!/usr/bin/env python3
"""Says how CPU time and memory grow with ten times the events, hosts, threads, devices, sessions or distinct ops.

Each dimension is generated at a tenth of its size and at its whole size, and a new server with an empty cache answers
every view as its page asks. A factor of 10 is linear. Memory is the peak resident size, with mapped files. Two more
checks follow: requests beside a power log that is still growing, and the work that is done for a client that has gone.
It needs Linux.
"""

import argparse
import contextlib
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from shapes import SHORTEST_JUDGED_MS, Params, line_xspace, ops_xspace, questions, threads_xspace, time_view

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import Server, find_binary, power, wire
from support.fleet import Fleet

GROWTH = 10


def one_file(make: Callable[[int], bytes]) -> Callable[[Path, int], object]:
    return lambda folder, size: wire.write_file(folder / "host.xplane.pb", make(size))


def write_sessions(folder: Path, count: int) -> None:
    file = Fleet(hosts=1, devices=1).space(0).write(folder / ".capture")
    for number in range(count):
        (folder / f"plugins/profile/{number}").mkdir(parents=True)
        os.link(file, folder / f"plugins/profile/{number}/host.xplane.pb")


DIMENSIONS: dict[str, tuple[Callable[[Path, int], object], int]] = {
    "events": (one_file(line_xspace), 3_000_000),
    "ops": (one_file(ops_xspace), 50_000),
    "threads": (one_file(threads_xspace), 16_000),
    "devices": (lambda folder, size: Fleet(hosts=1, devices=size).write(folder), 1280),
    "hosts": (lambda folder, size: Fleet(hosts=size, devices=1).write(folder), 1280),
    "sessions": (write_sessions, 3000),
}


@contextlib.contextmanager
def new_server(binary: Path, logs: Path, *flags: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        server = Server(binary, [logs], flags)
        try:
            yield server
        finally:
            server.stop()


def cpu_ms(server: Server) -> float:
    return time.clock_gettime(~server.process.pid << 3 | 2) * 1e3


def peak_mib(server: Server) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]) / 1024


def growth_questions(server: Server, dimension: str, size: int) -> Iterator[tuple[str, str, Params]]:
    yield "sessions", "sessions", {}
    if dimension == "sessions":
        yield "runs", "runs", {"session": None}
        yield "trend", "trend", {"session": None, "last": size}
    else:
        yield "load", "timeline", {"hosts": "auto"}
        yield from questions(server, server.get("timeline", hosts="auto"))


def measure(binary: Path, dimension: str, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as logs:
        DIMENSIONS[dimension][0](Path(logs), size)
        with new_server(binary, Path(logs)) as server:
            asked = growth_questions(server, dimension, size)
            figures = {name: time_view(server, view, params).cpu_ms for name, view, params in asked}
            return figures | {"all views": sum(figures.values()), "memory, MiB": peak_mib(server)}


def show_growth(binary: Path, dimension: str, scale: float) -> None:
    size = round(DIMENSIONS[dimension][1] * scale)
    small, large = (measure(binary, dimension, each) for each in (size // GROWTH, size))
    print(f"\n{dimension + ', CPU ms':22}{size // GROWTH:10,}{size:10,}{'factor':>8}")
    for name, figure in large.items():
        if figure >= SHORTEST_JUDGED_MS and name in small:
            print(f"{name:22}{small[name]:10.0f}{figure:10.0f}{figure / small[name]:8.1f}", flush=True)


def show_power_log(binary: Path, scale: float) -> None:
    """The capture lies in the middle of the log, and the log gains a row before each request."""
    start_ms, half = int(power.START.timestamp() * 1000), round(3_850_000 * scale)

    def row(tick: int) -> str:
        return f"{start_ms + 100 * tick},300,60,1980\n"

    with tempfile.TemporaryDirectory() as logs, (Path(logs) / "gpu.csv").open("w") as log:
        power.training().write(Path(logs) / "worker.pt.trace.json")
        log.write("time,watts,temperature,clock\n")
        log.writelines(map(row, range(-half, half)))
        print(f"\nA growing power log of {log.tell() / 1e6:.0f} MB, with --memory-limit 32M")
        with new_server(binary, Path(logs), "--memory-limit", "32M") as server:
            for tick, view in enumerate(["timeline", "timeline", "overview", "power"], half):
                log.write(row(tick))
                log.flush()
                print(f"{view:22}{time_view(server, view, {}).cpu_ms:10.0f} ms of CPU", flush=True)


def show_gone_client(binary: Path, scale: float) -> None:
    """The client leaves once the server has worked for 50 ms. The same request is then sent again, and waited for."""
    with tempfile.TemporaryDirectory() as logs:
        file = Fleet(hosts=1).sized(4).space(0).write(Path(logs) / "0.xplane.pb")
        for number in range(1, round(256 * scale)):
            os.link(file, file.with_name(f"{number}.xplane.pb"))
        print(f"\n{'A client leaves, CPU ms':24}{'after it':>10}{'the rest':>10}")
        with new_server(binary, Path(logs), "--memory-limit", "64M") as server:
            for view in "overview", "selection":
                with contextlib.closing(server.connect()) as leaving:
                    leaving.request("GET", server.target(view))
                    began_ms = cpu_ms(server)
                    while cpu_ms(server) < began_ms + 50:
                        time.sleep(0.005)
                left_ms, idle_ms = cpu_ms(server), 0.0
                while cpu_ms(server) > idle_ms + 1:
                    idle_ms = cpu_ms(server)
                    time.sleep(0.5)
                print(f"{view:24}{idle_ms - left_ms:10.0f}{time_view(server, view, {}).cpu_ms:10.0f}", flush=True)


OTHER_CHECKS = {"power": show_power_log, "gone": show_gone_client}


def main() -> None:
    names = [*DIMENSIONS, *OTHER_CHECKS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(names))
    parser.add_argument("--binary", type=Path, default=find_binary())
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    args = parser.parse_args()
    if unknown := set(args.checks) - set(names):
        parser.error(f"there is no check {min(unknown)}")
    for name in args.checks or names:
        if name in DIMENSIONS:
            show_growth(args.binary, name, args.scale)
        else:
            OTHER_CHECKS[name](args.binary, args.scale)


if __name__ == "__main__":
    main()
