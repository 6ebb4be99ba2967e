/* straggler.h - which host the others wait for, and what it does instead. */
#pragma once

#include "processing/analysis/fleet/meetings.h"

/* Over the meetings with other hosts. A host is as late as its latest device. */
struct lateness {
    size_t meetings, last_count; /* it took part in so many, and came last in so many */
    int64_t late_ps, worst_ps;
    struct attendee worst;
    size_t notable; /* the meetings in which it was at least a quarter as late as in the worst */
    bool stands_out;
};

/* Something on which the straggler spends more time than the median host. */
struct surplus {
    const char *name, *device; /* one of them is NULL: the host's pastime, or a device that works for longer */
    enum activity activity;
    int64_t excess_ps;
    struct interval longest; /* in the session's time; empty for a device */
};

struct straggling {
    struct lateness *by_host;
    bool lacks_quorum;                  /* one stands out, but most members of its collectives are not in the files */
    const struct fleet_host *straggler; /* NULL if none stands out, and then the rest is not set */
    int64_t excess_ps, span_ps;         /* how much later it is than the median host, and in how much time */
    size_t others;                      /* that stand out too */
    VEC(struct surplus) doing;          /* the largest first */
    const char *text;
};

struct straggling *find_straggler(struct pool *pool, const struct fleet *fleet);

/* A host, or several, that the session lacks in whole or in part. */
struct absence {
    const char *name, *state, *reason;
};

typedef VEC(struct absence) absence_list;

/* absences.c */
absence_list list_absences(struct pool *pool, const struct fleet *fleet);
