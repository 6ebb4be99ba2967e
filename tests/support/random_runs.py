"""Seeded runs on TPUs, GPUs and CPUs, for property tests. Times are nanoseconds.

A seed chooses the hosts, devices, markers, skew and overlap. Every run could have happened: a stream or a thread does
one thing at a time, work starts after its launch, and no op beats its hardware.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from .samples import EPOCH_NS, LOADER
from .trace import MAIN_TID, Trace
from .xspace import Line, Plane, Space, Stats

US, MS = 1_000, 1_000_000
MATRIX = "bf16[512,512]{1,0}"
MATMUL_FLOPS = 2 * 512**3
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"


@dataclass
class Turn:
    """One turn of a host's loop. The host loads from `start`, launches at `launch` and goes on at `end`."""

    number: int
    start: int
    launch: int
    end: int
    programs: list[tuple[int, int, int]]  # each run's program id, start and length on the device


class Job:
    """The choices that all the hosts of a run share."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.hosts, self.devices = dice.choice([1, 1, 2, 3]), dice.choice([1, 2, 4])
        self.marker = dice.choice(["none", "around the loader", "after the loader"])
        self.waits_every = dice.choice([1, 1, 3, 1000])
        lengths = [dice.randint(200, 3000) * US for _ in range(3)]
        order = dice.choice([[0], [1, 0], [0, 0, 0, 2], [1, 0, 2]])
        load_ns = dice.choice([20 * US, MS, 8 * MS])
        self.turns: list[Turn] = []
        now = free = 50 * MS
        for number in range(dice.randint(1, 12)):
            launch = now + int(load_ns * dice.uniform(0.5, 1.5)) + (20 * MS if dice.random() < 0.1 else 0)
            programs = []
            for program in order:
                start = max(free, launch + 100 * US) + dice.randint(1, 30) * US
                free = start + int(lengths[program] * dice.uniform(0.9, 1.1))
                programs.append((program + 1, start, free - start))
            end = max(launch + 100 * US, free + 5 * US if (number + 1) % self.waits_every == 0 else 0)
            self.turns.append(Turn(number, now, launch, end, programs))
            now = end + dice.randint(0, 20) * US

    def recorded_turns(self) -> list[Turn]:
        """A host of several can start to record late, or stop early."""
        if self.hosts == 1 or len(self.turns) < 6:
            return self.turns
        return self.turns[self.dice.choice([0, 0, 1, 2]) : len(self.turns) - self.dice.choice([0, 0, 1])]

    def skew_ns(self) -> int:
        return self.dice.choice([0, 0, self.dice.randint(-3 * MS, 3 * MS)])

    def marker_span(self, turn: Turn) -> tuple[int, int]:
        start = turn.start if self.marker == "around the loader" else turn.launch
        return start, turn.end - start

    def split(self, start: int, length: int, count: int) -> list[tuple[int, int]]:
        """Spans in a row, with gaps between them, that start a little late as one device of several does."""
        share = length // count
        delays = [self.dice.randint(0, share // 5) for _ in range(count)]
        return [(start + n * share + delay, share - delay) for n, delay in enumerate(delays)]

    def play_python(self, python: Line, turn: Turn) -> None:
        if self.marker != "none":
            python.event("train", *self.marker_span(turn), {"_r": 1, "step_num": turn.number})
        python.event("$data.py:7 load_batch", turn.start, turn.launch - turn.start)


def tpu_op(plane: Plane, program: int, text: str, category: str, flops: int = 0) -> int:
    stats: Stats = {"hlo_category": category, "program_id": program, "flops": flops, "bytes_accessed": 1 << 16}
    return plane.metadata(text, text.split(" = ")[0][1:], stats)


def tpu_host(job: Job) -> Space:
    space, turns = Space(start_ns=EPOCH_NS + job.skew_ns()), job.recorded_turns()
    python, has_steps_line = space.plane("/host:CPU").line("python"), job.dice.random() < 0.7
    for turn in turns:
        job.play_python(python, turn)
    for device in range(job.devices):
        plane = space.plane(f"/device:TPU:{device}", device_type_string="TPU v6 Lite")
        steps, modules, ops = plane.line("Steps"), plane.line("XLA Modules"), plane.line("XLA Ops")
        transfers = plane.line("Async XLA Ops")
        runs = [(turn.launch + 20 * US * n, *run) for turn in turns for n, run in enumerate(turn.programs)]
        for run_id, (launch, program, start, length) in enumerate(runs):
            flow = run_id * 10 + device
            python.event("DoEnqueueProgram", launch + device * US, US, {"run_id": run_id, "_pt": 12, "_p": flow})
            modules.event(f"jit_f{program}({program})", start, length, {"run_id": run_id, "_ct": 12, "_c": flow})
            if has_steps_line:
                steps.event(str(run_id), start, length)
            opening, matmul, closing, reduce = job.split(start, length, 4)
            gather = (
                f"%all-gather-start = ({MATRIX}, {MATRIX}) all-gather-start({MATRIX} %w), replica_groups={{{{0,1}}}}"
            )
            opener = tpu_op(plane, program, gather, "all-gather-start")
            ops.event(opener, *opening)
            transfers.event(opener, opening[0], sum(closing) - opening[0], {"hlo_op": "all-gather-done"})
            text = f"%fusion.1 = {MATRIX} fusion({MATRIX} %w), kind=kOutput, calls=%f"
            ops.event(tpu_op(plane, program, text, "convolution fusion", MATMUL_FLOPS), *matmul)
            text = f"%all-gather-done = {MATRIX} all-gather-done(({MATRIX}, {MATRIX}) %all-gather-start)"
            ops.event(tpu_op(plane, program, text, "all-gather-done"), *closing)
            text = f"%all-reduce.1 = {MATRIX} all-reduce({MATRIX} %g), replica_groups={{{{0,1}}}}, to_apply=%add"
            ops.event(tpu_op(plane, program, text, "all-reduce"), *reduce)
    return space


def xla_cpu_host(job: Job) -> Space:
    """A pool's thread runs a part of each dot, and says when the dot has ended."""
    space, turns = Space(start_ns=EPOCH_NS + job.skew_ns()), job.recorded_turns()
    plane = space.plane("/host:CPU")
    python = plane.line("python")
    for turn in turns:
        job.play_python(python, turn)
    for device in range(job.devices):
        thread, pool = plane.line(f"tf_XLAPjRtCpuClient/{device}"), plane.line(f"tf_XLAEigen/{device}")
        for run_id, (program, start, length) in enumerate(run for turn in turns for run in turn.programs):
            run: Stats = {"hlo_module": f"jit_f{program}", "program_id": program, "run_id": run_id}
            dot, *others = job.split(start, length, 3)
            for name, span in zip(("dot.1", "add_fusion", "all-reduce.1"), [(dot[0], US), *others], strict=True):
                thread.event(name, *span, {**run, "hlo_op": name, "device_ordinal": device})
            pool.event("end: dot.1", sum(dot) - US, US)
    return space


def pytorch_host(job: Job, rank: int, has_gpu: bool) -> Trace:
    """On a GPU, a collective and a copy run on streams of their own, over any part of the compute."""
    trace = Trace(
        deviceProperties=[{"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132}] if has_gpu else [],
        distributedInfo={"backend": "nccl" if has_gpu else "gloo", "rank": rank, "world_size": job.hosts},
        baseTimeNanoseconds=EPOCH_NS + job.skew_ns(),
    )
    shapes = {"Input Dims": [[512, 512]] * 2, "Input type": ["c10::BFloat16"] * 2}
    for turn in job.recorded_turns():
        if job.marker != "none":
            trace.step(turn.number, *job.marker_span(turn))
        trace.annotation(LOADER, turn.start, turn.launch - turn.start)
        for n, (program, start, length) in enumerate(turn.programs):
            at, (first, second) = turn.launch + 20 * US * n, job.split(start, length, 2)
            late = job.dice.randint(0, length // 2)
            if not has_gpu:
                trace.operator("aten::mm", *first, shapes)
                trace.operator("aten::add", *second)
                trace.annotation("gloo:all_reduce", start + late, length - late, MAIN_TID + 1)
                continue
            trace.operator("aten::mm", at, 5 * US, shapes)
            trace.launch(f"gemm_{program}", at_ns=at + US, start_ns=first[0], duration_ns=first[1])
            trace.launch("elementwise_kernel", at_ns=at + 6 * US, start_ns=second[0], duration_ns=second[1] // 2)
            trace.launch(ALL_REDUCE, at_ns=at + 7 * US, start_ns=start + late, duration_ns=length - late, stream=20)
            trace.launch(
                "Memcpy HtoD (Pinned -> Device)",
                at_ns=at + 8 * US,
                start_ns=start,
                duration_ns=late + 10 * US,
                stream=21,
                category="gpu_memcpy",
                args={"bytes": 1 << 16},
            )
        trace.annotation("Optimizer.step#SGD.step", turn.end - 4 * US, 3 * US)
    return trace


KINDS = ("tpu", "gpu", "xla-cpu", "pytorch-cpu")


def write_random_run(folder: Path, kind: str, seed: int) -> Path:
    dice = random.Random(f"{kind} {seed}")
    job = Job(dice)
    while kind == "pytorch-cpu" and job.waits_every != 1:  # PyTorch on a CPU never runs ahead of its work
        job = Job(dice)
    for host in range(job.hosts):
        if kind in ("tpu", "xla-cpu"):
            (tpu_host if kind == "tpu" else xla_cpu_host)(job).write(folder / f"host{host}.xplane.pb")
        else:
            pytorch_host(job, host, kind == "gpu").write(folder / f"rank{host}.pt.trace.json")
    return folder
