/* idleness.h - what the findings need of the gaps while the run was at work. Each host's longest gaps get a cause. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/time/recurrence.h"

struct idle_time_by_cause {
    const char *name, *recurrence; /* the second is judged on the host of its longest gap */
    enum recurrence_kind recurrence_kind;
    enum activity activity;
    wide_t total_ps, longest_ps;
    bool is_recorded; /* an event of the host covers its longest gap */
};

struct long_gap {
    const char *cause;
    wide_t start_ps, duration_ps;
};

struct idleness {
    VEC(struct idle_time_by_cause) causes; /* costliest first */
    wide_t other_ps;                       /* of the gaps that are neither for input nor for compiling */
    wide_t short_ps;                       /* of those among them that last under 100 µs */
    int64_t short_count;
    wide_t queued_balance_ps;       /* above 0 if most of the time in short gaps is before work that was queued */
    VEC(struct long_gap) long_gaps; /* those that could make a step slow; empty once merged */
};

extern const struct host_aggregate_type idleness_aggregate;

const struct idleness *reduce_idleness(struct reduction *reduction);

/* Of those with a recorded cause whose middle lies in this range of the session's time. Its cause is NULL if none. */
struct long_gap longest_gap_within(struct reduction *reduction, wide_t start_ps, wide_t end_ps);
