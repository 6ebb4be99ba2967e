/* gap_explainer.h - finds what a host was doing during a gap in its devices' work.
 *
 * The explainer first looks at the lead threads. On each, it collects the events that cover half of the gap, one for
 * each lane, and picks the best name among them by cause_rank_of(). If nothing covers half, an eighth will do. If
 * the best lead thread was only waiting, or silent, the other threads are searched for a short event that holds the
 * gap's middle. A wait for a batch from a queue, a future or a generator is blamed on the batch's producer.
 * Overhead that covers a quarter of the gap (overhead_spans.h) comes before all of these.
 *
 * A gap costs a search in each lane of each lead thread, and less if the previous gap lay inside the same events. An
 * explainer belongs to one thread, and must be given a host's gaps in order of time. */
#pragma once

#include "processing/analysis/time/overhead_spans.h"

#define GRAPH_CAPTURE_CAUSE "Graph capture"

struct gap_explanation {
    const char **doing;        /* the names of the covering events, outermost first, then NULL */
    struct event_ref event;    /* the cause or, without one, any step marker around the gap; it may have no track */
    const struct label *cause; /* NULL if nothing was recorded */
    enum activity activity;    /* that of the cause, or input if the cause produces a batch */
    bool is_measurement_or_capture; /* the cause is the profiler's overhead or a graph capture */
};

struct gap_explainer;

/* The explainer and the lists that it returns live in `pool`. */
struct gap_explainer *gap_explainer_new(struct pool *pool);

/* `gap` is in the host's time. */
struct gap_explanation gap_explain(struct gap_explainer *explainer, const struct host *host, struct interval gap);
