#include "processing/analysis/timeline/tile.h"

#include "processing/analysis/timeline/search.h"
#include "processing/base/sort.h"
#include "processing/model/cursor.h"
#include "processing/model/tiles/counter_index.h"

/* The scratch space of one worker. */
struct tile_worker {
    struct bucket_list list;
    uint32_t *label_numbers; /* by label id: 1 + its position among the labels of the track at hand, or 0 */
    size_t label_capacity;
};

struct tile_task {
    struct pool *pool;
    struct tile *tile;
    size_t first_lane, end_lane;
    const uint32_t *order; /* of the tracks, longest first, to even out the load */
    struct tile_worker *workers[MAX_WORKERS];
};

HOT_INLINE struct tile_row row_of(const struct tile_grid *grid, const struct bucket *bucket, uint32_t name)
{
    struct tile_row row = {bucket->longest_ps, bucket->longest, name, bucket->count, bucket->position, 0};
    if (bucket->count) {
        const int64_t *edges = grid->edges + bucket->position / BUCKET_POSITIONS;
        row.fill = (uint32_t)((double)bucket->busy_ps * TILE_FULL_BUCKET / (double)(edges[1] - edges[0]) + 0.5);
    }
    return row;
}

static void add_lanes(const struct tile_task *task, struct tile_track *out, struct tile_worker *worker)
{
    const struct tile_grid *grid = &task->tile->grid;
    const struct label_table *labels = out->where.track->label_table;
    struct bucket_list *list = &worker->list;
    list->pool = task->pool;
    track_summarise(
        out->where.track,
        (struct track_query){grid, out->where.member->offset_ps, task->first_lane, task->end_lane, out->wanted}, list);
    if (list->buckets.count == 0)
        return;
    if (worker->label_capacity < labels->all.count) {
        pool_release(task->pool, worker->label_numbers);
        worker->label_numbers = pool_alloc_sparse(task->pool, labels->all.count, sizeof *worker->label_numbers);
        worker->label_capacity = labels->all.count;
    }
    uint32_t *numbers = worker->label_numbers;
    const struct bucket *buckets = list->buckets.items;
    VEC_RESERVE(task->pool, out->rows, list->buckets.count);
    for (size_t i = 0; i < list->lanes.count; i++) {
        size_t first = list->lanes.items[i].first;
        struct tile_row *first_row = out->rows.items + out->rows.count, *row = first_row;
        for (size_t at = first; at; at = buckets[at - 1].next) {
            uint32_t id = buckets[at - 1].longest_label;
            if (UNLIKELY(!numbers[id])) {
                VEC_PUSH(task->pool, out->labels, labels->all.items[id]);
                numbers[id] = (uint32_t)out->labels.count;
            }
            *row++ = row_of(grid, &buckets[at - 1], numbers[id] - 1);
        }
        if (first)
            VEC_PUSH(task->pool, out->lanes,
                     (struct tile_lane){task->first_lane + i, out->rows.count, (size_t)(row - first_row),
                                        buckets[first - 1].count == 0});
        out->rows.count += (size_t)(row - first_row);
    }
    VEC_EACH (label, out->labels)
        numbers[(*label)->id] = 0;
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
    struct tile_track *out = &task->tile->tracks[task->order[index]];
    if (!task->workers[worker])
        task->workers[worker] = NEW(task->pool, struct tile_worker);
    if (out->where.track->role != ROLE_COUNTER)
        add_lanes(task, out, task->workers[worker]);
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

static bool is_longer(const void *context, uint32_t a, uint32_t b)
{
    const struct session_track *tracks = context;
    return tracks[a].track->count > tracks[b].track->count;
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
    struct tile_task task = {.pool = pool,
                             .tile = tile,
                             .end_lane = SIZE_MAX,
                             .order = sorted_order(pool, tracks.count, is_longer, tracks.items)};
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
