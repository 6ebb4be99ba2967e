"""Small sessions in which every view has something to show, and questions that bring it out.

The load test, the failing of allocations and the fuzzer of queries all ask these. A new view or parameter needs a line
in QUESTIONS, or the unit tests fail. `python3 -m support.showcase FOLDER` writes the sessions and a file `questions`.
"""

import gzip
import sys
from collections.abc import Callable
from pathlib import Path

from . import kernels, power, reports, wire
from .fleet import Fleet, host_name
from .heaps import MIB, Heap
from .hlo import Instruction, Program
from .parallelism.experts import expert_parallel
from .parallelism.schedules import one_f_one_b
from .parallelism.slices import multi_slice
from .plan import planned_step
from .runs import space_of, steady_steps
from .samples import EPOCH_NS, MS, US, jax_gpu, pytorch_gpu
from .serving import BATCHES, vllm_server
from .snapshot import frames, out_of_memory
from .tpu_training import tpu_training

Files = dict[str, bytes]


def tpu(take: int) -> Files:
    space = tpu_training(cores=2, steps=2 + take)
    device = space.planes[0]
    line = device.line("_counters_")
    for at, state in enumerate((3, 1, 2)):
        line.event("P state", at * MS, 0, {"P State": state})
    cycles = device.metadata("cycles", stats={"performance_counter_description": "All cycles"})
    device.line("matmul").event(cycles, MS, 10, {"counter_value": 700 + take, "performance_counter_id": 4})
    return {"tpu-host.xplane.pb": space.encode()}


def measured(take: int) -> Files:
    """Apart from the other TPU, because every view with ceilings reads the report anew."""
    space = tpu_training(cores=1, steps=1 + take)
    return {"tpu-host.xplane.pb": space.encode(), "summary.csv": reports.table(reports.AUGUST).encode()}


def gpu(take: int) -> Files:
    first = jax_gpu("worker-0", steps=4 + take, marked=False).encode()
    second = jax_gpu("worker-1", steps=3 + take, start_ns=EPOCH_NS + 250 * US).encode()
    return {"worker-0.xplane.pb": first, "worker-1.xplane.pb.gz": gzip.compress(second, mtime=0)}


def torch(take: int) -> Files:
    trace = pytorch_gpu(steps=4 + take)
    trace.counter("queue", MS, depth=3 + take)
    for number in range(2):
        args = {"dram__bytes_read.sum": 10 + number, "device": 0}
        trace.span("gemm", (3 + number) * MS, MS, cat="cuda_profiler_range", pid=0, tid=0, args=args)
    return {"rank-0.pt.trace.json": trace.encode()}


def fleet(take: int) -> Files:
    run = Fleet(hosts=2, devices=2, steps=3 + take, layers=1, ops_per_layer=1)
    run.offsets, run.slow_input = {1: 2 * MS}, {1: 3 * MS}
    return {f"{host_name(number)}.xplane.pb": run.space(number).encode() for number in range(run.hosts)}


def staged(take: int) -> Files:
    traces = one_f_one_b(2, 2, steps=1 + take, factor=lambda replica, stage: 1 + stage)
    return {f"rank{rank}.pt.trace.json": trace.encode() for rank, trace in enumerate(traces)}


def routed(take: int) -> Files:
    traces = expert_parallel([[500, 1500]] * (1 + take))
    return {f"rank{rank}.pt.trace.json": trace.encode() for rank, trace in enumerate(traces)}


def sliced(take: int) -> Files:
    return {"host.xplane.pb": multi_slice(steps=1 + take, devices=1).encode()}


def leak(take: int) -> Files:
    heap = Heap("xplane", used=15 * 1024 * MIB).steps([8 * MIB] * (5 + take))
    return {"host.xplane.pb": heap.space.encode()}


def run(take: int) -> Files:
    return {"host.xplane.pb": space_of(steady_steps([MS + step * US for step in range(3 + take)])).encode()}


def series(take: int) -> Files:
    """A session, and under it a series of two captures, of which one left nothing."""
    first = space_of(steady_steps([MS + take])).encode()
    return {"host.xplane.pb": first, "1/host.xplane.pb": first, "2/host.xplane.pb": b""}


def logged(take: int) -> Files:
    """Apart from the others, because the timeline and the overview place its logs anew."""
    trace = power.training(range(1))
    trace.counter("Power (W)", MS, value=300 + take)
    return {
        "rank-0.pt.trace.json": trace.encode(),
        "gpu.csv": power.nvidia(power.readings(every_ms=1000 + take, hours=-2), reasons=True).encode(),
        "rocm.json": power.rocm_json(power.readings(to_ms=-1000, devices=1 + take)).encode(),
    }


def dump(take: int) -> Files:
    before = Program("jit_step", 7).computation(
        "main",
        Instruction("x", "parameter"),
        *(Instruction(f"tanh.{n}", "tanh", operands=["x"], op_name="jit(step)/mlp/tanh") for n in range(1 + take)),
    )
    plan = planned_step()
    plan.program.instructions["update"].op_name = f"jit(step)/take_{take}/add"
    return {
        "module_0007.jit_step.before_optimizations.hlo.pb": before.encode(),
        "module_0007.jit_step.sm_9.0_gpu_after_optimizations.hlo.pb": plan.encode(),
        "jax_ir0003_jit_step_compile.mlir": b'%0 = stablehlo.tanh %x loc("jit(step)/mlp/tanh"("train.py":9:0))\n',
    }


def kernel(take: int) -> Files:
    return {
        "host.xplane.pb": kernels.traced_tpu(1 + take).encode(),
        **kernels.llo_dump(bundles=kernels.BUNDLES[4 - take :]),
        "scan-1768000000000000000-trace.json": kernels.mosaic_gpu_trace(1 + take),
        "run.chrome_trace": kernels.proton_trace(blocks=1 + take),
        "ridgeline.ini": f"cost = flash flops={1 + take}G bytes=1M".encode(),
    }


def server(take: int) -> Files:
    return {"rank-0.pt.trace.json": vllm_server(BATCHES[2 : 6 + take]).encode()}


def snapshot(take: int) -> Files:
    allocator = out_of_memory()
    allocator.allocate(MIB + take, frames("recover"))
    del allocator.history[:3]
    return {"snapshot.pickle": allocator.encode()}


# Each take of a session has the same file names, and other contents.
SESSIONS: dict[str, Callable[[int], Files]] = {
    make.__name__: make
    for make in (
        tpu,
        measured,
        gpu,
        torch,
        fleet,
        staged,
        routed,
        sliced,
        leak,
        snapshot,
        run,
        series,
        logged,
        kernel,
        dump,
        server,
    )
}

# A session, and what is asked of it. No value needs escaping.
QUESTIONS = [
    (session, question)
    for session, questions in {
        "tpu": """
            sessions?check_bytes=9999
            api sessions status timeline overview report steps ops?limit=3 op_profile op_profile?by=scope&limit=2
            tile?level=0&index=0 tile?level=3&index=1&tracks=0-0,0-2&band=0&q=fusion
            events?q=fusion&sort=-duration_ns&min_ns=1000&limit=5&offset=1 events?derived=1&format=csv&limit=9
            event?id=0-2-2 selection?tracks=0-2,0-1&start_ns=1000000&end_ns=4000000
            export?tracks=0-2&start_ns=0&end_ns=3000000
            events?q=fusion.1&match=exact&track_filter=ops&device=/device:TPU:0&threads=1 tile?q=fusion.1&match=exact
            export?track_filter=ops&device=/device:TPU:0&threads=1&end_ns=3000000
            ops?group=category&sort=name&host=tpu-host&device=/device:TPU:0 ops?group=source&format=csv
            op?op=fusion.1&program_id=275389975046311401 gaps?group=cause modules instructions?sort=-self_ns&limit=4
            graph?layout=0 hlo?op=fusion.1&limit=5 counters counters?group=sample&track=0-14 counter_curve?buckets=4
            utilization utilization_curve?buckets=8 ceilings?format=csv
            roofline roofline?bound=memory&peak=bf16:900T,hbm:3T roofline?category=all-reduce
        """,
        "measured": "ceilings roofline?roof=measured&limit=2",
        "run": """
            run?repeats=torch&warmup=1&prefill=forward&decode=backward&prefill_tokens=8&decode_tokens=2&limit=2
            runs?sessions=run;torch&pool=0&workload=w&hardware=h&label=l&compiler_commit=c&driver=d&instance_type=i
            runs?sessions=run&target_steps=9&tokens_per_step=8&samples_per_step=4&price_per_hour=3&watts=7&format=text
            scaling?job=run&sessions=run;series&devices=run:4&scaling=weak&warmup=1&group=loss&limit=2
            compare?baseline=run&baseline_host=host&baseline_device=/device:TPU:0&baseline_start_ns=0&fail_above=5
            compare?baseline=run&same_selection=0&baseline_hosts=0&baseline_step=1&limit=1
            compare?baseline=run&host=host&step=1&baseline_chip=h100-sxm&baseline_peak=bf16:900T&limit=1
            compare?baseline=run&baseline_end_ns=2000000&baseline_repeats=torch&format=markdown&limit=1
        """,
        "server": "serving iterations?phase=decode&limit=2 overview?phase=mixed run?limit=1",
        "series": "trend?series=series&last=9&min_change=5",
        "gpu": """
            timeline overview?chip=h100-sxm steps?format=csv kernels?sort=name
            events?columns=id,track,name,start_ns,duration_ns,kind,activity&format=text&limit=2
            tile?level=1&index=1
            ops?q=dense&match=groups ops?scope=mlp/dense
            event?id=1-0-1 ops?group=scope op_profile?by=source op?op=custom-call.1&program_id=7
            gaps?min_ns=1000&limit=3&cause=PjitFunction(step) roofline?limit=3
            source?op=custom-call.1&program_id=7 source_flame?group=scope
            graph?layout=0&op=loop_multiply_fusion&width=1
        """,
        "torch": """
            timeline overview steps kernels input gaps ops?group=module&side=host op?op=aten::mm
            event?id=0-1-1 event?id=0-3-7 export?end_ns=3000000 roofline utilization
            ops?within=22d2f35e5c54ce88 ops?row=120334298324af2c op?id=7081210ed61d6686
            kernels?within=120334298324af2c roofline?within=120334298324af2c&only=computing roofline?kind=product
            source source_flame
            critical_path?group=op&only=all&from_ns=0&to_ns=9000000 gains ops?critical_path=1 kernels?critical_path=1
            what_if?faster=gemm:2&faster_row=120334298324af2c:inf&faster_kind=input:inf&syncs=remove
            what_if?ops_at=roofline&on_chip=tpu-v6e
            memory_profile memory_curve allocations?group=source counters?group=kernel
            steps?step_marker=aten::m*&input_marker=cudaLaunchKernel kernels?step=0-s1&tracks=0-0,0-1
        """,
        "fleet": """
            sql?query=SELECT(name),count(*),sum(self_ns)FROM/**/events/**/GROUP/**/BY(1)&timeout_s=9&columns=name&q=a
            sql?query=SELECT*,arg(id,'hlo_op')FROM(events)&limit=2&sort=name&hosts=1 events?args=1&limit=2
            sql?query=SELECT(median(duration_ns)),covered_ns(start_ns,1)FROM(steps),links&pushdown=0&derived=0&hosts=0
            timeline?hosts=1 overview hosts hosts?clocks=file heat_map?by=device&measure=late
            what_if?stragglers=remove critical_path?step=1-s1&limit=3
            communication communication?group=step collective?id=96611fae10e04e0b
            collective?id=96611fae10e04e0b&instance=2 communication?step=1-s1&hosts=0,1
        """,
        "staged": "pipeline communication?group=axis",
        "routed": "experts",
        "sliced": "megascale",
        "leak": """
            timeline overview memory_profile memory_steps?allocator=0-2 memory_curve?buckets=3 tile?level=0&index=0
            allocations allocations?at_ns=32000000&since_ns=10000000&group=op allocations?within=9f1c226f836949a2
        """,
        "snapshot": "memory_profile memory_segments?at_ns=150000&limit=1 allocations?group=source",
        "logged": """
            power power?power_zone=-02:00 timeline?power_zone=-02:00 overview?power_zone=-02:00
            tile?tracks=0-w0,0-w8&power_zone=-02:00 counter_curve?track=0-w13&power_zone=-02:00
        """,
        "kernel": """
            inside_kernels?name=flash.1&module=7 regions?group=source regions?name=scan&trace=0&block=0
            bundles?schedule=1768000000000000005&from_bundle=1&to_bundle=4&file=/src/attention.py&line=12&buckets=2
            bundles?group=source&opcode=vld
        """,
        "dump": """
            timeline overview?peak=capacity:100Mi modules memory_viewer?op=down memory_viewer?memory_space=5
            buffers buffers?point=all&group=scope graph?layout=0&op=act&open=act graph?width=0
            hlo?format=text buffers?within=0cafa5626310140c
            hlo?module=jit_step&stage=before_optimizations instructions instructions?only=copies
            stages?op=down stages?module=jit_step&at_stage=stablehlo&at_line=1 source?file=train.py&line=40
            stage_text?stage=stablehlo&op=act&offset=0&limit=5
            stage_text?module=7&at_stage=before_optimizations&at_line=4
            stage_changes?from_stage=before_optimizations&group=scope
        """,
    }.items()
    for question in questions.split()
]


def write_showcase(folder: Path) -> None:
    for session, make in SESSIONS.items():
        for name, content in make(0).items():
            wire.write_file(folder / session / name, content)
    (folder / "questions").write_text("".join(f"{session} {question}\n" for session, question in QUESTIONS))


if __name__ == "__main__":
    write_showcase(Path(sys.argv[1]))
