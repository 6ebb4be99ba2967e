#include "processing/analysis/timeline/name_totals.h"

#include "processing/analysis/timeline/self_time.h"
#include "processing/derive/track_selection.h"
#include "processing/semantics/host/input_stages.h"

struct track_name_totals {
    struct pool *pool;
    struct session_track where;
    struct track_selection selected;
    uint32_t traits;
    uint32_t *index_by_label; /* by label id: 1 + a position in `totals`, or 0 */
    name_totals totals;
};

HOT_INLINE void add_total(struct name_total *sum, const struct name_total *part)
{
    if (sum->count == 0 || part->longest_ps > sum->longest_ps) {
        sum->name = part->name;
        sum->activity = part->activity;
        sum->kind = part->kind;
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
    struct track_name_totals *sums = context;
    if (UNLIKELY(sums->selected.is_filtered) && !track_selection_holds(&sums->selected, nested->event))
        return;
    uint32_t *place = &sums->index_by_label[nested->event.label->id];
    if (UNLIKELY(!*place)) {
        VEC_PUSH(sums->pool, sums->totals, (struct name_total){0});
        *place = (uint32_t)sums->totals.count;
    }
    add_total(&sums->totals.items[*place - 1],
              &(struct name_total){.name = nested->event.label->name,
                                   .activity = nested->event.label->activity,
                                   .count = 1,
                                   .longest_ps = nested->total_ps,
                                   .total_ps = nested->total_ps,
                                   .self_ps = nested->self_ps,
                                   .longest = {sums->where.member, nested->event.ref}});
}

/* Keeps add_event() inlined where it is the inner loop. */
static void add_range(void *context, const struct nested_event *range)
{
    add_event(context, range);
}

struct name_totals_task {
    struct track_name_totals *tracks;
    size_t most_labels;
    uint32_t *index_by_label[MAX_WORKERS]; /* each worker's table by label id, which is all 0 between tracks */
};

static void total_track(void *context, size_t index, unsigned worker)
{
    struct name_totals_task *task = context;
    struct track_name_totals sums = task->tracks[index];
    const struct track *track = sums.where.track;
    if (track->role == ROLE_COUNTER)
        return;
    if (!task->index_by_label[worker])
        task->index_by_label[worker] = NEW_ARRAY(sums.pool, uint32_t, task->most_labels);
    sums.index_by_label = task->index_by_label[worker];
    uint32_t traits = sums.traits;
    if (traits == ANY_TRAITS && track_has_stream_ranges(track)) {
        stream_ranges_walk(sums.pool, track, sums.selected.window, add_range, &sums);
        traits = (KIND_BIT(KIND_COUNT) - 1) & ~STREAM_RANGE_BITS;
    }
    nesting_walk(sums.pool, track, sums.selected.window, traits, add_event, &sums);
    VEC_EACH (total, sums.totals) {
        struct event longest = event_get(total->longest.event);
        sums.index_by_label[event_label_id(longest)] = 0;
        total->kind = longest.label->kind;
        if (sums.traits != ANY_TRAITS)
            total->name = input_stage_name(label_texts(longest.label));
    }
    task->tracks[index] = sums;
}

/* One name can stand for different things: a kernel and the call that launched it, a range on a thread and its image on
 * a stream, or an op and its transfer in flight. */
static uint64_t hash_identity(const struct name_total *total, uint32_t traits)
{
    return hash_text(total->name, traits == ANY_TRAITS ? hash_pair(total->kind, total->longest.event.track->role) : 0);
}

name_totals total_by_name(struct pool *pool, const struct selection *selection, track_list tracks, uint32_t traits)
{
    struct track_name_totals *sums = NEW_ARRAY(pool, struct track_name_totals, tracks.count);
    for (size_t i = 0; i < tracks.count; i++)
        sums[i] = (struct track_name_totals){
            .pool = pool,
            .where = tracks.items[i],
            .selected = selection_on_track(selection, tracks.items[i].member, tracks.items[i].track),
            .traits = traits};
    struct name_totals_task task = {.tracks = sums};
    VEC_EACH (where, tracks)
        if (where->track->role != ROLE_COUNTER)
            task.most_labels = MAX(task.most_labels, where->track->label_table->all.count);
    parallel_for(tracks.count, total_track, &task);
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        pool_release(pool, task.index_by_label[worker]);
    struct map by_name = {0};
    name_totals totals = {0};
    for (size_t i = 0; i < tracks.count; i++)
        VEC_EACH (part, sums[i].totals)
            add_total(total_for(pool, &by_name, &totals, hash_identity(part, traits)), part);
    return totals;
}

size_t name_merger_add(struct name_merger *merger, const struct name_total *part, uint32_t traits)
{
    struct name_total kept = *part;
    kept.name = keeper_text(&merger->keeper, part->longest.member, part->name);
    kept.longest = keeper_event(&merger->keeper, part->longest);
    struct name_total *sum =
        total_for(merger->keeper.pool, &merger->numbers, &merger->totals, hash_identity(part, traits));
    add_total(sum, &kept);
    return (size_t)(sum - merger->totals.items);
}
