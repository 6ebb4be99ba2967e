"""A GPU loop that needs the user's markers: its profiler steps are halves of a turn, and its loader has an odd name."""

from pathlib import Path

from .samples import MS
from .trace import Trace

STEPS = 6


def write_loop(folder: Path) -> Path:
    """Each `turn` takes 10 ms: 4 ms in `chew`, and then two calls of `half`, each with a kernel of 3 ms."""
    trace = Trace()
    for step in range(STEPS):
        start = step * 10 * MS
        trace.python("train.py(20): turn", start, 10 * MS)
        trace.python("train.py(7): chew", start, 4 * MS)
        for half in range(2):
            at = start + (4 + 3 * half) * MS
            trace.step(2 * step + half, at, 3 * MS)
            trace.annotation("half", at, 3 * MS)
            trace.launch("gemm", at_ns=at, start_ns=at, duration_ns=3 * MS)
    trace.write(folder / "worker.pt.trace.json")
    return folder
