#include "processing/analysis/timeline/tile.h"

#include "processing/analysis/timeline/search.h"
#include "processing/model/cursor.h"
#include "processing/model/tiles/counter_index.h"

struct tile_task {
    struct pool *pool;
    struct tile *tile;
    size_t first_lane, end_lane;
    struct bucket_list *buckets[MAX_WORKERS]; /* scratch space, by worker */
};

static void add_row(const struct tile_task *task, struct tile_track *out, const struct bucket *bucket)
{
    int64_t time_ps = bucket->longest_start_ps + (bucket->count ? 0 : bucket->longest_ps);
    struct tile_row row = {
        .duration_ps = bucket->longest_ps,
        .position = tile_position(&task->tile->grid, time_ps + out->where.member->offset_ps),
        .index = bucket->longest,
        .name = (uint32_t)map_number(task->pool, &out->label_numbers, bucket->longest_label),
        .count = bucket->count,
    };
    if (bucket->count)
        row.fill = (uint32_t)((double)bucket->busy_ps * TILE_FULL_BUCKET / (double)bucket->width_ps + 0.5);
    if (row.name == out->labels.count)
        VEC_PUSH(task->pool, out->labels, out->where.track->label_table->all.items[bucket->longest_label]);
    out->rows.items[out->rows.count++] = row;
}

static void add_lanes(const struct tile_task *task, struct tile_track *out, struct bucket_list *list)
{
    list->pool = task->pool;
    track_summarise(out->where.track,
                    (struct track_query){&task->tile->grid, out->where.member->offset_ps, task->first_lane,
                                         task->end_lane, out->wanted},
                    list);
    VEC_RESERVE(task->pool, out->rows, list->buckets.count);
    for (size_t i = 0; i < list->lanes.count; i++) {
        size_t first = list->lanes.items[i].first, first_row = out->rows.count;
        for (size_t at = first; at; at = list->buckets.items[at - 1].next)
            add_row(task, out, &list->buckets.items[at - 1]);
        if (first)
            VEC_PUSH(task->pool, out->lanes,
                     (struct tile_lane){task->first_lane + i, first_row, out->rows.count - first_row,
                                        list->buckets.items[first - 1].count == 0});
    }
}

static void add_counter(const struct tile_task *task, struct tile_track *out)
{
    const struct track *track = out->where.track;
    const struct tile_grid *grid = &task->tile->grid;
    int64_t offset_ps = out->where.member->offset_ps;
    struct interval window = {grid->edges[0] - offset_ps, grid->edges[TILE_BUCKETS] - offset_ps};
    struct event_cursor samples = events_starting_in(track, window, ANY_TRAITS);
    out->has_value_before = samples.next > 0;
    if (samples.next > 0)
        out->value_before = counter_point_at(track, samples.next - 1).value;
    while (samples.next < samples.end) {
        size_t first = samples.next;
        int64_t first_ps = counter_point_at(track, first).time_ps + offset_ps;
        event_cursor_seek(&samples, grid->edges[tile_bucket_of(grid, first_ps) + 1] - offset_ps);
        struct value_range range = counter_extremes(track, (struct sample_range){first, samples.next});
        VEC_PUSH(task->pool, out->samples,
                 (struct tile_sample){tile_position(grid, first_ps), range.least, range.greatest,
                                      counter_point_at(track, samples.next - 1).value});
    }
}

static void summarise_track(void *context, size_t index, unsigned worker)
{
    struct tile_task *task = context;
    struct tile_track *out = &task->tile->tracks[index];
    if (!task->buckets[worker])
        task->buckets[worker] = NEW(task->pool, struct bucket_list);
    if (out->where.track->role != ROLE_COUNTER)
        add_lanes(task, out, task->buckets[worker]);
    else if (!out->wanted && task->first_lane == 0)
        add_counter(task, out);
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
    struct name_filter filter = {.pool = pool, .pattern = query.pattern};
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
