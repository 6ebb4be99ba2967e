#include "processing/analysis/timeline/search.h"

#include "processing/model/cursor.h"

const bool *name_filter_labels(struct name_filter *filter, const struct track *track)
{
    if (!filter->text || !*filter->text)
        return NULL;
    const struct label_table *table = track->label_table;
    struct map_slot *slot = map_claim(filter->pool, &filter->by_table, (uintptr_t)table);
    if (!slot->pointer) {
        bool *kept = NEW_ARRAY(filter->pool, bool, table->all.count);
        for (size_t id = 0; id < table->all.count; id++)
            kept[id] = text_has_any_case(table->all.items[id]->name, filter->text);
        slot->pointer = kept;
    }
    return slot->pointer;
}

struct track_search {
    struct session_track where;
    const bool *kept;
    struct interval window;
    int64_t min_ps;
    size_t end; /* the index of the first event that starts after the window */
    uint64_t total;
    wide_t total_ps;
};

HOT_INLINE bool matches(const struct track_search *search, struct event event)
{
    return (!search->kept || search->kept[event_label_id(event)]) && event_duration(event) >= search->min_ps &&
           interval_touches(search->window, event.start_ps, event.end_ps);
}

static void count_matches(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct track_search *shared = (struct track_search *)context + index, search = *shared;
    EACH_EVENT (event, events_between(search.where.track, 0, search.end, ANY_TRAITS))
        if (matches(&search, event)) {
            search.total++;
            search.total_ps += event_duration(event);
        }
    *shared = search;
}

struct search_hit {
    int64_t start_ps, duration_ps;
    uint32_t track, index;
};

/* The best `wanted` hits so far. Once there are that many, they form a heap with the worst at its root. */
struct hit_heap {
    const struct event_query *search;
    const struct track_search *tracks;
    struct search_hit *hits;
    uint32_t *heap;
    size_t count, wanted;
};

static int compare_hits(const struct hit_heap *best, const struct search_hit *a, const struct search_hit *b)
{
    int order = 0;
    if (best->search->order == BY_DURATION)
        order = COMPARE(a->duration_ps, b->duration_ps);
    else if (best->search->order == BY_NAME)
        order = text_compare_natural(event_at(best->tracks[a->track].where.track, a->index).label->name,
                                     event_at(best->tracks[b->track].where.track, b->index).label->name);
    if (order)
        return best->search->descending ? -order : order;
    order = a->start_ps != b->start_ps ? COMPARE(a->start_ps, b->start_ps)
            : a->track != b->track     ? COMPARE(a->track, b->track)
                                       : COMPARE(a->index, b->index);
    return best->search->descending && best->search->order == BY_START ? -order : order;
}

static bool ranks_later(const void *context, uint32_t a, uint32_t b)
{
    const struct hit_heap *best = context;
    return compare_hits(best, &best->hits[a], &best->hits[b]) > 0;
}

static bool ranks_sooner(const void *context, uint32_t a, uint32_t b)
{
    return ranks_later(context, b, a);
}

/* Returns whether the hit is among the best so far. */
static bool offer_hit(struct hit_heap *best, struct search_hit hit)
{
    if (best->count < best->wanted) {
        best->hits[best->count] = hit;
        best->heap[best->count] = (uint32_t)best->count;
        if (++best->count == best->wanted)
            for (size_t at = best->count / 2; at-- > 0;)
                heap_sink(best->heap, best->count, at, ranks_later, best);
        return true;
    }
    if (compare_hits(best, &hit, &best->hits[best->heap[0]]) > 0)
        return false;
    best->hits[best->heap[0]] = hit;
    heap_sink(best->heap, best->count, 0, ranks_later, best);
    return true;
}

/* In a search by start, the events come best first, so the first one that is refused ends the track. */
static void rank_track(struct hit_heap *best, uint32_t number)
{
    const struct track_search *search = &best->tracks[number];
    const struct track *track = search->where.track;
    bool by_start = best->search->order == BY_START, backwards = by_start && best->search->descending;
    for (size_t step = 0; search->total && step < search->end; step++) {
        struct event event = event_at(track, backwards ? search->end - 1 - step : step);
        if (!matches(search, event))
            continue;
        struct search_hit hit = {event.start_ps + search->where.member->offset_ps, event_duration(event), number,
                                 event.ref.index};
        if (!offer_hit(best, hit) && by_start)
            break;
    }
}

struct search_result search_events(struct pool *pool, const struct selection *selection, track_list tracks,
                                   const struct event_query *search)
{
    struct name_filter filter = {.pool = pool, .text = search->text};
    VEC(struct track_search) searches = {0};
    VEC_EACH (where, tracks) {
        const struct track *track = where->track;
        if (track->role == ROLE_COUNTER)
            continue;
        struct interval window = selection_chosen_window(selection, where->member);
        VEC_PUSH(pool, searches,
                 (struct track_search){.where = *where,
                                       .kept = name_filter_labels(&filter, track),
                                       .window = window,
                                       .min_ps = search->min_ps,
                                       .end = track_count_before(track, window.end_ps)});
    }
    parallel_for(searches.count, count_matches, searches.items);
    struct search_result result = {0};
    VEC_EACH (each, searches) {
        result.total += each->total;
        result.total_ps += each->total_ps;
    }

    struct hit_heap best = {search, searches.items, .wanted = MIN(MIN(search->wanted, result.total), UINT32_MAX)};
    best.hits = NEW_ARRAY(pool, struct search_hit, best.wanted);
    best.heap = NEW_ARRAY(pool, uint32_t, best.wanted);
    for (uint32_t number = 0; best.wanted && number < searches.count; number++)
        rank_track(&best, number);
    const uint32_t *order = sorted_order(pool, best.count, ranks_sooner, &best);
    for (size_t i = 0; searches.items && i < best.count; i++) {
        const struct search_hit *hit = &best.hits[order[i]];
        struct session_track where = searches.items[hit->track].where;
        VEC_PUSH(pool, result.first, (struct session_event){where.member, {where.track, hit->index}});
    }
    return result;
}
