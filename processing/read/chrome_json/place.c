#include "processing/read/chrome_json/place.h"

#include "processing/base/sort.h"
#include "processing/model/track_builder.h"

enum { ORIGIN_SAMPLES = 1024 };

/* The progress of placing one chunk, with that chunk's part of the host's lists. */
struct chunk_placement {
    struct trace_chunk *chunk;
    struct flow_point *next_point;
    struct span_edge *next_edge;
    size_t wide_tags_taken, device_durations_taken, memory_taken, drifted;
    struct sample_origin last_span; /* the origin of a memory sample; no track if the span was not placed */
    int64_t last_ps;
    VEC(struct far_event) far;
};

struct record_placement {
    struct trace_assembly *assembly;
    struct chunk_placement *parts;
    struct map relabelled[MAX_WORKERS];
};

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const wide_t *)a, *(const wide_t *)b);
}

/* Chooses as time 0 the median of evenly spaced records, so that a few wild times cannot push the rest out of range. */
static wide_t find_origin(struct trace_assembly *assembly)
{
    size_t total = 0, at = 0;
    VEC_EACH (chunk, assembly->chunks)
        total += (*chunk)->record_count;
    VEC(wide_t) times = {0};
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (run, (*chunk)->records) {
            size_t count = (size_t)(run->end - run->first);
            for (; at < count; at += total / ORIGIN_SAMPLES + 1)
                VEC_PUSH(assembly->scratch, times, record_time_ps(*chunk, &run->first[at]));
            at -= count;
        }
    VEC_SORT(times, compare_times);
    return times.count ? times.items[times.count / 2] : 0;
}

/* A record's label was classified before the role of its track was known, so this classifies the label again. */
static const struct label *label_on(const struct trace_assembly *assembly, struct map *cache,
                                    const struct trace_chunk *chunk, const struct trace_record *record, enum role role)
{
    const struct label *label = chunk->labels.items[record->label];
    if (role == ROLE_THREAD)
        return label;
    bool has_correlation = record->flags & RECORD_HAS_CORRELATION;
    uint64_t key = ((uint64_t)label->id * ROLE_COUNT + role) * 2 + has_correlation;
    struct map_slot *slot = map_claim(assembly->scratch, cache, key);
    if (!slot->pointer) {
        struct label_draft draft = label_to_draft(label);
        slot->pointer = (void *)label_classify(assembly->host->labels, &draft, role, has_correlation);
    }
    return slot->pointer;
}

/* A record with its source, its offset in the text and its time from the origin. */
struct located_record {
    const struct trace_record *record;
    struct record_source *source;
    uint64_t offset;
    int64_t time_ps; /* meaningless if `is_far` */
    bool is_far;
};

static void place_edge(struct chunk_placement *part, const struct located_record *item, const struct label *label,
                       size_t row)
{
    const struct trace_record *record = item->record;
    struct track *track = item->source->track;
    bool is_async = item->source->type == SOURCE_ASYNC;
    *part->next_edge++ = (struct span_edge){.id = record->id ? record->id : (uintptr_t)track,
                                            .time_ps = item->time_ps,
                                            .offset = item->offset,
                                            .label = label,
                                            .track = item->is_far ? NULL : track,
                                            .row = (uint32_t)row,
                                            .is_begin = record->type == RECORD_BEGIN,
                                            .has_args = record->flags & RECORD_HAS_ARGS,
                                            .pairs_by_name = is_async};
}

static void place_span(struct trace_assembly *assembly, struct chunk_placement *part, const struct located_record *item,
                       struct map *labels)
{
    const struct trace_record *record = item->record;
    struct track *track = item->source->track;
    const struct label *label = label_on(assembly, labels, part->chunk, record, track->role);
    size_t row = item->source->filler->next_row++;
    int64_t duration_ps = record->type == RECORD_SPAN ? record->duration_ps : 0;
    uint64_t tag =
        UNLIKELY(record->tag == WIDE_TAG) ? part->chunk->wide_tags.items[part->wide_tags_taken++] : record->tag;
    if (record->flags & RECORD_HAS_DEVICE_DURATION) {
        uint64_t device_ps = part->chunk->device_durations.items[part->device_durations_taken++];
        part->drifted +=
            track_has_column(track, TRACK_DRIFTS) && track_set_device_duration(track, row, duration_ps, device_ps);
    }
    if (record->type == RECORD_BEGIN)
        place_edge(part, item, label, row);
    if (UNLIKELY(item->is_far || duration_ps >= TIME_LIMIT_PS)) {
        track_discard_row(track, row);
        part->last_span = (struct sample_origin){0};
        VEC_PUSH(assembly->scratch, part->far,
                 (struct far_event){item->offset, label->id, MIN(duration_ps, TIME_LIMIT_PS), NULL, track->process});
        return;
    }
    track_set_span(track, row, label->id, item->time_ps, duration_ps);
    track_set_file_offset(track, row, item->offset);
    part->last_span = sample_origin_at(track, row);
    if (tag)
        track_set_tag(track, row, tag + item->source->id_offset);
    part->last_ps = MAX(part->last_ps, item->time_ps + duration_ps);
}

static void place_sample(struct host *host, struct chunk_placement *part, const struct located_record *item)
{
    struct track *track = item->source->track;
    size_t row = item->source->filler->next_row++;
    track_set_sample(track, row, item->time_ps, item->record->value);
    if (track_is_allocator(track)) {
        track_set_memory_event(track, row, &part->chunk->memory.items[part->memory_taken++]);
        track_set_origin(track, row, part->last_span);
    }
    if (track_is_allocator(track) ? !part->last_span.track : item->is_far)
        track_discard_row(track, row);
    if (item->is_far && !track->derived)
        diagnose(&host->diagnostics, DIAG_UNTIMED_EVENTS, 1, item->offset);
}

static void place_flow(struct chunk_placement *part, const struct located_record *item)
{
    const struct trace_record *record = item->record;
    *part->next_point++ = (struct flow_point){.id = record->id + item->source->id_offset,
                                              .time_ps = item->time_ps,
                                              .track = item->is_far ? NULL : item->source->track,
                                              .is_source = record->flags & RECORD_IS_SOURCE,
                                              .is_sink = record->flags & RECORD_IS_SINK,
                                              .binds_to_next = record->flags & RECORD_BINDS_TO_NEXT};
}

static void place_chunk(void *context, size_t index, unsigned worker)
{
    struct record_placement *placement = context;
    struct trace_assembly *assembly = placement->assembly;
    struct chunk_placement part = placement->parts[index]; /* a copy, so that no two tasks write one cache line */
    struct trace_chunk *chunk = part.chunk;
    VEC_EACH (run, chunk->records)
        for (const struct trace_record *record = run->first; record < run->end; record++) {
            wide_t time_ps = record_time_ps(chunk, record) - assembly->origin_ps;
            struct located_record item = {record, &chunk->sources.items[record->source],
                                          chunk->first_offset + record->offset, (int64_t)time_ps,
                                          time_ps <= -TIME_LIMIT_PS || time_ps >= TIME_LIMIT_PS};
            if (record->type == RECORD_FLOW)
                place_flow(&part, &item);
            else if (record->type == RECORD_SAMPLE)
                place_sample(assembly->host, &part, &item);
            else if (record->type == RECORD_END)
                place_edge(&part, &item, chunk->labels.items[record->label], 0);
            else
                place_span(assembly, &part, &item, &placement->relabelled[worker]);
        }
    placement->parts[index] = part;
    pool_free(chunk->pool);
}

static struct chunk_placement *divide_lists(struct trace_assembly *assembly)
{
    struct host *host = assembly->host;
    VEC_EACH (chunk, assembly->chunks) {
        host->flow_points.count += (*chunk)->flow_count;
        assembly->edge_count += (*chunk)->edge_count;
    }
    host->flow_points.capacity = host->flow_points.count;
    struct flow_point *points = host->flow_points.items =
        NEW_ARRAY(host->pool, struct flow_point, host->flow_points.count);
    struct span_edge *edges = assembly->edges = NEW_ARRAY(assembly->scratch, struct span_edge, assembly->edge_count);
    struct chunk_placement *parts = NEW_ARRAY(assembly->scratch, struct chunk_placement, assembly->chunks.count);
    for (size_t i = 0; i < assembly->chunks.count; i++) {
        struct trace_chunk *chunk = assembly->chunks.items[i];
        parts[i] =
            (struct chunk_placement){.chunk = chunk, .next_point = points, .next_edge = edges, .last_ps = INT64_MIN};
        points += chunk->flow_count;
        edges += chunk->edge_count;
    }
    return parts;
}

void place_records(struct trace_assembly *assembly)
{
    struct record_placement placement = {.assembly = assembly, .parts = divide_lists(assembly)};
    assembly->origin_ps = find_origin(assembly);
    assembly->host->origin_ps += assembly->origin_ps;
    parallel_for_runs(assembly->chunks.count, place_chunk, &placement);
    assembly->last_ps = INT64_MIN;
    for (size_t i = 0; i < assembly->chunks.count; i++) {
        assembly->last_ps = MAX(assembly->last_ps, placement.parts[i].last_ps);
        diagnose(&assembly->host->diagnostics, DIAG_CLOCK_DRIFT, placement.parts[i].drifted, NO_OFFSET);
        VEC_EACH (far, placement.parts[i].far)
            VEC_PUSH(assembly->scratch, assembly->far, *far);
    }
    assembly->chunks.count = 0;
}
