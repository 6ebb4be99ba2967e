/* overhead_spans.h - the times in which the profiler, a graph capture or the loading of a kernel held up a host that
 * drives streams. No call stack shows these: Kineto writes its overhead on a track of its own, and a capture is only
 * the time between two short calls.
 *
 * The list is built on first use, in one pass over the host's threads. It belongs to the host and never changes. */
#pragma once

#include "processing/derive/devices.h"

enum overhead_kind { OVERHEAD_PROFILER, OVERHEAD_GRAPH_CAPTURE, OVERHEAD_CODE_LOAD, OVERHEAD_KIND_COUNT };

struct overhead_span {
    struct interval window;
    struct event_ref event; /* the span's event, or the call that begins a capture */
    enum overhead_kind kind;
};

struct overhead_spans {
    VEC(struct overhead_span) all; /* in order of time, and disjoint */
    bool has_graphs_disabled;      /* XLA says that it turned its command buffers off for the profiler */
};

const struct overhead_spans *host_overhead_spans(const struct host *host);

/* Finds the kind of overhead that covers the most of a gap, and returns its longest span there. Returns NULL if that
 * kind covers less than a quarter of the gap. */
const struct overhead_span *overhead_spans_explain(const struct overhead_spans *spans, struct interval gap);

/* Returns the parts of `gaps`, which are in order and disjoint, that one kind of overhead covers. */
interval_list overhead_spans_within(struct pool *pool, const struct overhead_spans *spans, enum overhead_kind kind,
                                    interval_list gaps);
