"""Captures of LLM servers, with each engine's annotations."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from .nsight import NsightExport
from .samples import MS, US
from .trace import Trace
from .xspace import Space


class Batch(NamedTuple):
    prefill_requests: int = 0
    prefill_tokens: int = 0
    decode_requests: int = 0

    @property
    def tokens(self) -> int:
        return self.prefill_tokens + self.decode_requests

    @property
    def phase(self) -> str:
        return "decode" if not self.prefill_requests else "mixed" if self.decode_requests else "prefill"

    @property
    def duration_ns(self) -> int:
        return 10 * MS + self.prefill_tokens * 100 * US + max(self.decode_requests - 9, 0) * 120 * US


# Two requests decode while a third is prefilled alone, and a fourth joins them in a mixed batch.
BATCHES = (
    Batch(2, 300),
    Batch(decode_requests=2),
    Batch(decode_requests=2),
    Batch(1, 400),
    Batch(decode_requests=3),
    Batch(1, 100, 3),
    Batch(decode_requests=4),
    Batch(decode_requests=4),
)
GAP_NS = 500 * US

# An iteration's kernels, with their hundredths of its time.
KERNELS = (
    ("nvjet_tst_128x8_64x12_TNT", 40),
    ("flash::FlashAttnFwdSm90", 25),
    ("fused_moe_kernel", 15),
    ("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 10),
    ("rms_norm_kernel", 6),
    ("TopPSamplingFromProbKernel", 4),
)


def busy_batches(count: int = 120) -> list[Batch]:
    """Requests that arrive and finish at random."""
    chance, running, batches = random.Random(1), 0, []
    for _ in range(count):
        arrives = running == 0 or chance.random() < 0.12
        requests = chance.randint(1, 6) if arrives else 0
        decoding = 0 if arrives and chance.random() < 0.4 else running
        batches.append(Batch(requests, requests * chance.randint(30, 120), decoding))
        running = max(running + requests - (chance.random() < 0.25), 0)
    return batches


def vllm(batch: Batch, _number: int = 0) -> str:
    requests, tokens, decoding = batch
    return f"execute_context_{requests}({tokens})_generation_{decoding}({decoding})"


def vllm_detailed(batch: Batch, _number: int = 0) -> str:
    requests, tokens, decoding = batch
    context = f"{requests}(sq{tokens}sk{tokens}sqsq9sqsk9)"
    return f"execute_{batch.tokens}_context_{context}_generation_{decoding}(sq{decoding}sk{50 * decoding}sqsq9sqsk9)"


def sglang(batch: Batch, _number: int = 0) -> str:
    requests = batch.prefill_requests + batch.decode_requests
    mode = {"prefill": "EXTEND", "decode": "DECODE", "mixed": "MIXED"}[batch.phase]
    return f"step[{mode} bs={requests}{f' toks={batch.tokens}' if mode == 'EXTEND' else ''}]"


def tensorrt(batch: Batch, number: int) -> str:
    requests, tokens, decoding = batch
    return f"[Executor] _forward_step {number}: {requests} ctx reqs, {tokens} ctx tokens, {decoding} gen reqs"


class Launch(NamedTuple):
    name: str
    at_ns: int
    start_ns: int
    end_ns: int


def schedule(batches: Sequence[Batch], gap_ns: int, ahead: bool) -> list[tuple[int, list[Launch]]]:
    """Each iteration's annotation start and launches. An annotation lasts 400 µs, and sampling is launched after it.

    A host that is `ahead` launches an iteration while the device has only just begun the one before.
    """
    turns, device_ns, last_start_ns = [], 2 * MS, 0
    for batch in batches:
        host_ns = last_start_ns + MS if ahead else device_ns - 420 * US
        last_start_ns, launches = device_ns, []
        for place, (name, share) in enumerate(KERNELS):
            end_ns = device_ns + batch.duration_ns * share // 100
            launches.append(Launch(name, host_ns + 10 * US + place * 80 * US, device_ns, end_ns))
            device_ns = end_ns
        turns.append((host_ns, launches))
        device_ns += gap_ns
    return turns


def gpu_server(
    names: Sequence[str],
    batches: Sequence[Batch] = BATCHES,
    *,
    gap_ns: int = GAP_NS,
    ahead: bool = False,
    rank: int = 0,
) -> Trace:
    trace = Trace(distributedInfo={"rank": rank})
    for name, (host_ns, launches) in zip(names, schedule(batches, gap_ns, ahead), strict=True):
        trace.annotation(name, host_ns, 400 * US)
        for kernel, at_ns, start_ns, end_ns in launches:
            trace.launch(kernel, at_ns=at_ns, start_ns=start_ns, duration_ns=end_ns - start_ns)
    return trace


def vllm_server(
    batches: Sequence[Batch] = BATCHES, *, gap_ns: int = GAP_NS, ahead: bool = False, rank: int = 0
) -> Trace:
    return gpu_server([vllm(batch) for batch in batches], batches, gap_ns=gap_ns, ahead=ahead, rank=rank)


def nsight_server(batches_by_rank: Sequence[Sequence[Batch]]) -> NsightExport:
    """One report with a process for each rank. The hosts of the ranks are a little out of step."""
    export, correlation = NsightExport(), 0
    for rank, batches in enumerate(batches_by_rank):
        early_ns = rank * 450 * US
        for number, (host_ns, launches) in enumerate(schedule(batches, GAP_NS, ahead=False)):
            export.nvtx(tensorrt(batches[number], number), host_ns - early_ns, host_ns - early_ns + 400 * US, 7 + rank)
            for kernel, at_ns, start_ns, end_ns in launches:
                correlation += 1
                export.call("cudaLaunchKernel", at_ns - early_ns, at_ns - early_ns + US, correlation, 7 + rank)
                export.kernel(kernel, start_ns, end_ns, correlation, 7 + rank, deviceId=rank)
    return export


def tpu_server(attention: Sequence[Sequence[tuple[str, int]]] | None, *, annotated: bool = True) -> Space:
    """BATCHES on two chips. `attention` has each iteration's kernels and lengths; None gives MaxText's programs."""
    space = Space("tpu-host")
    chips = [space.plane(f"/device:TPU:{number}") for number in range(2)]
    lines = [(chip.line("XLA Modules"), chip.line("XLA Ops")) for chip in chips]
    thread = space.plane("/host:CPU").line("python3")
    now = MS
    for number, batch in enumerate(BATCHES):
        function = "step_fun" if attention else "_generate_jit" if batch.phase == "decode" else "_prefill_jit"
        if annotated:
            requests = batch.prefill_requests + batch.decode_requests
            thread.event(f"execute_model: {requests} reqs, {batch.tokens} toks", now - 300 * US, 200 * US)
        thread.event(f"PjitFunction({function})", now - 250 * US, 100 * US)
        for modules, ops in lines:
            modules.event(f"jit_{function}({len(function)})", now, batch.duration_ns)
            at = now
            for name, length_ns in attention[number] if attention else ():
                ops.event(name, at, length_ns)
                at += length_ns
            ops.event("fusion.1", at, now + batch.duration_ns - at)
        now += batch.duration_ns + GAP_NS
    return space
