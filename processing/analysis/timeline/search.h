/* search.h - finds events by name, length and time. A search visits the hosts, counts all matches in parallel, and
 * keeps only the first few in memory. */
#pragma once

#include "processing/analysis/timeline/session_event.h"
#include "processing/model/cursor.h"

struct name_pattern {
    const char *text; /* NULL or "" matches every name */
    bool is_exact;    /* the text is a whole name; otherwise it is a part of one, in any letter case */
};

/* Tells which labels have a name that matches a pattern. Set `pool` and `pattern`, and zero the rest. */
struct name_filter {
    struct pool *pool;
    struct name_pattern pattern;
    struct map by_table;
};

/* Returns, by label id, whether the filter keeps each label of the track, or NULL if it keeps them all. The answer
 * is cached in the filter, so only one thread may use a filter at a time. */
const bool *name_filter_labels(struct name_filter *filter, const struct track *track);

enum search_order { BY_START, BY_DURATION, BY_NAME };

struct event_query {
    struct name_pattern pattern;
    int64_t min_ps;
    enum search_order order;
    bool descending;
    bool with_derived; /* as in tracks_in_selection() */
    size_t wanted;     /* how many of the first matches to return */
};

struct found_event {
    struct session_event id; /* as keeper_event() leaves it */
    const char *name;
    enum kind kind;
    enum activity activity;
    int64_t start_ps, duration_ps; /* in the session's time */
};

static inline struct found_event found_event_of(const struct session_host *member, struct event event)
{
    return (struct found_event){.id = {member, event.ref},
                                .name = event.label->name,
                                .kind = event.label->kind,
                                .activity = event.label->activity,
                                .start_ps = member_session_ps(member, event.start_ps),
                                .duration_ps = event_duration(event)};
}

/* `total` and `total_ps` cover all matches, with their whole durations. */
struct search_result {
    uint64_t total;
    wide_t total_ps;
    VEC(struct found_event) first;
};

struct search_result search_events(struct pool *pool, const struct selection *selection,
                                   const struct event_query *query);
