"""Builds Chrome trace JSON, with the events that PyTorch's Kineto writes. Times are nanoseconds.

trace = Trace()
trace.operator("aten::mm", 1000, 900)
trace.launch("gemm", at_ns=1100, start_ns=2000, duration_ns=5000)
trace.write(folder / "rank0.pt.trace.json")
"""

import gzip
import json
from collections.abc import Mapping
from pathlib import Path

from .wire import Nanoseconds, to_ps, write_file

Id = int | str
Args = Mapping[str, object]
HOST_PID, MAIN_TID = 4000, 4000


class Verbatim(str):
    """A value of an event that is written as it is, without quotes."""


def microseconds(time_ns: Nanoseconds) -> Verbatim:
    """Exact, which a float is not."""
    time_ps = to_ps(time_ns)
    whole, fraction = divmod(abs(time_ps), 10**6)
    return Verbatim(("-" if time_ps < 0 else "") + f"{whole}.{fraction:06}".rstrip("0").rstrip("."))


def encode_event(event: Mapping[str, object]) -> str:
    fields = (
        f"{json.dumps(key)}: {value if isinstance(value, Verbatim) else json.dumps(value, ensure_ascii=False)}"
        for key, value in event.items()
    )
    return "{" + ", ".join(fields) + "}"


class Trace:
    def __init__(self, **header: object) -> None:
        """`header` holds the keys beside traceEvents, such as baseTimeNanoseconds or distributedInfo."""
        self.header = header
        self.events: list[dict[str, object]] = []
        self._correlation = 0

    def add(self, phase: str, name: str, at_ns: Nanoseconds, **fields: object) -> None:
        """Any event. `pid` and `tid` are the main thread's unless they are given."""
        base = {"ph": phase, "name": name, "pid": HOST_PID, "tid": MAIN_TID, "ts": microseconds(at_ns)}
        self.events.append(base | fields)

    def span(self, name: str, start_ns: Nanoseconds, duration_ns: Nanoseconds, **fields: object) -> None:
        self.add("X", name, start_ns, dur=microseconds(duration_ns), **fields)

    def counter(self, name: str, at_ns: Nanoseconds, **values: float) -> None:
        self.add("C", name, at_ns, args=values)

    def name_process(self, pid: Id, name: str, label: str = "") -> None:
        self.add("M", "process_name", 0, pid=pid, tid=0, args={"name": name})
        if label:
            self.add("M", "process_labels", 0, pid=pid, tid=0, args={"labels": label})

    def name_thread(self, pid: Id, tid: Id, name: str) -> None:
        self.add("M", "thread_name", 0, pid=pid, tid=tid, args={"name": name})

    def step(self, number: int, start_ns: Nanoseconds, duration_ns: Nanoseconds) -> None:
        self.annotation(f"ProfilerStep#{number}", start_ns, duration_ns)

    def annotation(self, name: str, start_ns: Nanoseconds, duration_ns: Nanoseconds, tid: Id = MAIN_TID) -> None:
        self.span(name, start_ns, duration_ns, cat="user_annotation", tid=tid)

    def python(self, name: str, start_ns: Nanoseconds, duration_ns: Nanoseconds, tid: Id = MAIN_TID) -> None:
        """A frame, named like "train.py(12): step" or "nn.Module: Linear_0"."""
        self.span(name, start_ns, duration_ns, cat="python_function", tid=tid)

    def operator(
        self, name: str, start_ns: Nanoseconds, duration_ns: Nanoseconds, args: Args | None = None, tid: Id = MAIN_TID
    ) -> None:
        self.span(name, start_ns, duration_ns, cat="cpu_op", tid=tid, args=dict(args or {}))

    def memory(self, at_ns: Nanoseconds, allocated_bytes: int, change_bytes: int, device: int = 0) -> None:
        """Device -1 is the CPU."""
        args = {"Total Allocated": allocated_bytes, "Bytes": change_bytes, "Device Id": device}
        args["Device Type"] = int(device >= 0)
        self.add("i", "[memory]", at_ns, cat="cpu_instant_event", s="t", args=args)

    def kernel(
        self,
        name: str,
        start_ns: Nanoseconds,
        duration_ns: Nanoseconds,
        *,
        device: int = 0,
        stream: int = 7,
        category: str = "kernel",
        args: Args | None = None,
    ) -> int:
        """Device work with no launch in the trace. Returns its correlation id."""
        self._correlation += 1
        known: dict[str, object] = {"device": device, "stream": stream, "correlation": self._correlation}
        if category == "kernel":
            known |= {"registers per thread": 32, "shared memory": 0, "grid": [64, 1, 1], "block": [128, 1, 1]}
        self.span(name, start_ns, duration_ns, cat=category, pid=device, tid=stream, args=known | dict(args or {}))
        return self._correlation

    def launch(
        self,
        name: str,
        *,
        at_ns: Nanoseconds,
        start_ns: Nanoseconds,
        duration_ns: Nanoseconds,
        call_ns: Nanoseconds = 10,
        tid: Id = MAIN_TID,
        device: int = 0,
        stream: int = 7,
        category: str = "kernel",
        args: Args | None = None,
    ) -> None:
        """A runtime call at `at_ns`, the device work that it starts, and the flow between them."""
        correlation = self.kernel(
            name, start_ns, duration_ns, device=device, stream=stream, category=category, args=args
        )
        call = "cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync"
        self.span(call, at_ns, call_ns, cat="cuda_runtime", tid=tid, args={"correlation": correlation})
        self.add("s", "ac2g", at_ns, cat="ac2g", id=correlation, tid=tid)
        self.add("f", "ac2g", start_ns, cat="ac2g", id=correlation, pid=device, tid=stream, bp="e")

    def encode(self) -> bytes:
        header = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in self.header.items())
        events = ",\n".join(map(encode_event, self.events))
        return f'{{{header}"traceEvents": [\n{events}\n]}}\n'.encode()

    def write(self, path: Path) -> Path:
        """A name that ends in .gz is compressed."""
        return write_file(path, gzip.compress(self.encode(), mtime=0) if path.suffix == ".gz" else self.encode())
