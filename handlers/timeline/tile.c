/* tile.c - the `tile` view. Tracks are summarised and then printed on all cores; between the two, names are numbered.
 */
#include "handlers/common.h"
#include "handlers/views.h"
#include "processing/analysis/timeline/search.h"
#include "processing/model/buckets.h"
#include "processing/model/cursor.h"

enum { BAND_LANES = 64, NAME_BYTES = 200, FULL = 255, ROW_NUMBERS = 6 };

struct tile_row {
    int64_t duration_ps;
    uint32_t position, index, name, count, fill;
};

struct tile_lane {
    size_t number, first_row, row_count;
    bool has_before; /* then it is the first of the rows, and its position is that of its end */
};

struct tile_track {
    struct session_track where;
    const bool *wanted;
    VEC(struct tile_lane) lanes;
    VEC(struct tile_row) rows;
    struct map label_numbers;
    VEC(const struct label *) labels;
    uint32_t *names; /* by label number: the entry in the tile's names */
    struct buffer text;
};

struct tile {
    struct pool *pool;
    struct tile_grid grid;
    size_t first_lane, end_lane;
    struct tile_track *tracks;
    struct bucket_list *buckets[MAX_WORKERS];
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

static void add_lane(struct tile *tile, struct tile_track *out, size_t number, const struct bucket_list *buckets)
{
    const struct track *track = out->where.track;
    int64_t offset_ps = out->where.member->offset_ps;
    /* A bucket's longest event is often known from the index alone, and then it is not in the cache. */
    for (size_t i = 0; i < buckets->count; i++)
        track_prefetch(track, buckets->items[i].sum.longest);
    VEC_PUSH(tile->pool, out->lanes,
             (struct tile_lane){number, out->rows.count, buckets->count + buckets->has_before, buckets->has_before});
    if (buckets->has_before)
        add_row(tile->pool, out,
                (struct tile_row){.position =
                                      tile_position(&tile->grid, event_at(track, buckets->before).end_ps + offset_ps),
                                  .index = buckets->before});
    for (const struct bucket *bucket = buckets->items; bucket < buckets->items + buckets->count; bucket++)
        add_row(tile->pool, out,
                (struct tile_row){
                    .position = tile_position(&tile->grid, event_at(track, bucket->sum.longest).start_ps + offset_ps),
                    .index = bucket->sum.longest,
                    .count = bucket->count,
                    .fill = (uint32_t)((double)bucket->sum.busy_ps * FULL / (double)bucket->width_ps + 0.5)});
}

static void print_counter(struct tile *tile, struct tile_track *out, const struct bucket_list *buckets)
{
    const struct track *track = out->where.track;
    struct buffer *text = &out->text;
    json_open(text, NULL, '{');
    json_add_text(text, "id", track_id(tile->pool, out->where.member, track));
    if (buckets->has_before)
        json_add_number(text, "before", counter_point_at(track, buckets->before).value);
    json_open(text, "samples", '[');
    for (const struct bucket *bucket = buckets->items; bucket < buckets->items + buckets->count; bucket++) {
        json_add_integer(
            text, NULL,
            tile_position(&tile->grid, counter_point_at(track, bucket->first).time_ps + out->where.member->offset_ps));
        json_add_number(text, NULL, bucket->sum.least);
        json_add_number(text, NULL, bucket->sum.greatest);
        json_add_number(text, NULL, counter_point_at(track, bucket->last).value);
    }
    json_close(text, ']');
    json_close(text, '}');
}

static void summarise_track(void *context, size_t index, unsigned worker)
{
    struct tile *tile = context;
    struct tile_track *out = &tile->tracks[index];
    const struct track *track = out->where.track;
    if (!tile->buckets[worker])
        tile->buckets[worker] = NEW(tile->pool, struct bucket_list);
    struct bucket_list *buckets = tile->buckets[worker];
    const struct lanes *lanes = track_lanes(track);
    if (track->role == ROLE_COUNTER && out->wanted)
        return;
    for (size_t number = tile->first_lane; number < MIN(lanes->count, tile->end_lane); number++) {
        lane_summarise(track, &lanes->items[number], &tile->grid, out->where.member->offset_ps, out->wanted, buckets);
        if (buckets->count == 0 && !buckets->has_before)
            continue;
        if (track->role == ROLE_COUNTER)
            print_counter(tile, out, buckets);
        else
            add_lane(tile, out, number, buckets);
    }
}

static void print_numbers(struct buffer *text, const int64_t *numbers, size_t count)
{
    char *start = buffer_room(text, count * DECIMAL_MAX_BYTES), *at = start;
    for (size_t i = 0; i < count; i++) {
        if (at[-1] != '[')
            *at++ = ',';
        at = decimal_write(at, numbers[i]);
    }
    text->size += (size_t)(at - start);
}

static void print_lane(struct tile_track *out, const struct tile_lane *lane)
{
    struct buffer *text = &out->text;
    const struct tile_row *row = out->rows.items + lane->first_row, *end = row + lane->row_count;
    json_open(text, NULL, '{');
    json_add_integer(text, "lane", (int64_t)lane->number);
    if (lane->has_before) {
        json_open(text, "before", '[');
        print_numbers(text, (int64_t[]){row->index, out->names[row->name], row->duration_ps, row->position}, 4);
        json_close(text, ']');
        row++;
    }
    json_open(text, "rows", '[');
    for (int64_t previous = 0; row < end; previous = row++->index)
        print_numbers(text,
                      (int64_t[]){row->position, row->index - previous, out->names[row->name], row->duration_ps,
                                  row->count, row->fill},
                      ROW_NUMBERS);
    json_close(text, ']');
    json_close(text, '}');
}

static void print_track(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct tile *tile = context;
    struct tile_track *out = &tile->tracks[index];
    if (out->lanes.count == 0)
        return;
    buffer_room(&out->text, out->rows.count * 32);
    json_open(&out->text, NULL, '{');
    json_add_text(&out->text, "id", track_id(tile->pool, out->where.member, out->where.track));
    json_open(&out->text, "lanes", '[');
    VEC_EACH (lane, out->lanes)
        print_lane(out, lane);
    json_close(&out->text, ']');
    json_close(&out->text, '}');
}

static void write_names(struct buffer *out, struct tile *tile, size_t track_count)
{
    struct pool *pool = tile->pool;
    struct map numbers = {0};
    VEC(const struct label *) all = {0};
    for (struct tile_track *track = tile->tracks; track < tile->tracks + track_count; track++) {
        track->names = pool_small(pool, track->labels.count * sizeof *track->names);
        for (size_t i = 0; i < track->labels.count; i++) {
            const struct label *label = track->labels.items[i];
            uint64_t key = hash_bytes(label->name, strnlen(label->name, NAME_BYTES + 1), label->traits);
            track->names[i] = (uint32_t)map_number(pool, &numbers, key);
            if (track->names[i] == all.count)
                VEC_PUSH(pool, all, label);
        }
    }
    json_open(out, "names", '[');
    VEC_EACH (label, all)
        json_add_text(out, NULL, text_shorten(pool, (*label)->name, NAME_BYTES));
    json_close(out, ']');
    json_open(out, "kinds", '[');
    VEC_EACH (label, all)
        json_add_text(out, NULL, kind_name((*label)->kind));
    json_close(out, ']');
    json_open(out, "activities", '[');
    VEC_EACH (label, all)
        json_add_text(out, NULL, activity_name((*label)->activity));
    json_close(out, ']');
}

void handle_tile(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    int64_t level = request_integer(request, "level", 0, 0, MAX_TILE_LEVEL);
    int64_t index = request_integer(request, "index", 0, 0, ((int64_t)1 << level) - 1);
    int64_t band = request_integer(request, "band", -1, 0, UINT32_MAX / BAND_LANES);
    struct selection selection = request_selection(request);
    track_list tracks = select_tracks(request, &selection, "tracks", true);

    struct tile *tile = NEW(pool, struct tile);
    tile->pool = pool;
    tile->first_lane = band < 0 ? 0 : (size_t)band * BAND_LANES;
    tile->end_lane = band < 0 ? SIZE_MAX : tile->first_lane + BAND_LANES;
    tile->tracks = NEW_ARRAY(pool, struct tile_track, tracks.count);
    tile_grid_init(&tile->grid, request->session->duration_ps, (unsigned)level, (uint64_t)index);
    struct name_filter filter = {.pool = pool, .text = request_text(request, "q")};
    for (size_t i = 0; i < tracks.count; i++)
        tile->tracks[i] = (struct tile_track){.where = tracks.items[i],
                                              .wanted = name_filter_labels(&filter, tracks.items[i].track),
                                              .text = {.pool = pool}};
    parallel_for(tracks.count, summarise_track, tile);

    json_open(out, NULL, '{');
    json_add_integer(out, "level", level);
    json_add_integer(out, "index", index);
    json_add_ns(out, "start_ns", tile->grid.edges[0]);
    json_add_ns(out, "end_ns", tile->grid.edges[TILE_BUCKETS]);
    write_names(out, tile, tracks.count);
    parallel_for(tracks.count, print_track, tile);
    size_t size = 0;
    for (size_t i = 0; i < tracks.count; i++)
        size += tile->tracks[i].text.size + 1;
    json_open(out, "tracks", '[');
    buffer_room(out, size + 2);
    for (size_t i = 0; i < tracks.count; i++)
        if (tile->tracks[i].text.size) {
            json_key(out, NULL);
            buffer_add(out, buffer_str(&tile->tracks[i].text));
        }
    json_close(out, ']');
    json_close(out, '}');
}
