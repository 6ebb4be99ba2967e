#include "processing/analysis/timeline/tile.h"

#include "processing/analysis/timeline/search.h"
#include "processing/model/cursor.h"

struct tile_task {
    struct pool *pool;
    struct tile *tile;
    size_t first_lane, end_lane;
    struct bucket_list *buckets[MAX_WORKERS]; /* scratch space, by worker */
};

static void add_row(struct pool *pool, struct tile_track *out, struct tile_row row)
{
    struct event event = event_at(out->where.track, row.index);
    row.duration_ps = event_duration(event);
    row.name = (uint32_t)map_number(pool, &out->label_numbers, event_label_id(event));
    if (row.name == out->labels.count)
        VEC_PUSH(pool, out->labels, event.label);
    VEC_PUSH(pool, out->rows, row);
}

static void add_lane(const struct tile_task *task, struct tile_track *out, size_t number,
                     const struct bucket_list *buckets)
{
    const struct track *track = out->where.track;
    int64_t offset_ps = out->where.member->offset_ps;
    /* A bucket's longest event often comes from the index alone, so it is not yet in the CPU's cache. */
    for (size_t i = 0; i < buckets->count; i++)
        track_prefetch(track, buckets->items[i].sum.longest);
    VEC_PUSH(task->pool, out->lanes,
             (struct tile_lane){number, out->rows.count, buckets->count + buckets->has_before, buckets->has_before});
    if (buckets->has_before)
        add_row(task->pool, out,
                (struct tile_row){
                    .position = tile_position(&task->tile->grid, event_at(track, buckets->before).end_ps + offset_ps),
                    .index = buckets->before});
    for (const struct bucket *bucket = buckets->items; bucket < buckets->items + buckets->count; bucket++)
        add_row(
            task->pool, out,
            (struct tile_row){
                .position = tile_position(&task->tile->grid, event_at(track, bucket->sum.longest).start_ps + offset_ps),
                .index = bucket->sum.longest,
                .count = bucket->count,
                .fill = (uint32_t)((double)bucket->sum.busy_ps * TILE_FULL_BUCKET / (double)bucket->width_ps + 0.5)});
}

static void add_counter(const struct tile_task *task, struct tile_track *out, const struct bucket_list *buckets)
{
    const struct track *track = out->where.track;
    out->has_value_before = buckets->has_before;
    if (buckets->has_before)
        out->value_before = counter_point_at(track, buckets->before).value;
    for (const struct bucket *bucket = buckets->items; bucket < buckets->items + buckets->count; bucket++) {
        int64_t first_ps = counter_point_at(track, bucket->first).time_ps + out->where.member->offset_ps;
        VEC_PUSH(task->pool, out->samples,
                 (struct tile_sample){tile_position(&task->tile->grid, first_ps), bucket->sum.least,
                                      bucket->sum.greatest, counter_point_at(track, bucket->last).value});
    }
}

static void summarise_track(void *context, size_t index, unsigned worker)
{
    struct tile_task *task = context;
    struct tile_track *out = &task->tile->tracks[index];
    const struct track *track = out->where.track;
    if (!task->buckets[worker])
        task->buckets[worker] = NEW(task->pool, struct bucket_list);
    struct bucket_list *buckets = task->buckets[worker];
    const struct lanes *lanes = track_lanes(track);
    if (track->role == ROLE_COUNTER && out->wanted)
        return;
    for (size_t number = task->first_lane; number < MIN(lanes->count, task->end_lane); number++) {
        lane_summarise(track, &lanes->items[number], &task->tile->grid, out->where.member->offset_ps, out->wanted,
                       buckets);
        if (buckets->count == 0 && !buckets->has_before)
            continue;
        if (track->role == ROLE_COUNTER)
            add_counter(task, out, buckets);
        else
            add_lane(task, out, number, buckets);
    }
}

static void number_names(struct pool *pool, struct tile *tile)
{
    struct map numbers = {0};
    for (struct tile_track *track = tile->tracks; track < tile->tracks + tile->track_count; track++) {
        track->names = pool_small(pool, track->labels.count * sizeof *track->names);
        for (size_t i = 0; i < track->labels.count; i++) {
            const struct label *label = track->labels.items[i];
            uint64_t key = hash_bytes(label->name, strnlen(label->name, TILE_NAME_BYTES + 1), label->traits);
            track->names[i] = (uint32_t)map_number(pool, &numbers, key);
            if (track->names[i] == tile->labels.count)
                VEC_PUSH(pool, tile->labels, label);
        }
    }
}

const struct tile *tile_build(struct pool *pool, const struct session *session, track_list tracks,
                              struct tile_query query)
{
    struct tile *tile = NEW(pool, struct tile);
    tile->tracks = NEW_ARRAY(pool, struct tile_track, tracks.count);
    tile->track_count = tracks.count;
    tile_grid_init(&tile->grid, session->duration_ps, query.level, query.index);
    struct name_filter filter = {.pool = pool, .text = query.text};
    for (size_t i = 0; i < tracks.count; i++)
        tile->tracks[i] =
            (struct tile_track){.where = tracks.items[i], .wanted = name_filter_labels(&filter, tracks.items[i].track)};
    struct tile_task task = {.pool = pool, .tile = tile, .end_lane = SIZE_MAX};
    if (query.band >= 0) {
        task.first_lane = (size_t)query.band * TILE_BAND_LANES;
        task.end_lane = task.first_lane + TILE_BAND_LANES;
    }
    parallel_for(tracks.count, summarise_track, &task);
    number_names(pool, tile);
    return tile;
}

int64_t tile_deepest_level(const struct session *session)
{
    int64_t level = 0;
    while (session->duration_ps >> (level + TILE_BITS + 1) > 0)
        level++;
    return level;
}
