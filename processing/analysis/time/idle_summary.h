/* idle_summary.h - a summary of the gaps in the active time, for the findings. Unlike the table of gaps.h, it is cached
 * and needs no loaded host. Only each host's longest gaps get a cause. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/time/recurrence.h"

struct idle_time_by_cause {
    const char *name, *recurrence; /* the recurrence is that on the host of the longest gap */
    enum recurrence_kind recurrence_kind;
    enum activity activity;
    wide_t total_ps, longest_ps;
    wide_t
        other_ps; /* the part of `total_ps` outside the host's waits (derive/waits.h), which have parts of their own */
    bool is_recorded; /* an event of the host covers the longest gap */
};

struct long_gap {
    const char *cause;
    wide_t start_ps, duration_ps;
};

struct idle_summary {
    VEC(struct idle_time_by_cause) causes; /* costliest first */
    wide_t other_ps;                       /* the time in gaps that wait for no input, compiler or collective */
    wide_t short_ps;                       /* the part of `other_ps` in gaps under 100 µs */
    int64_t short_count;
    wide_t queued_balance_ps;       /* above 0 if most time in short gaps comes before queued work */
    VEC(struct long_gap) long_gaps; /* gaps long enough to make a step slow; empty after merging */
};

extern const struct host_aggregate_type idle_summary_aggregate;

const struct idle_summary *reduce_idle_summary(struct reduction *reduction);

/* Finds the longest gap with a recorded cause whose middle lies in a range of the session's time. The result's cause
 * is NULL if there is none. */
struct long_gap longest_gap_within(struct reduction *reduction, wide_t start_ps, wide_t end_ps);
