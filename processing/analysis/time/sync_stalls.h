/* sync_stalls.h - the idle time that a host could have hidden by running ahead, had it not waited for its devices. */
#pragma once

#include "processing/aggregate/reduce.h"

struct sync_stalls {
    int64_t wait_count; /* all waits while the run was at work */
    int64_t count;      /* how many waits were followed by idle devices */
    wide_t stall_ps;    /* that idle time, up to the time spent in the waits */

    /* The call that accounts for the most of `stall_ps`. `call` is NULL if no wait was followed by idle time. */
    const char *call, *source;
    wide_t call_ps;
};

extern const struct host_aggregate_type sync_stalls_aggregate;

/* Sums the waits of all hosts. */
struct sync_stalls reduce_sync_stalls(struct reduction *reduction);
