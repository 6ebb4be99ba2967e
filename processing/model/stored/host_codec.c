#include "processing/model/stored/host_codec.h"

#include "processing/model/stored/label_codec.h"
#include "processing/model/stored/track_codec.h"

struct host_coder {
    struct archive *archive;
    struct codec *codec;
    struct host *host;
    VEC(struct label_table *) tables; /* those that have been coded; the host's is the first */
    struct map table_numbers;         /* by address, when writing */
};

static void code_properties(struct codec *codec, property_list *properties)
{
    CODE_EACH (codec, property, *properties) {
        code_text(codec, &property->key);
        code_text(codec, &property->value);
    }
}

static void code_process(struct archive *archive, struct process **place)
{
    struct codec *codec = &archive->codec;
    if (!*place)
        *place = NEW(codec->pool, struct process);
    struct process *process = *place;
    code_text(codec, &process->name);
    code_text(codec, &process->model);
    CODE_VALUE(archive, process->kind);
    CODE_BOOL(codec, process->is_device);
    CODE_BOOL(codec, process->is_auxiliary);
    CODE_BOOL(codec, process->is_whole);
    CODE_VALUE(archive, process->sort_index);
    CODE_VALUE(archive, process->number);
    code_properties(codec, &process->properties);
}

/* Codes no process, one of the host's, or one that a computed track has to itself. */
static void code_process_reference(struct host_coder *coder, struct process **place)
{
    size_t count = coder->host->processes.count, none = count + 1;
    size_t number = codec_pass_below(coder->codec, *place ? MIN((*place)->number, count) : none, none + 1);
    if (number == count)
        code_process(coder->archive, place);
    else if (!coder->codec->out && number < count)
        *place = coder->host->processes.items[number];
}

/* A table is coded where it is first met. */
static void code_table_reference(struct host_coder *coder, struct label_table **place)
{
    struct pool *scratch = coder->archive->scratch;
    size_t number = coder->codec->out ? map_number(scratch, &coder->table_numbers, (uintptr_t)*place) : 0;
    number = codec_pass_below(coder->codec, number, coder->tables.count + 1);
    if (number == coder->tables.count) {
        struct label_table *table = *place ? *place : label_table_new(coder->codec->pool);
        label_table_code(coder->archive, table);
        VEC_PUSH(scratch, coder->tables, table);
    }
    if (!coder->codec->out)
        *place = coder->tables.items[number];
}

static void code_track(struct host_coder *coder, struct track **place)
{
    if (!coder->codec->out) {
        *place = NEW(coder->codec->pool, struct track);
        (*place)->pool = coder->codec->pool;
        (*place)->columns.origin_tracks = coder->host->tracks.items;
    }
    code_process_reference(coder, &(*place)->process);
    code_table_reference(coder, &(*place)->label_table);
    track_code(coder->archive, *place);
}

static void code_flow_points(struct host_coder *coder)
{
    struct host *host = coder->host;
    struct codec *codec = coder->codec;
    CODE_EACH (codec, point, host->flow_points) {
        code_key(codec, &point->id);
        code_key(codec, (uint64_t *)&point->time_ps);
        size_t track = codec_pass_below(codec, codec->out ? point->track->number : 0, host->tracks.count);
        if (!codec->out)
            point->track = host->tracks.items[track];
        CODE_BOOL(codec, point->is_source);
        CODE_BOOL(codec, point->is_sink);
        CODE_BOOL(codec, point->binds_to_next);
    }
}

static void code_extent(struct host_coder *coder)
{
    struct archive *archive = coder->archive;
    struct host *host = coder->host;
    CODE_VALUE(archive, host->origin_ps);
    CODE_VALUE(archive, host->first_ps);
    CODE_VALUE(archive, host->last_ps);
    CODE_VALUE(archive, host->dense_first_ps);
    CODE_VALUE(archive, host->dense_last_ps);
    CODE_EACH (coder->codec, range, host->blind_ranges) {
        code_process_reference(coder, (struct process **)&range->process);
        CODE_VALUE(archive, range->start_ps);
        CODE_VALUE(archive, range->end_ps);
    }
}

void host_code(struct archive *archive, struct host *host, struct track *const *computed, size_t computed_count)
{
    struct codec *codec = &archive->codec;
    struct host_coder coder = {.archive = archive, .codec = codec, .host = host};
    code_properties(codec, &host->properties);
    CODE_VALUE(archive, host->diagnostics);
    CODE_BOOL(codec, host->describes_machine);
    CODE_BOOL(codec, host->lists_accelerators);
    CODE_BOOL(codec, host->is_slice);
    CODE_BOOL(codec, host->lost_device_events);
    CODE_EACH (codec, process, host->processes)
        code_process(archive, process);
    code_extent(&coder);
    code_table_reference(&coder, &host->labels);
    CODE_EACH (codec, track, host->tracks)
        code_track(&coder, track);
    code_flow_points(&coder);
    __typeof__(host->stored_tracks) stored = {(struct track **)computed, computed_count, computed_count};
    CODE_EACH (codec, track, stored)
        code_track(&coder, track);
    if (!codec->out) {
        host->stored_tracks = stored;
        host->is_from_index = true;
    }
}
