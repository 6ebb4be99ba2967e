/* straggler.h - which host the others wait for, and what it does instead.
 *
 * Waiting shows on every host but the slow one, so the test looks at lateness instead: how long after the median
 * participant a host starts each collective (call_late_ps()). Lateness that the median participant filled with other
 * work delays nobody, and does not count. Only instances that span hosts count, and in each of them a host is as late
 * as its latest device. Instances that are in flight together count once (lateness.h).
 *
 * Some host is always the latest, so naming one takes three further steps:
 *   1. A host stands out if its total lateness is more than twice the upper quartile of the other hosts', and exceeds
 *      their median by at least 2% of its time at work.
 *   2. The straggler is the latest host that stands out and is late repeatedly: in at least two instances, and in one
 *      for every three steps. Failing that, a host that alone stands out is named, unless its worst call is its
 *      device's first, which only shows that the profilers did not start together.
 *   3. No host is named if fewer than half of the participants of its worst collective were recorded, because the true
 *      straggler is then probably among the missing ones.
 *
 * If no host is named, the latest one is a suspect if it exceeds the median by those 2% and comes last to most of its
 * instances, but is not far enough ahead of the other late hosts to stand out.
 *
 * The causes are the idle causes, and the work of the busiest device, on which the straggler spends more time than the
 * median of the other hosts. The cost is one pass over the calls, with hosts in parallel. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

/* Covers the instances that a host shared with other hosts. */
struct host_lateness {
    size_t instance_count;
    size_t last_count;    /* of instances in which it started last */
    size_t delayed_count; /* of instances in which it was at least a quarter as late as in the worst */
    int64_t late_ps, worst_ps;
    struct collective_participant worst;
    bool stands_out;
};

/* Something on which the straggler spends more time than the median host. */
struct straggler_cause {
    const char *name;   /* of an idle cause; NULL if `device` is set */
    const char *device; /* that works for longer; NULL if `name` is set */
    enum activity activity;
    int64_t excess_ps;
    struct interval longest; /* the idle cause's longest gap, in the session's time; empty for a device */
};

typedef VEC(struct straggler_cause) straggler_causes;

struct straggler_report {
    struct host_lateness *by_host;      /* indexed like the fleet's hosts */
    bool lacks_quorum;                  /* a host would be named, but too few participants were recorded */
    const struct fleet_host *suspect;   /* NULL if there is none, or if a straggler is named */
    const char *text;                   /* the conclusion about the straggler or the suspect, or NULL */
    const struct fleet_host *straggler; /* NULL if no host is named, and then the members below are not set */
    int64_t excess_ps;                  /* how much later it is than the median host */
    int64_t at_stake_ps;     /* that of its largest cause if the cause explains most of the excess; else the excess */
    int64_t span_ps;         /* its time at work */
    size_t other_late_count; /* of further hosts that stand out */
    straggler_causes causes; /* the largest first */
};

struct straggler_report *find_straggler(struct pool *pool, const struct fleet *fleet);
