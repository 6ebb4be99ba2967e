"""Turns a timeline of ByteDance's StragglerAnalysis into ordinary PyTorch traces, a rank each.

The timeline has a process for each data-parallel replica, and for each pipeline stage in it a thread for computation,
one for transfers between stages and one for other collectives. It keeps one tensor-parallel rank of each stage. Its
transfers are cut down to the time in which data moved, whereas a real NCCL kernel also waits for its peers. So here a
transfer's kernel starts when its rank has finished the work before it. Times are nanoseconds.

A style says what the traces tell about their groups:
- "pairs": each two neighbouring stages have a process group of their own, without a description.
- "megatron": as Megatron's default. The header lists described groups, and the batched transfers have no arguments.
- "bare": as an old PyTorch. No kernel has arguments, and the header lists no groups.
"""

import gzip
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .ranks import group_args, rank_trace, write_ranks
from .trace import Args, Trace

STREAM = 7
NORM = "optimizer-clip-main-grad"
# How the kernels of the collectives are named, by the timeline's names.
COLLECTIVES = {
    "params-all-gather": "AllGather",
    "grads-reduce-scatter": "ReduceScatter",
    "embedding-grads-all-reduce": "AllReduce",
    NORM: "AllReduce",
}
DESCRIPTIONS = {
    "params-all-gather": "DATA_PARALLEL_GROUP",
    "grads-reduce-scatter": "DATA_PARALLEL_GROUP",
    "embedding-grads-all-reduce": "EMBEDDING_GROUP",
    NORM: "MODEL_PARALLEL_GROUP",
}
# The timeline's transfers between stages, and the side on which the peer is.
PEERS = {"forward-send": 1, "backward-recv": 1, "forward-recv": -1, "backward-send": -1}


@dataclass
class Op:
    name: str
    step: int
    microbatch: int
    start_ns: int
    end_ns: int


@dataclass
class Pipeline:
    replicas: int
    stages: int
    ops: dict[tuple[int, int], list[Op]]  # by replica and stage, in order of their ends

    def rank(self, replica: int, stage: int) -> int:
        return stage * self.replicas + replica

    def group(self, op: Op, replica: int, stage: int) -> list[int]:
        """The ranks that take part in an op; only its own if the op is no collective."""
        if op.name in PEERS:
            stages, replicas = [stage, stage + PEERS[op.name]], [replica]
        elif op.name == "embedding-grads-all-reduce":
            stages, replicas = [0, self.stages - 1], [replica]
        elif op.name == NORM:
            stages, replicas = list(range(self.stages)), [replica]
        else:
            stages, replicas = [stage], list(range(self.replicas)) if op.name in COLLECTIVES else [replica]
        return sorted(self.rank(each, at) for each in replicas for at in stages)


def split_clipping(ops: dict[tuple[int, int], list[Op]]) -> None:
    """The timeline has one span for agreeing on the gradients' norm and for clipping them, which each rank does alone.
    The collective is taken to end when the first rank is done with both."""
    spans = [(replica, own, op) for (replica, _), own in ops.items() for op in own if op.name == NORM]
    agreed_ns: dict[tuple[int, int], int] = {}
    for replica, _, op in spans:
        agreed_ns[replica, op.step] = min(agreed_ns.get((replica, op.step), op.end_ns), op.end_ns)
    for replica, own, op in spans:
        own.append(Op("clip-gradients", op.step, op.microbatch, agreed_ns[replica, op.step], op.end_ns))
        op.end_ns = agreed_ns[replica, op.step]


def read_pipeline(timeline: Path, steps: int | None = None) -> Pipeline:
    """`steps` keeps only that many of the first steps."""
    events = json.loads(gzip.decompress(timeline.read_bytes()))
    stages = {
        (event["pid"], event["tid"]): int(found[1])
        for event in events
        if event["name"] == "thread_name" and (found := re.match(r"PP rank (\d+)", event["args"]["name"]))
    }
    spans = [event for event in events if event["ph"] == "X"]
    kept = set(sorted({span["args"]["step"] for span in spans})[:steps])
    ops: dict[tuple[int, int], list[Op]] = defaultdict(list)
    for span in spans:
        args, start_ns = span["args"], round(span["ts"] * 1000)
        if args["step"] in kept:
            op = Op(span["name"], args["step"], args["seq_id"], start_ns, start_ns + max(round(span["dur"] * 1000), 0))
            ops[span["pid"], stages[span["pid"], span["tid"]]].append(op)
    split_clipping(ops)
    for own in ops.values():
        own.sort(key=lambda op: op.end_ns)
    return Pipeline(1 + max(replica for replica, _ in ops), 1 + max(stage for _, stage in ops), ops)


def kernel_of(op: Op, ranks: list[int], style: str) -> tuple[str, Args]:
    if len(ranks) == 1:
        return op.name.replace("-all-reduce", ""), {}
    kind = COLLECTIVES.get(op.name, "SendRecv")
    if style == "bare" or (style == "megatron" and op.name in PEERS):
        return f"ncclDevKernel_{kind}", {}
    if style == "megatron":
        description = DESCRIPTIONS[op.name]
        name = str(100 * list(DESCRIPTIONS.values()).index(description) + 100 + ranks[0])
        return f"ncclDevKernel_{kind}", group_args(name, ranks, kind.lower(), description=description)
    group = "pipeline" if op.name in PEERS else op.name
    return f"ncclDevKernel_{kind}", group_args(f"{group} {ranks}", ranks, kind.lower())


def trace_rank(pipeline: Pipeline, replica: int, stage: int, moves_ns: dict[int, int], style: str) -> Trace:
    """The host launches each step's kernels at its start, and then waits for the device."""
    stages = [pipeline.rank(replica, at) for at in range(pipeline.stages)]
    groups = {"PIPELINE_MODEL_PARALLEL_GROUP": stages} if style == "megatron" else None
    trace = rank_trace(pipeline.rank(replica, stage), pipeline.replicas * pipeline.stages, groups)
    by_step: dict[int, list[Op]] = defaultdict(list)
    for op in pipeline.ops[replica, stage]:
        by_step[op.step].append(op)
    free_ns = 0
    for number, (step, ops) in enumerate(sorted(by_step.items())):
        begin_ns, move_ns, last_group = free_ns, moves_ns[step], None
        free_ns += 1000
        for position, op in enumerate(ops):
            ranks = pipeline.group(op, replica, stage)
            # A send and a receive with one peer that run together are one kernel.
            is_batched = op.name in PEERS and ranks == last_group and op.start_ns + move_ns < free_ns
            last_group = ranks
            start_ns = free_ns if len(ranks) > 1 else max(op.start_ns + move_ns, free_ns)
            if is_batched or op.end_ns + move_ns <= start_ns:
                continue
            name, args = kernel_of(op, ranks, style)
            free_ns = op.end_ns + move_ns
            args = {**args, "microbatch": op.microbatch}
            correlation = trace.kernel(name, start_ns, free_ns - start_ns, stream=STREAM, args=args)
            trace.span(
                "cudaLaunchKernel", begin_ns + position, 1, cat="cuda_runtime", args={"correlation": correlation}
            )
        trace.span("cudaDeviceSynchronize", begin_ns + 1000, free_ns - begin_ns - 1000, cat="cuda_runtime")
        trace.step(number, begin_ns, free_ns - begin_ns)
    return trace


def write_pipeline(timeline: Path, folder: Path, steps: int | None = None, style: str = "pairs") -> Path:
    """The timeline's steps are samples with time between them, so each is moved to the end of the one before it."""
    pipeline = read_pipeline(timeline, steps)
    spans: dict[int, tuple[int, int]] = {}
    for op in (op for ops in pipeline.ops.values() for op in ops):
        first_ns, last_ns = spans.get(op.step, (op.start_ns, op.end_ns))
        spans[op.step] = (min(first_ns, op.start_ns), max(last_ns, op.end_ns))
    moves_ns, at_ns = {}, 2000
    for step, (first_ns, last_ns) in sorted(spans.items()):
        moves_ns[step] = at_ns - first_ns
        at_ns += last_ns - first_ns + 2000
    places = [(replica, stage) for stage in range(pipeline.stages) for replica in range(pipeline.replicas)]
    return write_ranks(folder, [trace_rank(pipeline, replica, stage, moves_ns, style) for replica, stage in places])
