"""For each finding, a capture that is just over its threshold and one that is just under. And healthy runs.

A function in PROBLEMS is named after its finding's code. It writes into a folder, with the problem if `over` is true.
Times are nanoseconds.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from . import power, wire
from .bounds import PRODUCT, SUM
from .client import ROOT
from .heaps import GIB, MIB, Heap
from .hlo import Instruction, Program
from .operators import PEAKS, Operators, Tensor, inputs
from .parallelism.schedules import one_f_one_b
from .plan import Plan
from .ranks import collective, data_parallel, rank_trace, write_ranks
from .samples import LOADER, MS, US
from .serving import Batch, vllm_server
from .spans import Event, write_spans
from .trace import Trace
from .xspace import Space, Stats

PROBLEMS: dict[str, Callable[[Path, bool], object]] = {}
HEALTHY: dict[str, Callable[[Path], object]] = {}
CEILINGS = f"{PEAKS},capacity:{100 * MIB}"  # the `peak` under which the captures of PROBLEMS are analysed
STEPS, STEP_NS = 10, 10 * MS
TRACE_NAME = "host.pt.trace.json"
UNKNOWN_COST = ("mine::kernel", inputs(Tensor([1000])))


def finding_codes() -> list[str]:
    """The codes in the product's table of rules."""
    return re.findall(r'\{"(\w+)", FINDING_', (ROOT / "processing/findings/findings.c").read_text())


def problem(write: Callable[[Path, bool], object]) -> Callable[[Path, bool], object]:
    PROBLEMS[write.__name__] = write
    return write


def healthy(write: Callable[[Path], object]) -> Callable[[Path], object]:
    HEALTHY[write.__name__] = write
    return write


def near(threshold: float, over: bool) -> float:
    return threshold * (1.1 if over else 0.9)


def lose(folder: Path, share: float, *, call: str = "", kernel: str = "") -> Path:
    """Each step spends a share of its time in a call on the host or in a kernel, and computes for the rest."""
    main: list[Event] = []
    kernels: list[Event] = []
    lost = round(share * STEP_NS)
    for at in range(0, STEPS * STEP_NS, STEP_NS):
        main += [("step", at, STEP_NS), *([(call, at, lost)] if call else [])]
        kernels += [*([(kernel, at, lost)] if kernel else []), ("gemm", at + lost, STEP_NS - lost)]
    return write_spans(folder, "trace", {"main": main}, kernels)


@problem
def input_wait(folder: Path, over: bool) -> Path:
    return lose(folder, near(0.02, over), call="load_batch")


@problem
def compiling(folder: Path, over: bool) -> Path:
    return lose(folder, near(0.02, over), call="backend_compile")


@problem
def exposed_communication(folder: Path, over: bool) -> Path:
    return lose(folder, near(0.05, over), kernel="ncclKernel_AllReduce")


@problem
def exposed_copies(folder: Path, over: bool) -> Path:
    return lose(folder, near(0.05, over), kernel="MemcpyH2D")


@problem
def device_idle(folder: Path, over: bool) -> Path:
    return lose(folder, near(0.1, over), call="update_metrics")


@problem
def slow_steps(folder: Path, over: bool) -> Path:
    """Three steps are longer by about a quarter."""
    main: list[Event] = []
    kernels: list[Event] = []
    at = 0
    for step in range(STEPS):
        length = STEP_NS + (round(near(0.25, over) * STEP_NS) if step % 3 == 1 else 0)
        main.append(("step", at, length))
        kernels.append(("gemm", at, length))
        at += length
    return write_spans(folder, "trace", {"main": main}, kernels)


@problem
def host_sync(folder: Path, over: bool) -> Path:
    """After each kernel the host reads a value back, and only then prepares the next launch."""
    trace, lost = Trace(), round(near(0.05, over) * STEP_NS)
    for at in range(0, 40 * STEP_NS, STEP_NS):
        trace.launch("gemm", at_ns=at + lost - US, start_ns=at + lost, duration_ns=STEP_NS - lost)
        trace.operator("aten::item", at + lost, STEP_NS - lost)
        trace.span("cudaStreamSynchronize", at + lost + 1, STEP_NS - lost - 2, cat="cuda_runtime")
    return trace.write(folder / TRACE_NAME)


def pause_once(share: float) -> tuple[Trace, int, int]:
    """Two kernels with a gap between them. Returns the trace, and the gap's start and length."""
    trace, gap = Trace(), round(share * 100 * MS)
    trace.launch("gemm", at_ns=0, start_ns=US, duration_ns=50 * MS - US)
    trace.launch("gemm", at_ns=50 * MS, call_ns=gap, start_ns=50 * MS + gap, duration_ns=50 * MS - gap)
    return trace, 50 * MS, gap


@problem
def profiler_overhead(folder: Path, over: bool) -> Path:
    trace, start, length = pause_once(near(0.02, over))
    trace.span("Activity Buffer Request", start, length, cat="overhead", pid=-1, tid=0)
    return trace.write(folder / TRACE_NAME)


@problem
def graph_capture(folder: Path, over: bool) -> Path:
    trace, gap = Trace(), round(near(0.02, over) * 100 * MS)
    trace.launch("gemm", at_ns=0, start_ns=US, duration_ns=50 * MS - US)
    trace.span("cudaStreamBeginCapture", 50 * MS, US, cat="cuda_runtime")
    trace.span("cudaStreamEndCapture", 50 * MS + gap - 2 * US, US, cat="cuda_runtime")
    trace.launch("gemm", at_ns=50 * MS + gap - US, start_ns=50 * MS + gap, duration_ns=50 * MS - gap)
    return trace.write(folder / TRACE_NAME)


@problem
def dropped_events(folder: Path, over: bool) -> Path:
    space, lost = Space(), round(near(0.01, over) * 100 * MS)
    tpu = space.plane("/device:TPU:0")
    tpu.line("XLA Ops").event("fusion", 0, 50 * MS).event("fusion", 50 * MS + lost, 50 * MS - lost)
    tpu.line("XLA TraceMe").event("Trace Buffers Dropped", 50 * MS, lost)
    return space.write(folder / "host.xplane.pb")


def with_other_work(folder: Path, trace: Operators, share: float) -> Path:
    """Adds a kernel of unknown cost, so that the operators so far take this share of the time."""
    so_far = trace.device_ns - Operators().device_ns
    return trace.call(UNKNOWN_COST, duration_ns=round(so_far / share) - so_far).write(folder / TRACE_NAME)


@problem
def below_roof(folder: Path, over: bool) -> Path:
    return Operators().call(PRODUCT, duration_ns=round(near(200 * US, over))).write(folder / TRACE_NAME)


@problem
def fp32_products(folder: Path, over: bool) -> Path:
    product = ("aten::mm", inputs(Tensor([1000, 5000], "float"), Tensor([5000, 1000], "float")))
    return with_other_work(folder, Operators().call(product, duration_ns=1200 * US), near(0.1, over))


@problem
def memory_bound(folder: Path, over: bool) -> Path:
    return with_other_work(folder, Operators().call(SUM, duration_ns=80 * US), near(0.4, over))


@problem
def small_ops(folder: Path, over: bool) -> Path:
    small = ("aten::neg", inputs(Tensor([1000])))
    return with_other_work(folder, Operators().call(small, duration_ns=10 * US), near(0.2, over))


@problem
def straggler(folder: Path, over: bool) -> Path:
    """A step takes about 3.1 ms without the delay."""
    delay = round(near(0.02, over) * 3170 * US)
    return data_parallel(folder, delay=lambda rank, _: delay * (rank == 2), jitter_ns=0, end_jitter_ns=0)


@problem
def pipeline_imbalance(folder: Path, over: bool) -> Path:
    return write_ranks(folder, one_f_one_b(2, 8, factor=lambda _, stage: 1 + stage * near(0.1, over)))


@problem
def pipeline_bubbles(folder: Path, over: bool) -> Path:
    """Two stages with m microbatches spend 1 / (m + 1) of the time in bubbles."""
    return write_ranks(folder, one_f_one_b(2, round(1 / near(0.05, over)) - 1, steps=1))


@problem
def scheduler_gaps(folder: Path, over: bool) -> Path:
    """Eleven decodes have ten gaps between them."""
    batches, share = [Batch(decode_requests=2)] * 11, near(0.1, over)
    gap_ns = round(11 * batches[0].duration_ns * share / (1 - share) / 10)
    return vllm_server(batches, gap_ns=gap_ns).write(folder / TRACE_NAME)


@problem
def decode_stalled(folder: Path, over: bool) -> Path:
    """Every third iteration holds a prompt too, and lasts about three times as long as a decode."""
    decode = Batch(decode_requests=2)
    mixed = Batch(1, round((near(3, over) - 1) * decode.duration_ns / (100 * US)), 2)
    return vllm_server([decode, decode, mixed] * 3, gap_ns=10 * US).write(folder / TRACE_NAME)


@problem
def rematerialization(folder: Path, over: bool) -> Path:
    space, again = Space(), round(near(0.05, over) * STEP_NS)
    ops = space.plane("/device:TPU:0").line("XLA Ops")
    ops.event("fusion.1.remat", 0, again).event("fusion.2", again, STEP_NS - again)
    return space.write(folder / "host.xplane.pb")


def write_program_run(folder: Path, added: str, share: float) -> Path:
    """A step runs one instruction that the compiler added for a share of its time, and computes for the rest."""
    lines = ["x = f32[64,32]{1,0} parameter(0)", f"added = {added}", "work = f32[64,32]{1,0} negate(x)"]
    write_module(folder, 1, lines)
    space, lost = Space(), round(share * STEP_NS)
    plane = space.plane("/device:TPU:0")
    stats: Stats = {"program_id": 1, "hlo_module": "jit_step"}
    category = re.findall(r"([\w-]+)\(x\)", added)[0]
    ops = plane.line("XLA Ops").event(plane.metadata("added", stats={**stats, "hlo_category": category}), 0, lost)
    ops.event(plane.metadata("work", stats=stats), lost, STEP_NS - lost)
    return space.write(folder / "host.xplane.pb")


def write_module(folder: Path, number: int, lines: Sequence[str]) -> Path:
    text = "HloModule jit_step\nENTRY main {\n" + "\n".join(lines) + "\n}\n"
    return wire.write_file(folder / f"module_{number:04}.jit_step.after_optimizations.txt", text.encode())


@problem
def layout_copies(folder: Path, over: bool) -> Path:
    return write_program_run(folder, "f32[64,32]{0,1} copy(x)", near(0.05, over))


@problem
def resharding(folder: Path, over: bool) -> Path:
    gather = 'f32[128,32]{1,0} all-gather(x), dimensions={0}, metadata={op_name="jit(step)/dot_general"}'
    return write_program_run(folder, gather, near(0.05, over))


def write_calls(folder: Path, programs: Sequence[int], compile_ns: int) -> Path:
    """Each step calls a jitted function, which runs the program with that number. A new number is compiled first."""
    space = Space()
    python, device = space.plane("/host:CPU").line("python"), space.plane("/device:TPU:0")
    runs, ops = device.line("XLA Modules"), device.line("XLA Ops")
    for step, number in enumerate(programs):
        at, lost = step * STEP_NS, compile_ns * (number not in (1, *programs[:step]))
        python.event("PjitFunction(step)", at, lost + 10 * US)
        if lost:
            python.event("backend_compile_and_load", at, lost)
        runs.event(f"jit_step({number})", at + lost, STEP_NS - lost)
        ops.event("fusion", at + lost, STEP_NS - lost)
    return space.write(folder / "host.xplane.pb")


@problem
def recompilation(folder: Path, over: bool) -> Path:
    for number, length in ((1, 512), (2, 640)):
        write_module(folder, number, [f'x = s32[8,{length}] parameter(0), metadata={{op_name="tokens"}}'])
    return write_calls(folder, [1] * 5 + [2] * 5, round(near(0.02, over) * STEPS * STEP_NS))


@problem
def hot_op(folder: Path, over: bool) -> Path:
    """The collective raises another finding, without which the costliest op is named whatever its share."""
    hot = round(near(0.1, over) * STEP_NS)
    kernels: list[Event] = [(f"kernel_{letter}", n * MS // 2, MS // 2) for n, letter in enumerate("abcdefghijklmn")]
    kernels += [("gemm", 7 * MS, hot), ("ncclKernel_AllReduce", 7 * MS + hot, 3 * MS - hot)]
    return write_spans(folder, "trace", {}, kernels)


@problem
def throttling(folder: Path, over: bool) -> Path:
    """The readings are 20 ms apart, and the run takes 4 s."""
    rows = list(power.readings(every_ms=20))
    for row in [row for row in rows if row.mhz < 2000][round(near(10, over)) :]:
        row.mhz = 2000
    power.training().write(folder / TRACE_NAME)
    return wire.write_file(folder / "gpu.csv", power.nvidia(iter(rows), reasons=True).encode())


@problem
def out_of_memory(folder: Path, over: bool) -> Path:
    heap = Heap("trace", reserved=15 * GIB)
    heap.allocate(10, 1, 14 * GIB, "aten::mm")
    if over:
        heap.fail(50, 3 * GIB, "aten::softmax")
    else:
        heap.allocate(50, 2, GIB, "aten::softmax")
    return heap.write(folder)


@problem
def memory_leak(folder: Path, over: bool) -> Path:
    """The near miss is a cache that fills."""
    return Heap("trace").steps([MIB] * 4 + [MIB * over] * 12).write(folder)


@problem
def memory_nearly_full(folder: Path, over: bool) -> Path:
    used = (91 if over else 89) * GIB
    heap = Heap("trace", reserved=used, capacity=100 * GIB)
    heap.allocate(10, 1, used)
    return heap.write(folder)


@problem
def memory_fragmented(folder: Path, over: bool) -> Path:
    heap = Heap("trace", reserved=95 * GIB, capacity=100 * GIB)
    heap.allocate(10, 1, (95 - round(near(10, over))) * GIB)
    return heap.write(folder)


def write_plan(folder: Path, plan: Plan) -> Path:
    return wire.write_file(folder / f"{plan.program.full_name}.hlo_proto.pb", plan.encode())


def plan_of(*instructions: Instruction) -> Plan:
    return Plan(Program("jit_step", 1).computation("main", *instructions))


def shape_of(size_bytes: int) -> str:
    return f"f32[{size_bytes // 4}]"


@problem
def program_near_capacity(folder: Path, over: bool) -> Path:
    size = (91 if over else 89) * MIB
    return write_plan(folder, plan_of(Instruction("x", "parameter", shape_of(size))).whole("x", size, "parameter"))


@problem
def padding(folder: Path, over: bool) -> Path:
    plan = plan_of(Instruction("x", "parameter", shape_of(16 * MIB)))
    return write_plan(folder, plan.whole("x", (16 + round(near(16, over))) * MIB, "parameter"))


@problem
def undonated_buffers(folder: Path, over: bool) -> Path:
    numbers, size = range(3 if over else 2), 10 * MIB
    old = [Instruction(f"old{n}", "parameter", shape_of(size)) for n in numbers]
    plan = plan_of(*old, *(Instruction(f"new{n}", "negate", shape_of(size), [f"old{n}"]) for n in numbers))
    for n in numbers:
        plan.whole(f"old{n}", size, "parameter").whole(f"new{n}", size, "output")
    return write_plan(folder, plan)


@problem
def program_fragmentation(folder: Path, over: bool) -> Path:
    size, gap = 16 * MIB, round(near(16, over)) * MIB
    plan = plan_of(Instruction("a", "iota", shape_of(size)), Instruction("b", "negate", shape_of(size), ["a"]))
    plan.allocate(2 * size + gap, {"a": (0, size), "b": (size + gap, size)})
    return write_plan(folder, plan.trace(["take a", "take b", "free a", "free b"]))


def uneven_steps() -> Sequence[tuple[int, int, int]]:
    """The number, start and length of steps that differ by a few percent, as real ones do."""
    lengths = [STEP_NS + step * 7 % 5 * 100 * US for step in range(20)]
    return [(step, sum(lengths[:step]), length) for step, length in enumerate(lengths)]


@healthy
def tpu(folder: Path) -> Path:
    """Two cores compute near their roof, and wait briefly for a collective."""
    space = Space()
    python = space.plane("/host:CPU").line("python")
    for step, at, length in uneven_steps():
        python.event("train", at, length, {"_r": 1, "step_num": step}).event("load_batch", at + MS, 2 * MS)
    for core in range(2):
        plane = space.plane(f"/device:TPU:{core}", device_type_string="TPU v6 Lite")
        stats: Stats = {"hlo_category": "convolution fusion", "flops": 7 * 10**12, "bytes_accessed": GIB}
        product, steps, ops = plane.metadata("fusion.1", stats=stats), plane.line("Steps"), plane.line("XLA Ops")
        for step, at, length in uneven_steps():
            steps.event(str(step), at, length)
            ops.event(product, at + 20 * US, length - 220 * US).event("all-reduce.2", at + length - 200 * US, 200 * US)
    return space.write(folder / "host.xplane.pb")


def gpu_rank(trace: Trace, rank: int, ranks: int) -> Trace:
    """The next batch is loaded, and the gradients are reduced, while the GPU computes."""
    for step, at, length in uneven_steps():
        trace.step(step, at, length)
        trace.operator("aten::mm", at + US, 20 * US)
        trace.launch("gemm", at_ns=at + 5 * US, start_ns=at + 30 * US, duration_ns=length - 130 * US)
        trace.annotation(LOADER, at + MS, 2 * MS)
        trace.kernel("Memcpy HtoD (Pinned -> Device)", at + 3 * MS, MS, stream=9, category="gpu_memcpy")
        if ranks > 1:
            collective(trace, at + 6 * MS + (step + rank) % ranks * 20 * US, at + length)
    return trace


@healthy
def gpu(folder: Path) -> Path:
    return gpu_rank(Trace(), 0, 1).write(folder / TRACE_NAME)


@healthy
def ranks(folder: Path) -> Path:
    return write_ranks(folder, [gpu_rank(rank_trace(rank, 4), rank, 4) for rank in range(4)])


@healthy
def cpu(folder: Path) -> Path:
    trace = Trace()
    for step, at, length in uneven_steps():
        trace.step(step, at, length)
        trace.annotation(LOADER, at, 100 * US)
        trace.operator("aten::mm", at + 300 * US, length - 400 * US)
    return trace.write(folder / TRACE_NAME)
