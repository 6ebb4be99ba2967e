"""PyTorch ranks that run the schedule of a pipeline. Times are nanoseconds."""

from collections.abc import Callable

from ..ranks import MS, SEND_RECV, US, collective, group_args, rank_trace
from ..trace import Trace

TRANSFER_NS = 2 * US


def one_f_one_b(
    stages: int = 4,
    microbatches: int = 8,
    replicas: int = 1,
    *,
    steps: int = 2,
    factor: Callable[[int, int], float] = lambda replica, stage: 1,
    description: str | None = "mesh_pp",
) -> list[Trace]:
    """The 1F1B schedule, with a forward pass of 1 ms and a backward pass of 2 ms, each times `factor`.

    A receive is posted when its stage is free, and a send runs beside the next pass. A step ends with an all-reduce
    among the replicas of a stage and one among the stages. Without a description, a pipeline's group is anonymous.
    """
    world = stages * replicas
    chains = [[stage * replicas + replica for stage in range(stages)] for replica in range(replicas)]
    traces = [rank_trace(rank, world, {description or "undefined": chains[rank % replicas]}) for rank in range(world)]
    free = [0] * world

    def transfer(rank: int, kind: str, start: int, end: int) -> None:
        args = group_args(f"1{rank % replicas}", chains[rank % replicas], kind, description=description or "")
        traces[rank].kernel(SEND_RECV, start, end - start, stream=30 + (kind == "send"), args=args)

    def run_pipeline(replica: int) -> None:
        queues = []
        for stage in range(stages):
            warmup = min(stages - 1 - stage, microbatches)
            steady = [each for n in range(microbatches - warmup) for each in ((1, warmup + n), (-1, n))]
            last = [(-1, n) for n in range(microbatches - warmup, microbatches)]
            queues.append([(1, n) for n in range(warmup)] + steady + last)
        done: dict[tuple[int, int, int], int] = {}
        while any(queues):
            for stage, queue in enumerate(queues):
                way, number = queue[0] if queue else (0, 0)
                rank, source = chains[replica][stage], stage - way
                if not queue or (0 <= source < stages and (source, way, number) not in done):
                    continue
                if 0 <= source < stages:
                    sent = done[source, way, number]
                    arrival = max(sent, free[rank]) + TRANSFER_NS + 13 * stage  # No two links are alike.
                    transfer(chains[replica][source], "send", arrival - TRANSFER_NS, arrival)
                    transfer(rank, "recv", free[rank], arrival)
                    free[rank] = arrival
                length = round((1 if way > 0 else 2) * MS * factor(replica, stage))
                traces[rank].kernel("forward" if way > 0 else "backward", free[rank], length)
                done[stage, way, number] = free[rank] = free[rank] + length
                queue.pop(0)

    def all_reduce(name: str, ranks: list[int]) -> None:
        end = max(free[rank] for rank in ranks) + TRANSFER_NS
        for rank in ranks:
            collective(traces[rank], free[rank], end, group_args(name, ranks))
            free[rank] = end

    for step in range(steps):
        begins = list(free)
        for replica in range(replicas):
            run_pipeline(replica)
        for stage in range(stages if replicas > 1 else 0):
            all_reduce(f"2{stage}", [chain[stage] for chain in chains])
        for replica, chain in enumerate(chains):
            all_reduce(f"3{replica}", chain)
        for rank, trace in enumerate(traces):
            trace.step(step, begins[rank], free[rank] - begins[rank])
    return traces
