/* host_collectives_aggregate.h - a host's collectives as an aggregate, so that they are stored in its summary. */
#pragma once

#include "processing/aggregate/reduce.h"

/* The aggregate is a struct host_collectives. It covers the selected window if there is one, and otherwise the whole
 * host. */
extern const struct host_aggregate_type host_collectives_aggregate;

/* The aggregate is what member_collective_times() returns, for the whole host. */
extern const struct host_aggregate_type collective_times_aggregate;
