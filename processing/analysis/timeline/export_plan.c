#include "processing/analysis/timeline/export_plan.h"

#include "processing/base/sort.h"

static uint64_t next_file_offset(const struct export_track *each)
{
    return track_file_offset(each->track, each->indices[each->done]);
}

static bool track_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct export_track *tracks = context;
    uint64_t offset_a = next_file_offset(&tracks[a]), offset_b = next_file_offset(&tracks[b]);
    return offset_a != offset_b ? offset_a < offset_b : a < b;
}

const struct export_track *export_plan_next_event(struct export_plan *plan, struct event *event)
{
    if (!plan->heap.count)
        return NULL;
    struct export_track *next = &plan->tracks.items[plan->heap.items[0]];
    *event = event_at(next->track, next->indices[next->done++]);
    if (next->done == next->count)
        plan->heap.items[0] = plan->heap.items[--plan->heap.count];
    if (plan->heap.count)
        heap_sink(plan->heap.items, plan->heap.count, 0, track_precedes, plan->tracks.items);
    return next;
}

struct link_collector {
    struct pool *pool;
    struct export_plan *plan;
    const struct export_track *owner;
};

static void add_argument_link(void *context, uint32_t index, enum link_type type, uint64_t id, bool is_source)
{
    const struct link_collector *collector = context;
    const struct track *track = collector->owner->track;
    struct event event = event_at(track, index);
    struct flow_point point = {hash_pair(type, id), event.start_ps, track, is_source, !is_source, false};
    if (type != LINK_RUN && track_selection_holds(&collector->owner->selected, event))
        VEC_PUSH(collector->pool, collector->plan->links, (struct export_link){collector->owner, point});
}

/* A step does not cut a stream at any time, nor a phase any track, so there a point counts if the event that starts at
 * the point does. */
static bool holds_flow_point(const struct export_track *owner, int64_t time_ps)
{
    if (!owner->selected.is_filtered)
        return interval_touches(owner->selected.window, time_ps, time_ps);
    size_t next = track_count_before(owner->track, time_ps + 1);
    return next > 0 && track_selection_holds(&owner->selected, event_at(owner->track, next - 1));
}

/* Links come from the events' arguments and from the file's own flow events. */
static void find_links(struct pool *pool, const struct host *host, struct export_plan *plan)
{
    struct map owners = {0};
    VEC_EACH (each, plan->tracks) {
        if (!each->count || each->track->derived)
            continue;
        map_claim(pool, &owners, (uintptr_t)each->track)->pointer = each;
        if (host->reader->read_links)
            host->reader->read_links(host, each->track, add_argument_link, &(struct link_collector){pool, plan, each});
    }
    for (size_t i = 0; i < host->flow_points.count; i++) {
        const struct flow_point *point = &host->flow_points.items[i];
        const struct export_track *owner = map_get_pointer(&owners, (uintptr_t)point->track);
        if (owner && holds_flow_point(owner, point->time_ps))
            VEC_PUSH(pool, plan->links, (struct export_link){owner, *point});
    }
}

struct chosen_events {
    const struct track *track;
    const uint32_t *indices;
};

static bool precedes_in_file(const void *context, uint32_t a, uint32_t b)
{
    const struct chosen_events *events = context;
    return track_row(events->track, events->indices[a]) < track_row(events->track, events->indices[b]);
}

static void choose_events(struct pool *pool, struct export_track *each)
{
    const struct track *track = each->track;
    VEC(uint32_t) chosen = {0};
    if (track->role != ROLE_COUNTER)
        EACH_SELECTED_EVENT (event, track, &each->selected, ANY_TRAITS)
            VEC_PUSH(pool, chosen, event.ref.index);
    each->count = chosen.count;
    each->indices = sorted_order(pool, chosen.count, precedes_in_file, &(struct chosen_events){track, chosen.items});
    for (size_t i = 0; i < chosen.count; i++)
        each->indices[i] = chosen.items[each->indices[i]];
    pool_release(pool, chosen.items);
}

struct export_plan export_plan_build(struct pool *pool, const struct selection *selection,
                                     const struct session_host *member, track_list tracks)
{
    struct export_plan plan = {0};
    struct map processes = {0}, seen = {0};
    VEC_EACH (chosen, tracks) {
        if (chosen->member != member || map_claim(pool, &seen, (uintptr_t)chosen->track)->value++)
            continue;
        struct export_track each = {.track = chosen->track,
                                    .selected = selection_on_track(selection, member, chosen->track),
                                    .process_number = map_number(pool, &processes, (uintptr_t)chosen->track->process)};
        choose_events(pool, &each);
        VEC_PUSH(pool, plan.tracks, each);
        if (each.count) {
            VEC_PUSH(pool, plan.heap, (uint32_t)plan.tracks.count - 1);
            heap_raise(plan.heap.items, plan.heap.count - 1, track_precedes, plan.tracks.items);
        }
    }
    find_links(pool, member->host, &plan);
    return plan;
}
