/* syncs.h - the idle time that a host could have hidden by running ahead, had it not waited for its devices. */
#pragma once

#include "processing/aggregate/reduce.h"

struct syncs {
    int64_t count;   /* of the waits after which the devices idled */
    wide_t stall_ps; /* the idle time after them, up to the time that they waited */

    /* The call that accounts for the most of that. `call` is NULL without any wait. */
    const char *call, *source;
    wide_t call_ps;
};

extern const struct host_aggregate_type syncs_aggregate;

/* Summed over the hosts. */
struct syncs reduce_syncs(struct reduction *reduction);
