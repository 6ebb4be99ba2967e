/* idle_summary.h - a summary of the gaps in the active time, for the findings. Unlike the table of gaps.h, it is cached
 * and needs no loaded host. Only each host's longest gaps get a cause. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/time/gap_kind.h"
#include "processing/analysis/time/recurrence.h"

struct idle_time_by_cause {
    const char *name, *recurrence; /* the recurrence is that on the host of the longest gap */
    enum recurrence_kind recurrence_kind;
    enum activity activity;
    enum gap_kind kind; /* the main one on the host of the longest gap */
    wide_t total_ps, longest_ps;
    wide_t other_ps;  /* see struct gap_cause */
    bool is_recorded; /* an event of the host covers the longest gap */
};

struct long_gap {
    const char *cause;
    wide_t start_ps, duration_ps;
};

/* Beyond the longest gaps, the times by kind are estimated from a sample. */
struct idle_summary {
    VEC(struct idle_time_by_cause) causes; /* costliest first */
    wide_t profiler_ps, capture_ps;        /* idle time within the profiler's overhead, and within graph captures */
    wide_t lost_ps[PART_COUNT];            /* the time in gaps that kernels which the capture lacks may have filled */
    wide_t other_ps; /* the time in gaps that wait for none of those, and for no input, compiler or collective */
    wide_t kind_ps[GAP_KIND_COUNT]; /* `other_ps` by kind, without the rest of the gaps that overhead explains */
    wide_t short_ps;                /* the part of `other_ps` in gaps under SHORT_GAP_PS */
    int64_t short_count;
    wide_t dispatch_ps; /* the part of `other_ps` in which the host was late by under a millisecond */
    int64_t dispatch_count;
    wide_t before_graph_ps;         /* the part of `other_ps` that comes before work of a CUDA or HIP graph */
    bool has_unexplained;           /* some gaps have no cause, so the times of the causes are lower bounds */
    bool has_graphs_disabled;       /* see struct overhead_spans */
    VEC(struct long_gap) long_gaps; /* gaps long enough to make a step slow; empty after merging */
};

extern const struct host_aggregate_type idle_summary_aggregate;

const struct idle_summary *reduce_idle_summary(struct reduction *reduction);

/* Finds the longest gap with a recorded cause whose middle lies in a range of the session's time, and cuts the gap
 * to the range. The result's cause is NULL if there is none. */
struct long_gap longest_gap_within(struct reduction *reduction, wide_t start_ps, wide_t end_ps);
