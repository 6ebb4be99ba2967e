#include "processing/model/stored/track_codec.h"

#include "processing/model/allocations.h"
#include "processing/model/packed/packed_blocks.h"
#include "processing/model/tiles/lanes.h"

static void code_narrow(struct archive *archive, struct narrow *column, size_t count)
{
    struct codec *codec = &archive->codec;
    if (!codec_pass_below(codec, column->cells != NULL, 2))
        return;
    if (!codec->out)
        *column = narrow_new(codec->pool, 0);
    CODE_ARRAY(archive, column->cells, count);
    size_t overflow_size = code_count(codec, codec->out ? overflow_count(column->overflow) : 0);
    for (uint32_t i = 0; i < overflow_size; i++) {
        uint64_t value = codec_pass(codec, codec->out ? (uint64_t)*overflow_at(column->overflow, i) : 0);
        if (!codec->out)
            overflow_add(column->overflow, (int64_t)value);
    }
}

/* The optional columns are in row order, and there may be more rows than events. */
static void code_columns(struct archive *archive, struct track *track)
{
    struct track_columns *columns = &track->columns;
    size_t row_count = columns->rows ? columns->row_count : track->count;
    CODE_BELOW(&archive->codec, row_count, MAX_TRACK_EVENTS + 1);
    CODE_ARRAY(archive, columns->starts, track->count);
    code_narrow(archive, &columns->durations, track->count);
    CODE_ARRAY(archive, columns->labels, track->count);
    CODE_ARRAY(archive, columns->values, track->count);
    CODE_ARRAY(archive, columns->rows, track->count);
    code_narrow(archive, &columns->tags, row_count);
    code_narrow(archive, &columns->file_offsets, row_count);
    code_narrow(archive, &columns->drifts, row_count);
    CODE_ARRAY(archive, columns->origins, row_count);
    CODE_ARRAY(archive, columns->memory_ids, row_count);
    CODE_BELOW(&archive->codec, columns->memory_count, MAX_TRACK_EVENTS + 1);
    CODE_ARRAY(archive, columns->memory_values, columns->memory_count);
    CODE_ARRAY(archive, columns->memory, columns->memory_ids ? columns->memory_count : row_count);
    if (archive_is_reading(archive))
        columns->row_count = row_count;
}

static void code_reach(struct archive *archive, struct track_reach *reach)
{
    CODE_BELOW(&archive->codec, reach->level_count, REACH_LEVELS + 1);
    for (unsigned level = 0; level < reach->level_count; level++) {
        CODE_BELOW(&archive->codec, reach->sizes[level], MAX_TRACK_EVENTS);
        CODE_ARRAY(archive, reach->levels[level], reach->sizes[level]);
    }
}

static void code_lanes(struct archive *archive, struct track *track)
{
    struct codec *codec = &archive->codec;
    struct lanes *lanes = codec->out ? (struct lanes *)track_lanes(track) : NEW(codec->pool, struct lanes);
    CODE_BELOW(codec, lanes->count, MAX_TRACK_EVENTS + 1);
    CODE_VALUE(archive, lanes->busy_ps);
    CODE_BELOW(codec, lanes->level_count, RUN_LEVELS + 1);
    for (unsigned level = 0; level < lanes->level_count; level++)
        CODE_VEC(archive, lanes->levels[level], 0);
    CODE_VEC(archive, lanes->label_bits, 0);
    CODE_VEC(archive, lanes->packed, sizeof(uint64_t));
    if (!codec->out)
        track_set_lanes(track, lanes);
}

void track_code(struct archive *archive, struct track *track)
{
    struct codec *codec = &archive->codec;
    code_text(codec, &track->name);
    CODE_BELOW(codec, track->role, ROLE_COUNT);
    CODE_BOOL(codec, track->derived);
    CODE_VALUE(archive, track->sort_index);
    CODE_VALUE(archive, track->number);
    CODE_BELOW(codec, track->count, MAX_TRACK_EVENTS + 1);
    CODE_VALUE(archive, track->stats);
    code_columns(archive, track);
    CODE_ARRAY(archive, track->blocks.first_starts, blocks_for(track->count));
    CODE_ARRAY(archive, track->blocks.traits, blocks_for(track->count));
    CODE_BOOL(codec, track->blocks.has_tags);
    CODE_BOOL(codec, track->blocks.has_drifts);
    CODE_VEC(archive, track->blocks.packed, sizeof(uint64_t));
    CODE_ARRAY(archive, track->blocks.packed_at, blocks_for(track->count));
    if (!codec->out && track->blocks.packed_at)
        track_restore_reader(track, NULL, packed_decode_block);
    code_reach(archive, &track->reach);
    if (track->role != ROLE_COUNTER)
        code_lanes(archive, track);
}

void track_restore_reader(struct track *track, const void *reader_data, block_decoder *decode)
{
    track->reader_data = reader_data;
    if (track->blocks.first_starts)
        track->blocks.source = (struct block_source){decode, block_cache_new_key()};
}
