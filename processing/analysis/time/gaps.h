/* gaps.h - the times when all of a host's selected devices are idle, and what the host was doing. */
#pragma once

#include "processing/analysis/time/recurrence.h"
#include "processing/analysis/time/usage.h"
#include "processing/analysis/timeline/search.h"

#define UNEXPLAINED_GAPS "(shorter gaps, not examined)"

struct gap {
    wide_t start_ps, duration_ps; /* in the session's time */
    const struct host_usage *usage;
    const char *host, *cause, *step; /* the last two are NULL if it was not explained */
    const char **doing;              /* NULL-terminated, outermost first */
    enum activity activity;
    struct session_event event; /* of the cause; without one, of the step around the gap, if there is one */
    bool is_recorded;           /* the cause is an event of the host */
};

struct gap_cause {
    const char *name;
    const char *recurrence; /* in words; NULL for the gaps that were not explained */
    enum recurrence_kind recurrence_kind;
    enum activity activity;
    int64_t count;
    wide_t total_ps, longest_ps, longest_start_ps, period_ps;
    double share;
    const struct gap *longest; /* NULL for the gaps that were not explained */
};

struct gap_table {
    VEC(struct gap) rows;         /* by host, then time */
    VEC(struct gap_cause) causes; /* costliest first */
    wide_t total_ps;
    size_t unexplained;
};

struct gap_query {
    int64_t min_ps;
    size_t most_explained; /* the longest this many get a cause */
    bool active_only;      /* only within each host's active window, and for the devices that set the pace */
    bool explained_only;   /* the others get no row and no cause, but count in `total_ps` */
};

/* Those of one host, in its own time. */
interval_list list_gaps(struct pool *pool, const struct host_usage *usage, struct gap_query query);

struct gap_table find_gaps(struct pool *pool, const struct usage *usage, struct gap_query query);

/* Follows the streams of a host's devices from gap to gap, so it is asked about them in order. */
struct queue_watch;
struct queue_watch *queue_watch_new(struct pool *pool, const struct host_usage *usage);

/* Whether the work that ends a gap is known to have been launched before the gap began, so that the host is not to
 * blame. */
bool gap_was_queued(struct queue_watch *watch, struct interval gap);

/* How well an event's name tells a user what the host was doing: the higher, the better. 0 for a step. */
int label_clarity(const struct label *label);
