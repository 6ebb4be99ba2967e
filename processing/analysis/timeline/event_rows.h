/* event_rows.h - the rows of the tables `events` and `selection`. */
#pragma once

#include "processing/analysis/timeline/name_totals.h"
#include "processing/analysis/timeline/search.h"

struct event_row {
    struct session_event id;
    const char *track, *name, *kind;
    enum activity activity;
    wide_t start_ps, duration_ps;
};

typedef VEC(struct event_row) event_rows;

struct event_row event_row_of(struct pool *pool, struct session_event id);

/* The rows for a search's matches, without the first `offset`. */
event_rows event_rows_of_search(struct pool *pool, const struct search_result *found, size_t offset);

struct selection_row {
    struct name_total sums;
    const char *kind, *track_role;
    wide_t mean_ps;
};

struct selection_table {
    VEC(struct selection_row) rows;
    int64_t event_count;
};

/* Sums the events of the selection by name, kind and role of the track, cut to the selection's window. */
struct selection_table selection_table_build(struct pool *pool, const struct selection *selection);
