/* Moves records into the columns of their tracks, a chunk to a task. */
#include "processing/base/sort.h"
#include "processing/read/chrome_json/assemble.h"

enum { ORIGIN_SAMPLES = 1024 };

/* One chunk's share of the host's lists. */
struct share {
    struct chunk *chunk;
    struct flow_point *next_point;
    struct mark *next_mark;
    size_t device_durations_taken, memory_taken, drifted;
    struct sample_origin last_span; /* its track is NULL if it could not be placed */
    int64_t last_ps;
    VEC(struct far_event) far;
};

struct placement {
    struct assembly *assembly;
    struct share *shares;
    struct map relabelled[MAX_WORKERS];
};

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const wide_t *)a, *(const wide_t *)b);
}

/* The median of evenly spaced records, so that a few wild times cannot push the rest out of range. */
static wide_t find_origin(struct assembly *assembly)
{
    size_t total = 0, at = 0;
    VEC_EACH (chunk, assembly->chunks)
        total += (*chunk)->record_count;
    VEC(wide_t) times = {0};
    VEC_EACH (chunk, assembly->chunks) {
        for (; at < (*chunk)->record_count; at += total / ORIGIN_SAMPLES + 1)
            VEC_PUSH(assembly->scratch, times, (*chunk)->records[at].time_ps);
        at -= (*chunk)->record_count;
    }
    VEC_SORT(times, compare_times);
    return times.count ? times.items[times.count / 2] : 0;
}

/* Labels were made before the role of their track was known. */
static const struct label *label_on(const struct assembly *assembly, struct map *cache, const struct record *record,
                                    enum role role)
{
    if (role == ROLE_THREAD)
        return record->label;
    bool has_correlation = record->flags & RECORD_HAS_CORRELATION;
    uint64_t key = ((uint64_t)record->label->id * ROLE_COUNT + role) * 2 + has_correlation;
    struct map_slot *slot = map_claim(assembly->scratch, cache, key);
    if (!slot->pointer) {
        struct label_draft draft = label_to_draft(record->label);
        slot->pointer = (void *)classify_label(assembly->host->labels, &draft, role, has_correlation);
    }
    return slot->pointer;
}

/* A record, with what its chunk says of it. */
struct located {
    const struct record *record;
    struct source *source;
    uint64_t place;
    int64_t time_ps; /* unless it is far */
    bool is_far;
};

static void place_mark(struct share *share, const struct located *item, const struct label *label, size_t row)
{
    const struct record *record = item->record;
    struct track *track = item->source->track;
    bool is_async = item->source->type == SOURCE_ASYNC;
    *share->next_mark++ = (struct mark){.id = record->id ? record->id : (uintptr_t)track,
                                        .time_ps = item->time_ps,
                                        .place = item->place,
                                        .label = label,
                                        .track = item->is_far ? NULL : track,
                                        .row = (uint32_t)row,
                                        .is_begin = record->type == RECORD_BEGIN,
                                        .has_args = record->flags & RECORD_HAS_ARGS,
                                        .pairs_by_name = is_async};
}

static void place_span(struct assembly *assembly, struct share *share, const struct located *item, struct map *labels)
{
    const struct record *record = item->record;
    struct track *track = item->source->track;
    const struct label *label = label_on(assembly, labels, record, track->role);
    size_t row = item->source->filler->next_row++;
    int64_t duration_ps = record->type == RECORD_SPAN ? record->duration_ps : 0;
    if (record->flags & RECORD_HAS_DEVICE_DURATION) {
        uint64_t device_ps = share->chunk->device_durations.items[share->device_durations_taken++];
        share->drifted +=
            track_has_column(track, TRACK_DRIFTS) && track_set_device_duration(track, row, duration_ps, device_ps);
    }
    if (record->type == RECORD_BEGIN)
        place_mark(share, item, label, row);
    if (UNLIKELY(item->is_far || duration_ps >= TIME_LIMIT_PS)) {
        track_discard_row(track, row);
        share->last_span.track = NULL;
        VEC_PUSH(assembly->scratch, share->far,
                 (struct far_event){item->place, label->id, MIN(duration_ps, TIME_LIMIT_PS), NULL, track->process});
        return;
    }
    track_set_span(track, row, label->id, item->time_ps, duration_ps);
    track_set_file_offset(track, row, item->place);
    share->last_span = (struct sample_origin){track, (uint32_t)row};
    if (record->tag)
        track_set_tag(track, row, record->tag);
    share->last_ps = MAX(share->last_ps, item->time_ps + duration_ps);
}

static void place_sample(struct host *host, struct share *share, const struct located *item)
{
    struct track *track = item->source->track;
    size_t row = item->source->filler->next_row++;
    track_set_sample(track, row, item->time_ps, item->record->value);
    if (track_is_allocator(track)) {
        track_set_memory_event(track, row, &share->chunk->memory.items[share->memory_taken++]);
        track_set_origin(track, row, share->last_span);
    }
    if (track_is_allocator(track) ? !share->last_span.track : item->is_far)
        track_discard_row(track, row);
    if (item->is_far && !track->derived)
        diagnose(&host->diagnostics, DIAG_UNTIMED_EVENTS, 1, item->place);
}

static void place_flow(struct share *share, const struct located *item)
{
    const struct record *record = item->record;
    *share->next_point++ = (struct flow_point){.id = record->id,
                                               .time_ps = item->time_ps,
                                               .track = item->is_far ? NULL : item->source->track,
                                               .is_source = record->flags & RECORD_IS_SOURCE,
                                               .is_sink = record->flags & RECORD_IS_SINK,
                                               .binds_to_next = record->flags & RECORD_BINDS_TO_NEXT};
}

static void place_chunk(void *context, size_t index, unsigned worker)
{
    struct placement *placement = context;
    struct assembly *assembly = placement->assembly;
    struct share share = placement->shares[index]; /* a copy, so that tasks write no common cache line */
    struct chunk *chunk = share.chunk;
    for (const struct record *record = chunk->records; record < chunk->records + chunk->record_count; record++) {
        wide_t time_ps = record->time_ps - assembly->origin_ps;
        struct located item = {record, &chunk->sources.items[record->source], chunk->first_offset + record->place,
                               (int64_t)time_ps, time_ps <= -TIME_LIMIT_PS || time_ps >= TIME_LIMIT_PS};
        if (record->type == RECORD_FLOW)
            place_flow(&share, &item);
        else if (record->type == RECORD_SAMPLE)
            place_sample(assembly->host, &share, &item);
        else if (record->type == RECORD_END)
            place_mark(&share, &item, record->label, 0);
        else
            place_span(assembly, &share, &item, &placement->relabelled[worker]);
    }
    placement->shares[index] = share;
    pool_free(chunk->pool);
}

static struct share *divide_lists(struct assembly *assembly)
{
    struct host *host = assembly->host;
    VEC_EACH (chunk, assembly->chunks) {
        host->flow_points.count += (*chunk)->flow_count;
        assembly->mark_count += (*chunk)->mark_count;
    }
    host->flow_points.capacity = host->flow_points.count;
    struct flow_point *points = host->flow_points.items =
        NEW_ARRAY(host->pool, struct flow_point, host->flow_points.count);
    struct mark *marks = assembly->marks = NEW_ARRAY(assembly->scratch, struct mark, assembly->mark_count);
    struct share *shares = NEW_ARRAY(assembly->scratch, struct share, assembly->chunks.count);
    for (size_t i = 0; i < assembly->chunks.count; i++) {
        struct chunk *chunk = assembly->chunks.items[i];
        shares[i] = (struct share){.chunk = chunk, .next_point = points, .next_mark = marks, .last_ps = INT64_MIN};
        points += chunk->flow_count;
        marks += chunk->mark_count;
    }
    return shares;
}

void place_records(struct assembly *assembly)
{
    struct placement placement = {.assembly = assembly, .shares = divide_lists(assembly)};
    assembly->origin_ps = find_origin(assembly);
    assembly->host->origin_ps += assembly->origin_ps;
    parallel_for_runs(assembly->chunks.count, place_chunk, &placement);
    assembly->last_ps = INT64_MIN;
    for (size_t i = 0; i < assembly->chunks.count; i++) {
        assembly->last_ps = MAX(assembly->last_ps, placement.shares[i].last_ps);
        diagnose(&assembly->host->diagnostics, DIAG_CLOCK_DRIFT, placement.shares[i].drifted, NO_OFFSET);
        VEC_EACH (far, placement.shares[i].far)
            VEC_PUSH(assembly->scratch, assembly->far, *far);
    }
    assembly->chunks.count = 0;
}
