#include "processing/analysis/timeline/search.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/base/sort.h"
#include "processing/derive/track_selection.h"

const bool *name_filter_labels(struct name_filter *filter, const struct track *track)
{
    const char *text = filter->pattern.text;
    if (!text || !*text)
        return NULL;
    const struct label_table *table = track->label_table;
    struct map_slot *slot = map_claim(filter->pool, &filter->by_table, (uintptr_t)table);
    if (!slot->pointer) {
        bool *kept = NEW_ARRAY(filter->pool, bool, table->all.count);
        for (size_t id = 0; id < table->all.count; id++)
            kept[id] = (filter->pattern.is_exact ? text_is : text_has_any_case)(table->all.items[id]->name, text);
        slot->pointer = kept;
    }
    return slot->pointer;
}

struct track_search {
    struct session_track where;
    const bool *kept;
    struct track_selection selected;
    int64_t min_ps;
    size_t first, end; /* the indices between which all events that touch the window lie */
    uint64_t total;
    wide_t total_ps;
};

HOT_INLINE bool matches(const struct track_search *search, struct event event)
{
    return (!search->kept || search->kept[event_label_id(event)]) && event_duration(event) >= search->min_ps &&
           track_selection_holds(&search->selected, event);
}

static void count_matches(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct track_search *shared = (struct track_search *)context + index, search = *shared;
    EACH_EVENT (event, events_between(search.where.track, search.first, search.end, ANY_TRAITS))
        if (matches(&search, event)) {
            search.total++;
            search.total_ps += event_duration(event);
        }
    *shared = search;
}

typedef VEC(struct track_search) track_searches;

struct search_hit {
    struct found_event event;
    size_t track; /* counts the tracks of all hosts */
};

/* The best `query->wanted` hits so far. Once there are that many, they form a heap with the worst at its root. */
struct event_searcher {
    const struct event_query *query;
    struct result_keeper keeper;
    struct search_result result;
    size_t track_count;
    VEC(struct search_hit) hits;
    VEC(uint32_t) heap;
};

static int compare_hits(const struct event_query *query, const struct search_hit *a, const struct search_hit *b)
{
    int order = 0;
    if (query->order == BY_DURATION)
        order = COMPARE(a->event.duration_ps, b->event.duration_ps);
    else if (query->order == BY_NAME && a->event.name != b->event.name)
        order = text_compare_natural(a->event.name, b->event.name);
    if (order)
        return query->descending ? -order : order;
    order = a->event.start_ps != b->event.start_ps ? COMPARE(a->event.start_ps, b->event.start_ps)
            : a->track != b->track                 ? COMPARE(a->track, b->track)
                                                   : COMPARE(a->event.id.event.index, b->event.id.event.index);
    return query->descending && query->order == BY_START ? -order : order;
}

static bool ranks_later(const void *context, uint32_t a, uint32_t b)
{
    const struct event_searcher *searcher = context;
    return compare_hits(searcher->query, &searcher->hits.items[a], &searcher->hits.items[b]) > 0;
}

static bool ranks_sooner(const void *context, uint32_t a, uint32_t b)
{
    return ranks_later(context, b, a);
}

/* Returns whether the hit is among the best so far. */
static bool offer_hit(struct event_searcher *searcher, const struct search_hit *hit)
{
    size_t count = searcher->hits.count, wanted = MIN(searcher->query->wanted, UINT32_MAX);
    if (count < wanted) {
        VEC_PUSH(searcher->keeper.pool, searcher->hits, *hit);
        VEC_PUSH(searcher->keeper.pool, searcher->heap, (uint32_t)count);
        for (size_t at = count + 1 == wanted ? wanted / 2 : 0; at-- > 0;)
            heap_sink(searcher->heap.items, wanted, at, ranks_later, searcher);
        return true;
    }
    struct search_hit *worst = &searcher->hits.items[searcher->heap.items[0]];
    if (compare_hits(searcher->query, hit, worst) > 0)
        return false;
    *worst = *hit;
    heap_sink(searcher->heap.items, count, 0, ranks_later, searcher);
    return true;
}

/* In a search by start, the events come best first, so the first one that is refused ends the track. */
static void rank_track(struct event_searcher *searcher, const struct track_search *search)
{
    const struct session_host *member = search->where.member;
    bool by_start = searcher->query->order == BY_START, backwards = by_start && searcher->query->descending;
    for (size_t step = 0; search->first + step < search->end; step++) {
        struct event event = event_at(search->where.track, backwards ? search->end - 1 - step : search->first + step);
        if (!matches(search, event))
            continue;
        struct search_hit hit = {found_event_of(member, event), searcher->track_count};
        if (!offer_hit(searcher, &hit) && by_start)
            break;
    }
    searcher->track_count++;
}

static void *count_host(void *context, struct pool *scratch, const struct selection *one)
{
    const struct event_query *query = ((const struct event_searcher *)context)->query;
    struct name_filter filter = {.pool = scratch, .pattern = query->pattern};
    track_searches *searches = NEW(scratch, track_searches);
    track_list tracks = tracks_in_selection(scratch, one, query->with_derived);
    VEC_EACH (where, tracks) {
        const struct track *track = where->track;
        if (track->role == ROLE_COUNTER)
            continue;
        struct track_selection selected = selection_on_track(one, where->member, track);
        const bool *kept = name_filter_labels(&filter, track);
        struct event_cursor touching = events_touching(track, selected.window, ANY_TRAITS);
        if (!kept || track_may_have_labels(track, kept))
            VEC_PUSH(scratch, *searches,
                     (struct track_search){.where = *where,
                                           .kept = kept,
                                           .selected = selected,
                                           .min_ps = query->min_ps,
                                           .first = touching.next,
                                           .end = touching.end});
    }
    parallel_for(searches->count, count_matches, searches->items);
    return searches;
}

static void rank_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)scratch;
    struct event_searcher *searcher = context;
    VEC_EACH (search, *(track_searches *)part) {
        searcher->result.total += search->total;
        searcher->result.total_ps += search->total_ps;
        if (search->total && searcher->query->wanted)
            rank_track(searcher, search);
    }
    VEC_EACH (hit, searcher->hits)
        if (hit->event.id.member == visited_member(one)) {
            hit->event.name = keeper_text(&searcher->keeper, visited_member(one), hit->event.name);
            hit->event.id = keeper_event(&searcher->keeper, hit->event.id);
        }
}

struct search_result search_events(struct pool *pool, const struct selection *selection,
                                   const struct event_query *query)
{
    struct event_searcher searcher = {.query = query, .keeper.pool = pool};
    hosts_visit(pool, selection, &(struct host_visitor){.map = count_host, .add = rank_host, .context = &searcher});
    const uint32_t *order = sorted_order(pool, searcher.hits.count, ranks_sooner, &searcher);
    for (size_t i = 0; i < searcher.hits.count; i++)
        VEC_PUSH(pool, searcher.result.first, searcher.hits.items[order[i]].event);
    return searcher.result;
}
