/* tile.c - the `tile` view. A tile can hold millions of numbers, so each track is printed into a buffer of its own, on
 * all cores, and the buffers are then joined. Each host's part of the tile is built by itself. */
#include "processing/analysis/timeline/tile.h"

#include "handlers/selection_parameters.h"
#include "handlers/timeline/host_rows.h"
#include "handlers/timeline/search_parameters.h"
#include "handlers/views.h"
#include "processing/aggregate/host_visit.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/base/digits.h"

enum { ROW_NUMBERS = 6, MAX_ROW_BYTES = 6 + 11 + 11 + 20 + 11 + 4 };

static const struct parameter_spec level_parameter = {
    .name = "level",
    .type = PARAMETER_INTEGER,
    .meaning = "Level L cuts the session into 2^L tiles of 1,024 buckets each.",
    .most = MAX_TILE_LEVEL,
};

static const struct parameter_spec index_parameter = {
    .name = "index",
    .type = PARAMETER_INTEGER,
    .meaning = "Which tile of the level, from 0 to 2^L − 1.",
    .most = ((int64_t)1 << MAX_TILE_LEVEL) - 1,
};

static const struct parameter_spec band_parameter = {
    .name = "band",
    .type = PARAMETER_INTEGER,
    .meaning = "Band B keeps lanes 64B to 64B + 63 of each track.",
    .most = UINT32_MAX / TILE_BAND_LANES,
    .fallback = -1,
    .default_note = "all lanes",
};

static const struct parameter_spec name_parameter = {
    .name = "q",
    .type = PARAMETER_TEXT,
    .meaning = "Keeps the events that have this text in their name, in any letter case.",
};

const struct view_interface tile_interface = {
    .parameters = PARAMETERS(&level_parameter, &index_parameter, &track_ids_parameter, &band_parameter, &name_parameter,
                             &match_parameter),
};

/* Each number is followed by a comma. */
HOT_INLINE char *print_numbers(char *at, const uint64_t *numbers, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        at = digits_write(at, numbers[i]);
        *at++ = ',';
    }
    return at;
}

/* Writes the rows from `row` up to `end` into an open array. */
static void print_rows(struct buffer *text, const uint32_t *names, const struct tile_row *row,
                       const struct tile_row *end)
{
    if (row == end)
        return;
    char *start = buffer_room(text, (size_t)(end - row) * MAX_ROW_BYTES + DECIMAL_MAX_BYTES), *at = start;
    for (uint32_t previous = 0; row < end; previous = row++->index)
        at = print_numbers(at,
                           (uint64_t[]){row->position, row->index - previous, names[row->name],
                                        (uint64_t)row->duration_ps, row->count, row->fill},
                           ROW_NUMBERS);
    text->size += (size_t)(at - 1 - start);
}

static void print_lane(struct buffer *text, const struct tile_track *track, const struct tile_lane *lane)
{
    const struct tile_row *row = track->rows.items + lane->first_row, *end = row + lane->row_count;
    json_open(text, NULL, '{');
    json_add_integer(text, "lane", (int64_t)lane->number);
    if (lane->has_before) {
        json_open(text, "before", '[');
        json_add_integer(text, NULL, row->index);
        json_add_integer(text, NULL, track->names[row->name]);
        json_add_integer(text, NULL, row->duration_ps);
        json_add_integer(text, NULL, row->position);
        json_close(text, ']');
        row++;
    }
    json_open(text, "rows", '[');
    print_rows(text, track->names, row, end);
    json_close(text, ']');
    json_close(text, '}');
}

static void print_lanes(struct buffer *text, const struct tile_track *track)
{
    json_open(text, "lanes", '[');
    VEC_EACH (lane, track->lanes)
        print_lane(text, track, lane);
    json_close(text, ']');
}

static void print_samples(struct buffer *text, const struct tile_track *track)
{
    if (track->has_value_before)
        json_add_number(text, "before", track->value_before);
    json_open(text, "samples", '[');
    VEC_EACH (sample, track->samples) {
        json_add_integer(text, NULL, sample->position);
        json_add_number(text, NULL, sample->least);
        json_add_number(text, NULL, sample->greatest);
        json_add_number(text, NULL, sample->last);
    }
    json_close(text, ']');
}

struct tile_print_task {
    struct pool *pool, *tile_pool;
    const struct tile *tile;
    struct str *texts;                 /* by track; empty for a track with nothing in the tile */
    struct buffer drafts[MAX_WORKERS]; /* by worker; only the text's true size is copied to fresh memory */
};

static void print_track(void *context, size_t index, unsigned worker)
{
    struct tile_print_task *task = context;
    const struct tile_track *track = &task->tile->tracks[index];
    if (!track->lanes.count && !track->samples.count && !track->has_value_before)
        return;
    struct buffer text = task->drafts[worker];
    text.pool = task->pool;
    text.size = 0;
    json_open(&text, NULL, '{');
    json_add_text(&text, "id", track_id(task->pool, track->where.member, track->where.track));
    if (track->lanes.count)
        print_lanes(&text, track);
    else
        print_samples(&text, track);
    json_close(&text, '}');
    pool_release(task->tile_pool, track->rows.items); /* The text can then take the rows' memory. */
    task->texts[index] =
        (struct str){memcpy(pool_resize(task->pool, NULL, text.size, 1), text.data, text.size), text.size};
    task->drafts[worker] = text;
}

/* What a tile's reply says about the events that share a name. */
struct tile_name {
    const char *name;
    enum kind kind;
    enum activity activity;
};

struct tile_writer {
    struct pool *pool;
    struct tile_query query;
    struct tile_grid grid;
    struct map name_numbers;
    VEC(struct tile_name) names;
    VEC(struct str) texts; /* of the tracks that have something in the tile */
};

/* A drifting host is drawn with the offset that it has in the middle of the tile. Even at the fastest drift that is
 * accepted, this moves no event by more than about half a bucket. */
static void *build_host_tile(void *context, struct pool *scratch, const struct selection *one)
{
    const struct tile_writer *writer = context;
    struct session_host *member = NEW(scratch, struct session_host);
    *member = *visited_member(one);
    int64_t middle_ps = writer->grid.edges[TILE_BUCKETS / 2];
    member->offset_ps = middle_ps - member_host_ps(member, middle_ps);
    track_list tracks = tracks_in_selection(scratch, one, true);
    VEC_EACH (each, tracks)
        each->member = member;
    return (void *)tile_build(scratch, one->session, tracks, writer->query);
}

/* Replaces the numbers of one host's names with those of the reply. */
static void number_names(struct tile_writer *writer, struct pool *scratch, const struct tile *tile)
{
    uint32_t *numbers = NEW_ARRAY(scratch, uint32_t, tile->labels.count);
    for (size_t i = 0; i < tile->labels.count; i++) {
        const struct label *label = tile->labels.items[i];
        uint64_t key = hash_bytes(label->name, strnlen(label->name, TILE_NAME_BYTES + 1), label->traits);
        numbers[i] = (uint32_t)map_number(writer->pool, &writer->name_numbers, key);
        if (numbers[i] < writer->names.count)
            continue;
        const char *name = text_copy(writer->pool, str_of(text_shorten(scratch, label->name, TILE_NAME_BYTES)));
        VEC_PUSH(writer->pool, writer->names, (struct tile_name){name, label->kind, label->activity});
    }
    for (const struct tile_track *track = tile->tracks; track < tile->tracks + tile->track_count; track++)
        for (size_t i = 0; i < track->labels.count; i++)
            track->names[i] = numbers[track->names[i]];
}

static void print_host_tile(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)one;
    struct tile_writer *writer = context;
    const struct tile *tile = part;
    number_names(writer, scratch, tile);
    struct str *texts = NEW_ARRAY(scratch, struct str, tile->track_count);
    parallel_for(tile->track_count, print_track,
                 &(struct tile_print_task){.pool = writer->pool, .tile_pool = scratch, .tile = tile, .texts = texts});
    for (size_t i = 0; i < tile->track_count; i++)
        if (texts[i].size)
            VEC_PUSH(writer->pool, writer->texts, texts[i]);
}

struct text_join {
    const struct str *texts;
    char **places; /* by text, in the reply */
};

static void copy_text(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct text_join *join = context;
    memcpy(join->places[index], join->texts[index].data, join->texts[index].size);
}

/* Writes the tracks into an open array that is still empty. */
static void write_tracks(struct buffer *out, const struct tile_writer *writer)
{
    size_t size = 0;
    VEC_EACH (text, writer->texts)
        size += text->size + 1;
    char *start = buffer_room(out, size + 2), *at = start;
    struct text_join join = {writer->texts.items, NEW_ARRAY(writer->pool, char *, writer->texts.count)};
    for (size_t i = 0; i < writer->texts.count; at += writer->texts.items[i++].size) {
        if (i > 0)
            *at++ = ',';
        join.places[i] = at;
    }
    parallel_for_runs(writer->texts.count, copy_text, &join);
    out->size += (size_t)(at - start);
    VEC_EACH (text, writer->texts)
        pool_release(writer->pool, (void *)text->data);
}

static void write_names(struct buffer *out, const struct tile_writer *writer)
{
    json_open(out, "names", '[');
    VEC_EACH (each, writer->names)
        json_add_text(out, NULL, each->name);
    json_close(out, ']');
    json_open(out, "kinds", '[');
    VEC_EACH (each, writer->names)
        json_add_text(out, NULL, kind_name(each->kind));
    json_close(out, ']');
    json_open(out, "activities", '[');
    VEC_EACH (each, writer->names)
        json_add_text(out, NULL, activity_name(each->activity));
    json_close(out, ']');
}

/* `ids` is NULL for all tracks. */
static void print_events(const struct request *request, const char *ids, struct tile_writer *writer)
{
    struct selection selection = request_all_hosts(request);
    if (ids)
        selection_narrow_to_ids(request, &selection, track_ids_parameter.name, ids);
    hosts_visit(request->pool, &selection,
                &(struct host_visitor){.map = build_host_tile, .add = print_host_tile, .context = writer});
}

void handle_tile(struct request *request)
{
    struct buffer *out = &request->body;
    int64_t level = parameter_integer(request, &level_parameter);
    int64_t index = parameter_integer_within(request, &index_parameter, 0, 0, ((int64_t)1 << level) - 1);
    struct tile_writer writer = {.pool = request->pool,
                                 .query = {(unsigned)level, (uint64_t)index,
                                           parameter_integer(request, &band_parameter),
                                           request_name_pattern(request, &name_parameter)}};
    tile_grid_init(&writer.grid, request->session->duration_ps, writer.query.level, writer.query.index);
    const char *ids = parameter_text(request, &track_ids_parameter);
    bool has_rows = ids || request_folds_hosts(request);
    struct host_row_choice rows = has_rows ? choose_host_rows(request, ids) : (struct host_row_choice){0};
    if (!has_rows || rows.other_ids)
        print_events(request, rows.other_ids, &writer);

    json_open(out, NULL, '{');
    json_add_integer(out, "level", level);
    json_add_integer(out, "index", index);
    json_add_ns(out, "start_ns", writer.grid.edges[0]);
    json_add_ns(out, "end_ns", writer.grid.edges[TILE_BUCKETS]);
    write_names(out, &writer);
    json_open(out, "tracks", '[');
    write_tracks(out, &writer);
    if (has_rows)
        write_host_row_tiles(out, &rows, &writer.grid);
    json_close(out, ']');
    json_close(out, '}');
}
