/* part.h - all that the analyses across hosts need of one host: numbers and texts, with no pointer into the host.
 *
 * Times are the host's own. Texts are never NULL. The rows of every array but `collectives`, `devices`, `steps` and
 * `pastimes` hold no pointers. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"

struct host_usage;

enum collective_flag {
    COLLECTIVE_ENDS_TOGETHER = 1, /* no member can finish before all have begun, unlike in a broadcast */
    COLLECTIVE_SPLIT = 2,         /* several groups run it side by side, and the file does not say who is in which */
    COLLECTIVE_MAYBE_SPLIT = 4,   /* a kernel of which the file names no group */
    COLLECTIVE_LOCAL = 8,         /* all its members are on this host */
    COLLECTIVE_ASYNC = 16,        /* one op starts it and another waits for it */
    COLLECTIVE_CROSS_SLICE = 32,
};

/* One collective of a program, or the kernels of one name, size and group. */
struct collective {
    const char *name, *type, *program_id, *group; /* the last two may be "" */
    uint64_t key;                                 /* equal on all hosts that take part in the same calls */
    double bytes;                                 /* the larger of a member's input and output; NaN if unknown */
    uint32_t group_size;                          /* 0 if unknown */
    uint32_t flags;
};

/* Every time that a device took part in a collective, by device and then by start. */
struct collective_log {
    VEC(struct collective) collectives;
    size_t count;
    int64_t *starts, *durations;
    int64_t *exposed; /* the part of the duration in which the device ran nothing but collectives */
    uint32_t *collective_numbers;
    uint16_t *device_numbers;
    uint8_t *ends_late; /* 1 where an async transfer was over before the device asked, so that its end is unknown */
};

/* How a device spent some time. */
struct fleet_times {
    struct interval window;
    int64_t work_ps;              /* the union of all but its collectives */
    int64_t total_ps, exposed_ps; /* the union of its collectives, and the part of that without other work */
};

struct fleet_device {
    const char *name;
    bool leads; /* it sets the pace */
    struct fleet_times whole;
};

struct fleet_step {
    const char *name;
    uint64_t key;
    struct interval window;
};

/* Something that the host did while its devices were idle. */
struct idle_cause {
    const char *name;
    enum activity activity;
    int64_t total_ps;
    struct interval longest;
};

struct fleet_part {
    struct collective_log log;
    VEC(struct fleet_device) devices; /* as host_devices() numbers them */
    VEC(struct fleet_step) steps;     /* all of the host's */
    bool steps_are_marked;
    struct fleet_times *step_times;     /* by step, then device */
    VEC(struct idle_cause) idle_causes; /* the costliest few */
    int64_t rank, world_size;           /* -1 where the file does not say */
    bool is_partial;
};

/* Built on first use and kept with the host. */
const struct fleet_part *host_fleet_part(const struct host *host);

/* The same, but `whole` and `pastimes` cover only `window`, unless that is NULL. `usage` is that of all the host's
 * devices in the same window, or NULL to measure it. */
const struct fleet_part *fleet_part_build(struct pool *pool, const struct host *host, const struct interval *window,
                                          const struct host_usage *usage);

/* pastimes.c: fills `pastimes`. Without a window it covers the time in which the run was at work. */
void fleet_part_add_idle_causes(struct pool *pool, struct fleet_part *part, const struct host *host,
                                const struct interval *window, const struct host_usage *usage);

/* The member's stored part, else that of its loaded host, else NULL. */
static inline const struct fleet_part *member_fleet_part(const struct session_host *member)
{
    return member->fleet_part ? member->fleet_part : member->host ? host_fleet_part(member->host) : NULL;
}
