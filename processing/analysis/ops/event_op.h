/* event_op.h - the op that one event belongs to, and the cost of that op's run. */
#pragma once

#include "processing/analysis/ceilings/roof.h"
#include "processing/derive/cost_spans/cost_spans.h"

/* NULL if the event belongs to no op. */
const struct op_site *event_op_site(struct pool *pool, const struct host *host, struct event_ref event);

struct event_cost {
    struct costed_run run; /* the whole run of which the event is a part; its site is NULL if there is none */
    struct rating rating;  /* empty unless the run worked on a device */
};

struct event_cost event_cost_rate(struct pool *pool, const struct ceiling_inputs *inputs, const struct host *host,
                                  struct event_ref event);
