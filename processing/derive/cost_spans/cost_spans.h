/* cost_spans.h - when the work that each op's cost describes was done. Rates over time are made from these spans. */
#pragma once

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/cost_spans/cost_span.h"

/* Visits the kernels and ops with a known cost that touch the window, track by track. A transfer that runs beside other
 * ops is one span, from its start to the end of the wait for it, unless host_transfers.h divides it. */
void cost_spans_visit(struct pool *scratch, const struct host *host, const struct device *device,
                      struct interval window, cost_span_fn *visit, void *context);

/* One run of an op that has a cost. */
struct costed_run {
    const struct op_site *site;  /* NULL if the event belongs to no op with a known cost */
    const struct device *device; /* NULL if the run did no work on any device */
    int64_t time_ps;             /* of all its kernels, or its own time without the ops inside it that have a cost */
};

/* Finds the run that an event belongs to. The event must be on one of the file's own tracks. */
struct costed_run costed_run_of(const struct host *host, struct event_ref ref);
