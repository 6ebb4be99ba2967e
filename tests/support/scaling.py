"""Runs of one data-parallel PyTorch job on any number of GPUs, with planted losses. Times are nanoseconds."""

import random
from dataclasses import dataclass
from pathlib import Path

from .ranks import MS, US, collective, group_args, rank_trace

ROWS, COMPUTE_NS, LOAD_NS = 4096, 16 * MS, 160 * US
KERNELS = {"allreduce": "AllReduce_Sum_f32_RING_LL", "allgather": "AllGather_RING_LL"}


@dataclass
class Job:
    """Without a planted loss, each part of a step scales perfectly, apart from two collectives of 20 µs each."""

    weak: bool = False
    all_reduce_ns: int = 0
    all_gather_ns: int = 0
    straggler_ns: int = 0  # how much longer the last rank takes to load its batch
    input_ns: int = 0  # the same, for every rank
    fixed_compute_ns: int = 0  # on any number of devices but one
    idle_ns: int = 0
    noise: float = 0.0
    seed: int = 0
    steps: int = 16
    has_shapes: bool = True
    operator: str = "aten::mm"

    def write_run(self, folder: Path, ranks: int, recorded: int | None = None, rows: int | None = None) -> Path:
        """Only the first `recorded` ranks get a file. `rows` is the size of one rank's batch."""
        dice, traces = random.Random(f"{self.seed} {ranks}"), [rank_trace(rank, ranks) for rank in range(ranks)]
        rows = rows or (ROWS if self.weak else ROWS // ranks)
        planted, now = ranks > 1, 1000 * MS
        shapes = {"Input Dims": [[rows, 1024], [1024, 1024]], "Input type": ["float", "float"]}

        def vary(time_ns: float) -> int:
            return round(time_ns * dice.lognormvariate(0, self.noise))

        for step in range(self.steps):
            begin, readies = now, []
            for rank, trace in enumerate(traces):
                load_ns = LOAD_NS * rows / ROWS + planted * (self.input_ns + self.straggler_ns * (rank == ranks - 1))
                loaded = begin + vary(load_ns)
                start = loaded + vary(planted * self.idle_ns)
                compute_ns = vary(COMPUTE_NS * rows / ROWS + planted * self.fixed_compute_ns)
                trace.python("data.py(7): load_batch", begin, loaded - begin)
                trace.operator(self.operator, start, 100, shapes if self.has_shapes else None)
                trace.launch("gemm", at_ns=start, start_ns=start, duration_ns=compute_ns)
                readies.append(start + compute_ns)
            now = max(readies)
            for name, time_ns in [("allreduce", self.all_reduce_ns), ("allgather", self.all_gather_ns)] * planted:
                now += vary(20 * US + time_ns)
                for ready, trace in zip(readies, traces, strict=True):
                    args = group_args("0", list(range(ranks)), name)
                    collective(trace, ready, now, args, f"ncclDevKernel_{KERNELS[name]}")
                readies = [now] * ranks
            for trace in traces:
                trace.step(step, begin, now - begin)
        for rank, trace in enumerate(traces[:recorded]):
            trace.write(folder / f"rank{rank}.pt.trace.json")
        return folder

    def write(self, folder: Path, sizes: tuple[int, ...] = (1, 2, 4), recorded: int | None = None) -> Path:
        for ranks in sizes:
            self.write_run(folder / f"gpus-{ranks}", ranks, recorded)
        return folder
