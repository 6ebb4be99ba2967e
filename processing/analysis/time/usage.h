/* usage.h - how the time of all selected devices, and of each step, divides into parts. Each host is measured alone
 * (host_usage.h), and the same step on several hosts becomes one row with their mean. */
#pragma once

#include "processing/analysis/time/host_usage.h"

/* Only the hosts with the most trustworthy source of steps contribute. Rows are in the session's time. */
struct step_summary {
    enum step_source source;
    const char *basis;
    VEC(struct step_row) rows;
    wide_t mean_ps, min_ps, p50_ps, p99_ps, max_ps, stddev_ps, parts_ps[PART_COUNT]; /* TIME_UNKNOWN without steps */
};

struct usage {
    VEC(struct host_usage) hosts;
    VEC(struct device_usage) devices; /* including the idle stand-in of each host without a device */
    size_t device_count;
    struct step_summary steps;
};

struct usage *reduce_usage(struct reduction *reduction);

/* Calls reduce_usage() for a selection of loaded hosts. */
struct usage *measure_usage(struct pool *pool, const struct selection *selection);

/* Sets the names of the first `count` rows. Names are made on demand, since there may be very many steps. */
void steps_name(struct pool *pool, struct step_summary *steps, size_t count);
