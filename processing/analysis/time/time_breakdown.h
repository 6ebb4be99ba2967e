/* time_breakdown.h - how the time of all selected devices, and of each step, divides into parts. Each host is measured
 * alone (host_time_breakdown.h), and the same step on several hosts becomes one row with their mean. */
#pragma once

#include "processing/analysis/time/host_time_breakdown.h"

/* Only the hosts with the most trustworthy source of steps contribute. Rows are in the session's time. */
struct step_summary {
    enum step_source source;
    const char *basis;
    bool are_iterations; /* of a server */
    VEC(struct step_row) rows;
    wide_t mean_ps, min_ps, p50_ps, p99_ps, max_ps, stddev_ps, parts_ps[PART_COUNT]; /* TIME_UNKNOWN without steps */
};

struct time_breakdown {
    VEC(struct host_time_breakdown) hosts;
    VEC(struct device_time_breakdown) devices; /* including the idle stand-in of each host without a device */
    size_t device_count;
    struct step_summary steps;
};

struct time_breakdown *reduce_time_breakdown(struct reduction *reduction);

/* Calls reduce_time_breakdown() for a selection of loaded hosts. */
struct time_breakdown *time_breakdown_measure(struct pool *pool, const struct selection *selection);

/* Sets the names of the first `count` rows. Names are made on demand, since there may be very many steps. */
void steps_name(struct pool *pool, struct step_summary *steps, size_t count);
