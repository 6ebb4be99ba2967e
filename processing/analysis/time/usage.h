/* usage.h - how each device's time, and each step's, divides into parts. Hosts are swept alone, then merged. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/time/sweep.h"
#include "processing/derive/steps.h"

struct host_usage;

struct device_usage {
    const struct host_usage *host;
    const struct device *device;
    struct time_split whole, active;
    int64_t active_ps; /* the host's active time or, if the device marks its own steps, from its first to its last */

    /* Only if the host is loaded. */
    const struct time_split *steps; /* for each of the host's steps in the scope */
    interval_list gaps;
};

struct step_row {
    const char *name; /* NULL until steps_name() */
    wide_t start_ps, duration_ps, parts_ps[PART_COUNT];
    const struct host_usage *host; /* the first that has it */
    uint32_t mark, host_count;
};

struct host_usage {
    const struct session_host *member;
    struct interval window;
    /* When the run was at work: the chosen window, or else from its first step or op to its last. Findings are about
     * this, so that the profiler's own starting and stopping are not blamed on the run. */
    struct interval active;
    int64_t lag_ps; /* how long devices go on after the host's last step, where that is long; else 0 */
    bool has_main_device, launches_in_vain;
    bool lacks_device; /* the one that the scope names, and then nothing else is set */
    struct device_usage *devices;
    size_t device_count; /* 0 if no device ran anything; then devices[0] stands for one that is always idle */

    /* Once merged, only if the host is loaded or a row of the steps points to it. */
    const struct step_marks *marks;
    VEC(struct step_row) rows; /* its own, in its own time */

    /* Only if the host is loaded. */
    VEC(uint32_t) steps; /* those whose middle lies in the window */
    wide_t median_ps;    /* of its rows; 0 without any */
};

extern const struct host_aggregate_type usage_aggregate; /* a struct host_usage */

struct step_summary {
    enum step_source source;
    const char *basis;
    VEC(struct step_row) rows;
    wide_t mean_ps, min_ps, p50_ps, p99_ps, max_ps, stddev_ps, parts_ps[PART_COUNT]; /* TIME_UNKNOWN without steps */
};

struct usage {
    VEC(struct host_usage) hosts;
    VEC(struct device_usage) devices; /* those that stand in for none included */
    size_t device_count;
    struct step_summary steps;
};

struct usage *reduce_usage(struct reduction *reduction);

/* The same, for a scope of loaded hosts. */
struct usage *measure_usage(struct pool *pool, const struct selection *selection);

/* Names the first `count` rows. */
void steps_name(struct pool *pool, struct step_summary *steps, size_t count);

/* Whether a device sets the pace: an auxiliary one does not, unless there is no other. */
bool device_usage_leads(const struct device_usage *usage);
