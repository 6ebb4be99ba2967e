#include "processing/analysis/timeline/search.h"

#include "processing/derive/nesting.h"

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
    size_t end; /* no event from here on is in the window */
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

struct hit {
    int64_t start_ps, duration_ps;
    uint32_t track, index;
};

/* The best `wanted` hits so far, in a heap with the worst at its root. */
struct ranking {
    const struct search *search;
    const struct track_search *tracks;
    struct hit *hits;
    uint32_t *heap;
    size_t count, wanted;
};

static int compare_hits(const struct ranking *ranking, const struct hit *a, const struct hit *b)
{
    int order = 0;
    if (ranking->search->order == BY_DURATION)
        order = COMPARE(a->duration_ps, b->duration_ps);
    else if (ranking->search->order == BY_NAME)
        order = text_compare_natural(event_at(ranking->tracks[a->track].where.track, a->index).label->name,
                                     event_at(ranking->tracks[b->track].where.track, b->index).label->name);
    if (order)
        return ranking->search->descending ? -order : order;
    order = a->start_ps != b->start_ps ? COMPARE(a->start_ps, b->start_ps)
            : a->track != b->track     ? COMPARE(a->track, b->track)
                                       : COMPARE(a->index, b->index);
    return ranking->search->descending && ranking->search->order == BY_START ? -order : order;
}

static bool ranks_later(const void *context, uint32_t a, uint32_t b)
{
    const struct ranking *ranking = context;
    return compare_hits(ranking, &ranking->hits[a], &ranking->hits[b]) > 0;
}

static bool ranks_sooner(const void *context, uint32_t a, uint32_t b)
{
    return ranks_later(context, b, a);
}

static bool offer(struct ranking *ranking, struct hit hit)
{
    if (ranking->count < ranking->wanted) {
        ranking->hits[ranking->count] = hit;
        ranking->heap[ranking->count] = (uint32_t)ranking->count;
        if (++ranking->count == ranking->wanted)
            for (size_t at = ranking->count / 2; at-- > 0;)
                heap_sink(ranking->heap, ranking->count, at, ranks_later, ranking);
        return true;
    }
    if (compare_hits(ranking, &hit, &ranking->hits[ranking->heap[0]]) > 0)
        return false;
    ranking->hits[ranking->heap[0]] = hit;
    heap_sink(ranking->heap, ranking->count, 0, ranks_later, ranking);
    return true;
}

static void rank_track(struct ranking *ranking, uint32_t number)
{
    const struct track_search *search = &ranking->tracks[number];
    const struct track *track = search->where.track;
    bool by_start = ranking->search->order == BY_START, backwards = by_start && ranking->search->descending;
    for (size_t step = 0; search->total && step < search->end; step++) {
        struct event event = event_at(track, backwards ? search->end - 1 - step : step);
        if (!matches(search, event))
            continue;
        struct hit hit = {event.start_ps + search->where.member->offset_ps, event_duration(event), number,
                          event.ref.index};
        if (!offer(ranking, hit) && by_start)
            break;
    }
}

struct search_result search_events(struct pool *pool, const struct selection *selection, track_list tracks,
                                   const struct search *search)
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

    struct ranking ranking = {search, searches.items, .wanted = MIN(MIN(search->wanted, result.total), UINT32_MAX)};
    ranking.hits = NEW_ARRAY(pool, struct hit, ranking.wanted);
    ranking.heap = NEW_ARRAY(pool, uint32_t, ranking.wanted);
    for (uint32_t number = 0; ranking.wanted && number < searches.count; number++)
        rank_track(&ranking, number);
    const uint32_t *order = sorted_order(pool, ranking.count, ranks_sooner, &ranking);
    for (size_t i = 0; searches.items && i < ranking.count; i++) {
        const struct hit *hit = &ranking.hits[order[i]];
        struct session_track where = searches.items[hit->track].where;
        VEC_PUSH(pool, result.first, (struct session_event){where.member, {where.track, hit->index}});
    }
    return result;
}

struct track_totals {
    struct pool *pool;
    struct session_track where;
    struct interval window;
    uint32_t traits;
    uint32_t *places; /* by label: 1 + its place in `totals` */
    name_totals totals;
};

HOT_INLINE void add_total(struct name_total *sum, const struct name_total *part)
{
    if (sum->count == 0 || part->longest_ps > sum->longest_ps) {
        sum->name = part->name;
        sum->activity = part->activity;
        sum->longest_ps = part->longest_ps;
        sum->longest = part->longest;
    }
    sum->count += part->count;
    sum->total_ps += part->total_ps;
    sum->self_ps += part->self_ps;
}

static struct name_total *total_for(struct pool *pool, struct map *map, name_totals *totals, uint64_t key)
{
    size_t number = map_number(pool, map, key);
    if (number == totals->count)
        VEC_PUSH(pool, *totals, (struct name_total){0});
    return &totals->items[number];
}

HOT_INLINE void add_event(void *context, const struct nested_event *nested)
{
    struct track_totals *sums = context;
    uint32_t *place = &sums->places[nested->event.label->id];
    if (UNLIKELY(!*place)) {
        VEC_PUSH(sums->pool, sums->totals, (struct name_total){0});
        *place = (uint32_t)sums->totals.count;
    }
    add_total(&sums->totals.items[*place - 1], &(struct name_total){nested->event.label->name,
                                                                    nested->event.label->activity,
                                                                    1,
                                                                    nested->total_ps,
                                                                    nested->total_ps,
                                                                    nested->self_ps,
                                                                    {sums->where.member, nested->event.ref}});
}

struct totalling {
    struct track_totals *tracks;
    size_t most_labels;
    uint32_t *places[MAX_WORKERS]; /* all 0 between tracks */
};

static void total_track(void *context, size_t index, unsigned worker)
{
    struct totalling *totalling = context;
    struct track_totals sums = totalling->tracks[index];
    const struct track *track = sums.where.track;
    if (track->role == ROLE_COUNTER)
        return;
    if (!totalling->places[worker])
        totalling->places[worker] = NEW_ARRAY(sums.pool, uint32_t, totalling->most_labels);
    sums.places = totalling->places[worker];
    nesting_walk(sums.pool, track, sums.window, sums.traits, add_event, &sums);
    VEC_EACH (total, sums.totals)
        sums.places[event_label_id(event_get(total->longest.event))] = 0;
    totalling->tracks[index] = sums;
}

name_totals total_by_name(struct pool *pool, const struct selection *selection, track_list tracks, uint32_t traits)
{
    struct track_totals *sums = NEW_ARRAY(pool, struct track_totals, tracks.count);
    for (size_t i = 0; i < tracks.count; i++)
        sums[i] = (struct track_totals){.pool = pool,
                                        .where = tracks.items[i],
                                        .window = selection_chosen_window(selection, tracks.items[i].member),
                                        .traits = traits};
    struct totalling totalling = {.tracks = sums};
    VEC_EACH (where, tracks)
        if (where->track->role != ROLE_COUNTER)
            totalling.most_labels = MAX(totalling.most_labels, where->track->label_table->all.count);
    parallel_for(tracks.count, total_track, &totalling);
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        pool_release(pool, totalling.places[worker]);
    struct map by_name = {0};
    name_totals totals = {0};
    for (size_t i = 0; i < tracks.count; i++)
        VEC_EACH (part, sums[i].totals)
            add_total(total_for(pool, &by_name, &totals, hash_text(part->name, 0)), part);
    return totals;
}
