/* run_set.h - many runs side by side: pools repeated sessions into runs, and pairs each run with its baseline. */
#pragma once

#include "processing/analysis/compare/difference.h"

struct compared_run {
    struct run_stats *record;
    size_t group;                      /* on the command line, the number of the path that it was found under */
    struct run_difference *difference; /* from its baseline, or NULL */
};

typedef VEC(struct compared_run) compared_run_list;

struct run_set {
    compared_run_list runs;
    property_list failures; /* each has a session's name, and why it could not be read */
    double limit;           /* of the gate, as a share; NaN for none */
};

/* Which sessions are taken for repeats of one run. Repeats always have the same workload, label, hardware and number of
 * devices. */
enum pooling {
    POOL_NONE,
    POOL_LABELLED, /* only sessions that state a workload */
    POOL_ALIKE,    /* sessions that state no workload too */
};

/* Pools the records of single sessions into runs, and adds the runs to `group`. Add the groups in order. */
void run_set_add(struct pool *pool, struct run_set *set, struct run_stats *const *records, size_t count, size_t group,
                 enum pooling pooling);

/* Sets each run's difference. With one group, a run's baseline is the first run of its workload. With several groups,
 * the baseline is in the first group: its only run, or else the run with the same workload and, if possible, hardware.
 * A run of the first group that is no run's baseline is still checked: its damage, or a later group's lack of its
 * workload, is a fault of every difference in that later group. */
void run_set_pair(struct pool *pool, struct run_set *set);

/* Gives the run its label as its name, if it has a label. */
void run_name_by_label(struct run_stats *record);
