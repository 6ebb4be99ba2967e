/* slow_steps.h - the steps that took much longer than the typical one, in groups of like size, and what ran longer in
 * each group.
 *
 * A step is slow if it is over a quarter longer than the median of three steps or more. Its excess is its time beyond
 * the median. The slow steps are sorted by excess, and split where one's excess is three times the next one's. */
#pragma once

#include "processing/analysis/time/cause_rank.h"
#include "processing/analysis/time/time_breakdown.h"

enum { MAX_SLOW_GROUPS = 3 };

struct slow_cause {
    const char *name; /* NULL if no one name accounts for half of the difference */
    enum activity activity;
    enum cause_rank rank;
    bool on_device;
    wide_t excess_ps;   /* how much longer the name runs in a slow step, on one thread or device */
    wide_t step_ps;     /* the mean length of the slow steps on the host that found the cause */
    wide_t overhead_ps; /* how much longer a slow step idles for the profiler or for a graph capture */
};

struct slow_group {
    size_t count;
    size_t period;             /* in steps; 0 unless there are three or more at even distances */
    wide_t mean_ps, excess_ps; /* their mean length, and the sum of their excess less any overhead */
    const struct step_row *slowest;
    struct slow_cause cause;
};

struct slow_steps {
    struct slow_group groups[MAX_SLOW_GROUPS]; /* the longest steps first */
    size_t group_count, count;
    wide_t excess_ps; /* the sum over the groups */
};

/* Holds the cause of each of a host's groups. Each host's steps are compared with that host's own median. */
extern const struct host_aggregate_type slow_cause_aggregate;

/* Finds the groups, without their causes. */
struct slow_steps find_slow_steps(struct pool *pool, const struct time_breakdown *breakdown);

/* Gives each group the cause of highest rank that any host has for steps of that length. Takes the profiler's overhead
 * and graph captures out of the excess, and drops a group that is not slow without them. */
void slow_steps_explain(struct slow_steps *slow, struct reduction *reduction, wide_t median_ps);
