"""PyTorch ranks that exchange tokens for their experts. Times are nanoseconds."""

from collections.abc import Sequence

from ..ranks import SEND_RECV, US, collective, group_args, rank_trace
from ..trace import Trace

TOKEN_ELEMENTS, TOKEN_NS = 1024, US


def expert_parallel(
    tokens: Sequence[Sequence[int]], slowness: Sequence[float] = (), kernel: str = "cutlass_grouped_gemm_kernel"
) -> list[Trace]:
    """`tokens` gives, for each layer, what each rank receives. A token takes TOKEN_NS, times the rank's slowness."""
    ranks = list(range(len(tokens[0])))
    traces, now = [rank_trace(rank, len(ranks), {"mesh_ep": ranks}) for rank in ranks], 0

    def exchange(rank: int, start: int, end: int, sent: int, received: int) -> None:
        args = {**group_args("1", ranks, "all_to_allv"), "In msg nelems": sent, "Out msg nelems": received}
        collective(traces[rank], start, end, args, SEND_RECV)

    for counts in tokens:
        even = sum(counts) // len(ranks)
        lengths = [round(count * TOKEN_NS * (slowness[rank] if slowness else 1)) for rank, count in enumerate(counts)]
        end = now + 700 * US + max(lengths) + 100 * US
        for rank, trace in enumerate(traces):
            trace.kernel("attention", now, 500 * US)
            exchange(rank, now + 500 * US, now + 650 * US, even * TOKEN_ELEMENTS, counts[rank] * TOKEN_ELEMENTS)
            exchange(rank, now + 650 * US, now + 700 * US, even, counts[rank])  # the router's weights
            trace.kernel(kernel, now + 700 * US, lengths[rank])
            exchange(rank, now + 700 * US + lengths[rank], end, counts[rank] * TOKEN_ELEMENTS, even * TOKEN_ELEMENTS)
        now = end
    return traces
