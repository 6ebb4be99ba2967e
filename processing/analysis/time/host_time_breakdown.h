/* host_time_breakdown.h - how the time of one host's devices, and of each of its steps, divides into parts. This is the
 * aggregate that time_breakdown.h merges, and it is cached on disk. A member that is marked as needing a loaded host is
 * not stored. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/time/sweep.h"
#include "processing/derive/steps.h"

struct host_time_breakdown;

struct device_time_breakdown {
    const struct host_time_breakdown *host;
    const struct device *device;
    struct time_split whole, active; /* over the selection's window, and over `active_ps` */
    int64_t active_ps;     /* the host's active time or, if the device marks steps, from its first to its last */
    bool has_untimed_loss; /* events are missing at unknown times, so all the time that is not busy is unrecorded */
    struct interval longest_loss; /* the longest range without events, cut to the window; empty if there is none */

    /* These two need a loaded host. */
    const struct time_split *steps; /* for each of the host's `steps` */
    interval_list gaps;
};

struct step_row {
    const char *name, *id; /* NULL until steps_name() */
    wide_t start_ps, duration_ps, parts_ps[PART_COUNT];
    const struct host_time_breakdown *host; /* the first host that has the step */
    uint32_t mark;                          /* the step's number among that host's marks */
    uint32_t host_count;
};

struct host_time_breakdown {
    const struct session_host *member;
    struct interval window;
    /* When the run was active: the chosen window, or else from the first step or op to the last. Findings are about
     * this time, so that the profiler's own starting and stopping are not blamed on the run. */
    struct interval active;
    int64_t active_ps;      /* the length of `active`, or of the selected phase's part of it */
    bool has_main_device;   /* a selected device is not auxiliary */
    bool lacks_device_work; /* the host launched work, but no device recorded any */
    bool lacks_device;      /* the host lacks the selected device, and no other member is set */
    struct device_time_breakdown *devices;
    size_t device_count; /* 0 if no device ran anything; devices[0] then stands for an idle device */

    /* After merging, these two are kept only if the host is loaded or a merged step points to it. */
    const struct step_marks *marks;
    VEC(struct step_row) rows; /* in the host's time */

    /* These two need a loaded host. */
    VEC(uint32_t) steps; /* the numbers of the marks whose middle lies in the window */
    wide_t median_ps;    /* the median length of `rows`; 0 without any */
};

extern const struct host_aggregate_type time_breakdown_aggregate; /* a struct host_time_breakdown */

/* Whether a device sets the run's pace. An auxiliary device does not, unless no other is selected. */
bool device_sets_pace(const struct device_time_breakdown *breakdown);
