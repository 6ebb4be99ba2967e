/* gaps.h - the times when all of a host's selected devices are idle, with their causes.
 *
 * Like the findings, gaps cover each host's active time and the devices that set the pace. */
#pragma once

#include "processing/analysis/tables/table_query.h"
#include "processing/analysis/time/gap_kind.h"
#include "processing/analysis/time/recurrence.h"
#include "processing/analysis/time/time_breakdown.h"
#include "processing/analysis/timeline/session_event.h"

#define UNEXPLAINED_GAPS "(shorter gaps, not examined)"

enum { MOST_GAPS_EXPLAINED = 100000 };

struct gap {
    wide_t start_ps, duration_ps; /* in the session's time */
    int64_t host_start_ps;
    int64_t other_ps; /* see struct gap_cause; 0 if the gap was not explained */
    const struct host_time_breakdown *breakdown;
    const char *host, *cause, *step; /* the last two are NULL if the gap was not explained */
    const char **doing;              /* what the host was doing, outermost first, then NULL */
    enum activity activity;
    struct session_event event;     /* the cause or, without one, any step marker around the gap */
    bool is_recorded;               /* the cause is an event of the host */
    bool is_measurement_or_capture; /* see struct gap_explanation */
    struct gap_class class;         /* zero if the gap was not explained */
    const char *kind_name;
};

/* The sum of the gaps of one kind. */
struct gap_kind_total {
    const char *name;
    int64_t count;
    wide_t total_ps;
    double share;
};

/* The sum of the gaps that have one cause. */
struct gap_cause {
    const char *name;
    const char *recurrence; /* in words; NULL for the gaps that were not explained */
    enum recurrence_kind recurrence_kind;
    enum activity activity;
    enum gap_kind kind; /* the kind with the most time among the gaps */
    const char *kind_name;
    int64_t count;
    wide_t total_ps, longest_ps, longest_start_ps, period_ps;
    /* The part of `total_ps` that the finding on other idle time puts down to the cause. That leaves out the host's
     * waits (derive/waits.h), the profiler's overhead, graph captures, and the gaps that do not depend on the host. */
    wide_t other_ps;
    double share;
    const char *longest_host;
    struct session_event longest_event;
    const struct gap *longest; /* NULL for the gaps that were not explained */
};

struct gap_table {
    VEC(struct gap) rows;             /* by host, then time */
    VEC(struct gap_cause) causes;     /* costliest first */
    VEC(struct gap_kind_total) kinds; /* the known kinds that occur, in the order of enum gap_kind */
    wide_t total_ps;
    size_t unexplained;
    size_t omitted_matches; /* unexplained gaps that pass the filter of the query's `page`, and have no row */
};

struct gap_query {
    int64_t min_ps;
    size_t most_explained; /* how many of the longest gaps get a cause */
    bool explained_only;   /* gaps without a cause get no row, but still count in `total_ps` */
    /* If it is set, an unexplained gap may lack its row unless it is on this page of the unexplained gaps, or before.
     */
    const struct table_query *page;
};

/* Lists the gaps of one host in that host's time. Of the query, only `min_ps` applies. */
interval_list list_gaps(struct pool *pool, const struct host_time_breakdown *breakdown, struct gap_query query);

/* Visits the selected hosts. `*has_devices` receives whether any of them has a selected device. */
struct gap_table selection_gaps(struct pool *pool, const struct selection *selection, struct gap_query query,
                                bool *has_devices);

/* For aggregates. The hosts of the breakdown must be loaded, and a gap's `start_ps` is the host's time plus its offset,
 * whatever the drift. */
struct gap_table find_gaps(struct pool *pool, const struct time_breakdown *breakdown, struct gap_query query);
