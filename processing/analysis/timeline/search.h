/* search.h - finding events by name, length and time, and summing them up by name. */
#pragma once

#include "processing/model/selection.h"

struct session_event {
    const struct session_host *member;
    struct event_ref event;
};

/* Which labels' names hold a text. Set `pool` and `text` and zero the rest. */
struct name_filter {
    struct pool *pool;
    const char *text; /* NULL or "" keeps all */
    struct map by_table;
};

/* By label id, or NULL if all are kept. One thread at a time. */
const bool *name_filter_labels(struct name_filter *filter, const struct track *track);

enum search_order { BY_START, BY_DURATION, BY_NAME };

struct search {
    const char *text;
    int64_t min_ps;
    enum search_order order;
    bool descending;
    size_t wanted; /* how many of the first matches to return */
};

struct search_result {
    uint64_t total;
    wide_t total_ps;
    VEC(struct session_event) first;
};

struct search_result search_events(struct pool *pool, const struct selection *selection, track_list tracks,
                                   const struct search *search);

struct name_total {
    const char *name;
    enum activity activity;
    int64_t count, longest_ps;
    wide_t total_ps, self_ps;
    struct session_event longest;
};

typedef VEC(struct name_total) name_totals;

/* The events that have one of `traits`, cut to the scope's window. */
name_totals total_by_name(struct pool *pool, const struct selection *selection, track_list tracks, uint32_t traits);
