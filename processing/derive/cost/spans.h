/* spans.h - when the work of each op was done. */
#pragma once

#include "processing/derive/attribution/attribution.h"

struct cost_span {
    const struct op_site *site;
    int64_t start_ps, end_ps; /* in the host's time, and not cut to the window */
    double share;             /* of the site's cost: a run's kernels share it by their time */
    int64_t drift_ps;         /* what to add to its length to get that by the device's clock */
    bool computes;            /* unlike a memset that a computing op launches */
};

typedef void cost_span_fn(void *context, const struct cost_span *span);

/* Visits the kernels and ops with a known cost that touch the window, track by track. A transfer that runs beside other
 * ops is one span, from its start to the end of the wait for it. */
void cost_spans_visit(struct pool *scratch, const struct host *host, const struct device *device,
                      struct interval window, cost_span_fn *visit, void *context);

/* One run of an op that has a cost. */
struct costed_run {
    const struct op_site *site;  /* NULL if the event is no part of one */
    const struct device *device; /* NULL if it did no work on any */
    int64_t time_ps;             /* all of its kernels', or its own without the ops inside it that have a cost */
};

/* The event's track is one of the file's. */
struct costed_run costed_run_of(const struct host *host, struct event_ref ref);
