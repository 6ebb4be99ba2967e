/* host_collectives.h - all that the analyses across hosts need from one host: its collective calls, and the steps,
 * device times and idle causes that explain them.
 *
 * This is plain data with no pointer into the host, so it can be stored in the host's summary, and thousands of hosts
 * can be compared without loading any. It never changes once built. Times are the host's own, and texts are never NULL.
 */
#pragma once

#include "processing/analysis/fleet/collective_op.h"
#include "processing/analysis/fleet/idle_causes.h"
#include "processing/model/session.h"
#include "processing/semantics/serving_phase.h"

/* Stands for a track that is not in the file, or whose number does not fit. */
enum { NO_CALL_TRACK = UINT16_MAX };

/* A call is one device's part in one run of a collective. The arrays are columns with `count` rows, ordered by device
 * and then by start. */
struct collective_calls {
    VEC(struct collective) collectives; /* the distinct ones */
    text_list group_texts;              /* their distinct replica groups, as HLO writes them */
    size_t count;
    int64_t *starts_ps, *durations_ps;
    int64_t *exposed_ps;           /* the part of the duration in which the device ran nothing but collectives */
    int64_t *exposed_in_window_ps; /* the part of that within the window; NULL for a whole host */
    int64_t *offloaded_ps;         /* the part of the duration in which SparseCores ran the transfer */
    uint32_t *collective_numbers;  /* positions in `collectives` */
    uint16_t *device_numbers;
    uint16_t *track_numbers; /* of the track on which the call begins, or NO_CALL_TRACK */
    uint8_t *ends_late; /* 1 if an asynchronous transfer was over before the device asked, so its true end is unknown */
};

/* How a device spent a window of time. */
struct fleet_times {
    struct interval window;
    int64_t work_ps;    /* the union of the work that can hide a collective: see work_hides_collectives() */
    int64_t total_ps;   /* the union of its collectives */
    int64_t exposed_ps; /* the part of `total_ps` without other work */
};

struct fleet_device {
    const char *name;
    bool leads; /* it sets the run's pace, unlike a SparseCore beside a TensorCore */
    struct fleet_times whole;
};

struct fleet_step {
    const char *name;
    uint64_t key; /* equal on all hosts for a marked step of the same name */
    struct interval window;
};

struct host_collectives {
    struct collective_calls calls;
    VEC(struct fleet_device) devices; /* as host_devices() numbers them */
    VEC(struct fleet_step) steps;     /* all of the host's, whatever the window */
    bool steps_are_marked;
    struct fleet_times *step_times; /* by step, then device */
    host_idle_causes idle_causes;   /* empty if the host has no calls */
    int64_t rank, world_size;       /* -1 where the file does not say */
    bool has_subgroups;             /* the file says that the job has several process groups */
    bool is_partial;                /* part of the file could not be read */
    bool has_only_times;            /* see member_collective_times() */
    bool has_phase;                 /* a phase of serving is selected */
    interval_list phase_windows;    /* when the host runs that phase */
};

/* Whether a time lies in the selected phase, or no phase is selected. */
static inline bool collectives_phase_holds(const struct host_collectives *collectives, int64_t time_ps)
{
    interval_list windows = collectives->phase_windows;
    return !collectives->has_phase || intervals_find(windows.items, windows.count, sizeof *windows.items, time_ps) >= 0;
}

/* How much of a span lies in the selected phase, or all of it if no phase is selected. */
static inline int64_t collectives_phase_length(const struct host_collectives *collectives, struct interval span)
{
    return collectives->has_phase ? intervals_length_within(collectives->phase_windows, span) : interval_length(span);
}

/* If `window` is not NULL, it limits the devices' `whole` times and the idle causes, as a phase then does too. `usage`
 * covers all of the host's devices in that window, or is NULL to have it measured. */
const struct host_collectives *host_collectives_build(struct pool *pool, const struct host *host,
                                                      const struct interval *window, enum serving_phase phase,
                                                      const struct host_time_breakdown *breakdown);

/* Returns the collectives of the whole host: from its summary, or else built on first use and kept with the loaded
 * host. Returns NULL if the host could not be read. */
const struct host_collectives *member_collectives(const struct session_host *member);

/* Like member_collectives(), for aligning clocks, which the timeline waits for. The result has the calls and the steps,
 * but may lack what takes further passes over the events: exposed times, `fleet_times` and idle causes are then zero.
 */
const struct host_collectives *member_collective_times(const struct session_host *member);
