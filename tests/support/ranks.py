"""PyTorch ranks on one GPU each, whose collectives end together. Times are nanoseconds."""

import random
from collections.abc import Callable
from pathlib import Path

from .trace import Args, Trace

US, MS = 1_000, 1_000_000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
SEND_RECV = "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)"
COMMUNICATION_STREAM = 20


def rank_trace(rank: int, world_size: int, groups: dict[str, list[int]] | None = None) -> Trace:
    """`groups` are the header's, by description. They are named 1, 2 and so on, after the default group."""
    info: dict[str, object] = {"backend": "nccl", "rank": rank, "world_size": world_size}
    if groups is not None:
        listed = {"default_pg": list(range(world_size))} | groups
        info["pg_count"] = len(listed)
        info["pg_config"] = [
            {"pg_name": str(number), "pg_desc": description, "pg_size": len(ranks), "ranks": ranks}
            for number, (description, ranks) in enumerate(listed.items())
        ]
    return Trace(distributedInfo=info)


def group_args(
    name: str, ranks: list[int], collective: str = "allreduce", elements: int = 1 << 20, description: str = ""
) -> Args:
    return {
        "Collective name": collective,
        "In msg nelems": elements,
        "Out msg nelems": elements,
        "dtype": "Float",
        "Group size": len(ranks),
        "Process Group Name": name,
        "Process Group Ranks": str(ranks),
    } | ({"Process Group Description": description} if description else {})


def collective(trace: Trace, start_ns: int, end_ns: int, args: Args | None = None, name: str = ALL_REDUCE) -> None:
    trace.kernel(name, start_ns, end_ns - start_ns, stream=COMMUNICATION_STREAM, args=args)


def write_ranks(folder: Path, traces: list[Trace]) -> Path:
    for rank, trace in enumerate(traces):
        trace.write(folder / f"rank{rank}.pt.trace.json")
    return folder


def data_parallel(
    folder: Path,
    ranks: int = 4,
    steps: int = 12,
    *,
    offsets: dict[int, int] | None = None,
    drifts_ppm: dict[int, float] | None = None,
    delay: Callable[[int, int], int] = lambda rank, step: 0,
    keeps: Callable[[int, int, int], bool] = lambda rank, step, bucket: True,
    jitter_ns: int = 30 * US,
    end_jitter_ns: int = 2 * US,
    marks_steps: bool = True,
) -> Path:
    """Each step loads a batch, `delay` longer than usual, and then computes and all-reduces three times.

    A clock that drifts has its offset at the start, and gains that many millionths of the time since.
    """
    dice, traces, now = random.Random(ranks), [rank_trace(rank, ranks) for rank in range(ranks)], 100_000 * MS
    first = now

    def shift_at(rank: int, time: int) -> int:
        return (offsets or {}).get(rank, 0) + round((drifts_ppm or {}).get(rank, 0) * (time - first) / 1e6)

    for step in range(steps):
        begin = now
        starts = [begin + 100 * US + delay(rank, step) for rank in range(ranks)]
        loaded = list(starts)
        for bucket in range(3):
            readies = [start + 700 * US + dice.randint(0, jitter_ns) for start in starts]
            now = max(readies) + 290 * US
            for rank, trace in enumerate(traces):
                shift, end = shift_at(rank, now), now + dice.randint(0, end_jitter_ns)
                if keeps(rank, step, bucket):
                    trace.kernel("gemm", starts[rank] + shift, readies[rank] - starts[rank])
                    collective(trace, readies[rank] + shift, end + shift)
                starts[rank] = end + 10 * US
        now += 10 * US + end_jitter_ns
        for rank, trace in enumerate(traces):
            shift = shift_at(rank, begin)
            if any(keeps(rank, step, bucket) for bucket in range(3)):
                trace.python("data.py(7): load_batch", begin + shift, loaded[rank] - begin)
                if marks_steps:
                    trace.step(step, begin + shift, now + shift_at(rank, now) - begin - shift)
    return write_ranks(folder, traces)
