"""PyTorch ranks on which no two hosts, devices, streams or steps look alike, with a list of every kernel written.

The host runs ahead of its GPUs, and each step's all-reduce runs beside the next step's compute. So no range of time
holds just one step's work. Times are nanoseconds.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from .operators import Tensor, inputs
from .ranks import ALL_REDUCE, COMMUNICATION_STREAM, group_args, rank_trace
from .samples import LOADER
from .trace import HOST_PID, Trace

US, MS = 1_000, 1_000_000
DEVICES, COMPUTE_STREAM = 2, 7


@dataclass(frozen=True)
class Kernel:
    name: str
    host: str
    device: str
    stream: int
    step: str
    start_ns: int
    end_ns: int


class UnevenRanks:
    """`ops` is the number of distinct operators, which are dealt out over the ranks, devices and steps."""

    def __init__(self, seed: int, *, ranks: int = 3, steps: int = 4, ops: int = 48) -> None:
        self.dice, self.ops = random.Random(seed), ops
        self.per_step = -(-ops // (ranks * DEVICES * steps)) + 2
        self.kernels: list[Kernel] = []
        self.traces = [self._empty_trace(rank, ranks) for rank in range(ranks)]
        self._next_op = 0
        turn_ns, free_ns = 400 * US + (self.per_step + 1) * DEVICES * 10 * US, 0
        for step in range(steps):
            begin = step * turn_ns
            readies = [self._compute(rank, step, begin, max(free_ns, begin + turn_ns)) for rank in range(ranks)]
            free_ns = max(map(max, readies))
            end = free_ns + self.dice.randint(100, 150) * US
            for rank, trace in enumerate(self.traces):
                trace.step(step, begin, turn_ns)
                trace.annotation(LOADER, begin, self.dice.randint(100, 300) * US)
                for device, ready in enumerate(readies[rank]):
                    at = begin + turn_ns - (DEVICES - device) * 10 * US
                    trace.operator("nccl:all_reduce", at, 8 * US)
                    self._launch(rank, step, ALL_REDUCE, at + US, (device, COMMUNICATION_STREAM), (ready, end))

    @staticmethod
    def _empty_trace(rank: int, ranks: int) -> Trace:
        trace = rank_trace(rank, ranks)
        trace.header["deviceProperties"] = [{"id": n, "name": "NVIDIA H100 80GB HBM3"} for n in range(DEVICES)]
        trace.name_process(HOST_PID, "python", "CPU")
        for device in range(DEVICES):
            trace.name_process(device, "python", f"GPU {device}")
            for stream in (COMPUTE_STREAM, COMMUNICATION_STREAM):
                trace.name_thread(device, stream, f"stream {stream}")
        return trace

    def _launch(
        self, rank: int, step: int, name: str, at_ns: int, place: tuple[int, int], span: tuple[int, int]
    ) -> None:
        (device, stream), (start, end) = place, span
        args = group_args("0", list(range(len(self.traces) * DEVICES))) if name == ALL_REDUCE else None
        self.traces[rank].launch(
            name, at_ns=at_ns, start_ns=start, duration_ns=end - start, device=device, stream=stream, args=args
        )
        self.kernels.append(Kernel(name, f"rank{rank}", f"GPU {device}", stream, f"ProfilerStep#{step}", start, end))

    def _compute(self, rank: int, step: int, begin_ns: int, free_ns: int) -> list[int]:
        """Returns when each of the rank's devices is ready for the all-reduce."""
        trace, at, readies = self.traces[rank], begin_ns + 350 * US, []
        for device in range(DEVICES):
            now = free_ns + self.dice.randint(5, 60) * US
            for position in range(self.per_step):
                size = self.dice.choice([64, 128, 256])
                if position < 2:
                    operator, kernel, args = (
                        "aten::mm",
                        "sm90_xmma_gemm_bf16",
                        inputs(Tensor([size, 512]), Tensor([512, 512])),
                    )
                else:
                    number = self._next_op = (self._next_op + 1) % self.ops
                    operator, kernel, args = f"model::op_{number}", f"kernel_{number}", inputs(Tensor([size]))
                trace.python(f"model.py({10 + position % 5}): layer_{position % 5}", at, 9 * US)
                trace.operator(operator, at + US, 7 * US, args)
                if position == 0:
                    trace.memory(at + 2 * US, self.dice.randint(8, 99) << 20, 1 << 20, device)
                length = self.dice.randint(200, 400) * US if position < 2 else self.dice.randint(20, 60) * US
                self._launch(rank, step, kernel, at + 3 * US, (device, COMPUTE_STREAM), (now, now + length))
                at, now = at + 10 * US, now + length + self.dice.randint(0, 3) * US
            readies.append(now)
        return readies

    def write(self, folder: Path, ranks: range | None = None) -> Path:
        for rank in ranks or range(len(self.traces)):
            self.traces[rank].write(folder / f"rank{rank}.pt.trace.json")
        return folder
