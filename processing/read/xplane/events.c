#include "processing/read/xplane/events.h"

#include "processing/base/interval.h"
#include "processing/model/finish/finish.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/fast_path.h"
#include "processing/read/xplane/labels.h"
#include "processing/read/xplane/samples.h"
#include "processing/semantics/classify/counter_samples.h"

enum { RECENT_LABELS = 1024 };

struct xevent {
    uint64_t metadata_id;
    int64_t offset_ps, duration_ps;
    bool is_aggregate;
};

struct xline_chunk {
    struct xline *line;
    struct block_index *index; /* of the whole line */
    uint32_t *simple_traits;   /* see struct fast_path */
    size_t first_block, end_block, drifted;
    wide_t line_ps; /* added to an event's offset, gives the host's time */
    uint64_t label_keys;
    bool holds_counters, has_tags;
    struct interval first, last; /* the first and the last event, by which the chunks are checked for order */
    struct track_stats stats;
    struct counter_set counters;
    VEC(struct far_event) far;
};

struct xplane_worker {
    struct map labels;
    struct recent_label {
        uint64_t metadata_id;
        const struct type_labels *table;
        const struct label *label;
    } recent[RECENT_LABELS]; /* a cache for the labels of events without facts of their own */
    struct fast_path fast_path;
};

struct xplane_indexer {
    struct xspace *space;
    struct pool *scratch;
    wide_t origin_ps; /* on the lines' clock */
    VEC(struct xline_chunk) chunks;
    struct map simple_traits; /* by the address of a struct type_labels */
    struct xplane_worker *workers[MAX_WORKERS];
    atomic_size_t chunks_done;
};

/* Writers put the fields in order, so that order is tried first. The last loop takes any other order. */
HOT_INLINE bool read_event(const struct xplane *plane, struct wire in, struct xevent *event, struct known_stats *stats)
{
    const uint8_t *at = in.at;
    uint64_t id = 0, offset = 0, duration = 0;
    if (at < in.end && *at == EVENT_METADATA_ID)
        at = wire_varint(at + 1, &id);
    if (at && at < in.end && *at == EVENT_OFFSET_PS)
        at = wire_varint(at + 1, &offset);
    if (at && at < in.end && *at == EVENT_DURATION_PS)
        at = wire_varint(at + 1, &duration);
    if (UNLIKELY(!at || at > in.end))
        return false;
    *event = (struct xevent){id, (int64_t)offset, (int64_t)duration, false};
    stats->present = 0;
    while (in.end - at > 1 && at[0] == EVENT_STAT && at[1] < 0x80 && at[1] <= in.end - at - 2) {
        struct wire body = {at + 2, at + 2 + at[1]};
        note_stat(plane, body, stats);
        at = body.end;
    }
    in.at = at;
    struct wire_field field;
    enum wire_result result;
    while (UNLIKELY((result = wire_next(&in, &field)) == WIRE_OK)) {
        if (field.tag == EVENT_STAT)
            note_stat(plane, field.body, stats);
        else if (field.tag == EVENT_METADATA_ID)
            event->metadata_id = field.value;
        else if (field.tag == EVENT_DURATION_PS)
            event->duration_ps = (int64_t)field.value;
        else if (field.tag == EVENT_OFFSET_PS || field.tag == EVENT_OCCURRENCES) {
            event->is_aggregate = field.tag == EVENT_OCCURRENCES;
            event->offset_ps = (int64_t)field.value;
        }
    }
    return result == WIRE_END;
}

HOT_INLINE const struct label *label_of_type(struct xplane_indexer *indexer, struct xplane_worker *worker,
                                             const struct xline *line, uint64_t metadata_id)
{
    const struct type_labels *table = line->type_labels;
    struct recent_label *recent = &worker->recent[metadata_id % RECENT_LABELS];
    if (UNLIKELY(recent->table != table || recent->metadata_id != metadata_id)) {
        const struct label *label = xline_find_label(indexer->scratch, &worker->labels, line, metadata_id, NULL);
        *recent = (struct recent_label){metadata_id, table, label};
        if (metadata_id < table->id_limit)
            __atomic_store_n(&table->by_id[metadata_id], label->id, __ATOMIC_RELAXED);
    }
    return recent->label;
}

HOT_INLINE void keep_stats(struct xline_chunk *chunk, struct fast_path *path, size_t row, struct interval span,
                           const struct label *label, const struct known_stats *stats)
{
    enum key tag_key = stats->present & KEY_BIT(KEY_CORRELATION) || label->kind != KIND_OP ? KEY_CORRELATION : KEY_RUN;
    if (stats->present & KEY_BIT(tag_key)) {
        patch_add(&path->patches, row, PATCH_TAG, stat_integer_fast(stats->bodies[tag_key]) + 1);
        chunk->has_tags = true;
    }
    if (stats->present & KEY_BIT(KEY_DEVICE_DURATION) && chunk->line->track->role == ROLE_OPS) {
        int64_t drift_ps = drift_between(interval_length(span), stat_integer_fast(stats->bodies[KEY_DEVICE_DURATION]));
        if (drift_ps)
            patch_add(&path->patches, row, PATCH_DRIFT, (uint64_t)drift_ps);
        path->drifted += drift_ps != 0;
    }
    if (stats->present & LINK_KEYS)
        path->linked |= (uint64_t)1 << row % BLOCK_EVENTS;
    if (label->kind == KIND_ALLOCATION)
        samples_add_memory(&chunk->counters, chunk->line, row, span.start_ps, label, stats);
}

/* Raises the diagnostics for an unusual event and repairs it. Returns whether the event still belongs on its track. */
static bool handle_unusual_event(struct xplane_indexer *indexer, struct xline_chunk *chunk, const uint8_t *event_start,
                                 struct xevent *event, const struct label *label, bool is_far)
{
    struct diagnostics *diagnostics = &indexer->space->host->diagnostics;
    uint64_t offset = xspace_offset(indexer->space, event_start);
    if (event->is_aggregate) {
        diagnose(diagnostics, DIAG_AGGREGATED_EVENTS, 1, offset);
        return false;
    }
    if (label->flags)
        diagnose(diagnostics, label->flags & LABEL_UNNAMED ? DIAG_UNNAMED_EVENTS : DIAG_REPAIRED, 1, offset);
    if (event->duration_ps < 0) {
        diagnose(diagnostics, DIAG_NEGATIVE_DURATION, 1, offset);
        event->duration_ps = 0;
    }
    if (!is_far && event->duration_ps < TIME_LIMIT_PS)
        return true;
    VEC_PUSH(indexer->scratch, chunk->far,
             (struct far_event){offset, label->id, MIN(event->duration_ps, TIME_LIMIT_PS), chunk->line,
                                chunk->line->plane->process});
    return false;
}

HOT_INLINE bool follows_in_order(struct interval earlier, struct interval later)
{
    return later.start_ps > earlier.start_ps || (later.start_ps == earlier.start_ps && later.end_ps <= earlier.end_ps);
}

/* Indexes an event of the block that the fast path has read, however the event is encoded. Returns whether it is on the
 * track. */
HOT_INLINE bool index_event(struct xplane_indexer *indexer, struct xplane_worker *worker, struct xline_chunk *chunk,
                            size_t row)
{
    const struct xline *line = chunk->line;
    struct fast_path *path = &worker->fast_path;
    const struct leading_fields *leading = &path->fields;
    size_t at = row % BLOCK_EVENTS;
    const uint8_t *event_start;
    struct wire in = {leading->bounds[at], line->body.end}, body = next_event(&in, &event_start);
    struct xevent event;
    struct known_stats stats;
    if (UNLIKELY(in.at == event_start || !read_event(line->plane, body, &event, &stats))) {
        diagnose_loss(&indexer->space->host->diagnostics, DIAG_DAMAGED, xspace_offset(indexer->space, event_start),
                      (uint64_t)(in.at - event_start));
        return false;
    }
    /* An allocation has a shape too, which is its own and not that of an op's inputs. */
    uint64_t ignored = stats.present & KEY_BIT(KEY_BYTES_IN_USE) ? KEY_BIT(FACT_TENSOR_SHAPES) : 0;
    bool has_own_label = stats.present & chunk->label_keys & ~ignored;
    const struct label *label =
        has_own_label ? xline_find_label(indexer->scratch, &worker->labels, line, event.metadata_id, &stats)
                      : label_of_type(indexer, worker, line, event.metadata_id);
    wide_t wide_start_ps = chunk->line_ps + event.offset_ps;
    bool is_far = wide_start_ps <= -TIME_LIMIT_PS || wide_start_ps >= TIME_LIMIT_PS;
    if (UNLIKELY(is_far || event.is_aggregate || label->flags || (uint64_t)event.duration_ps >= TIME_LIMIT_PS) &&
        !handle_unusual_event(indexer, chunk, event_start, &event, label, is_far))
        return false;

    struct interval span = {(int64_t)wide_start_ps, (int64_t)wide_start_ps + event.duration_ps};
    bool has_type_label =
        !has_own_label && event.metadata_id == leading->ids[at] && event.metadata_id < line->type_labels->id_limit;
    if (has_type_label)
        fast_path_allow_type(path, event.metadata_id, label);
    else
        patch_add(&path->patches, row, PATCH_LABEL, label->id);
    if (UNLIKELY(span.start_ps != path->starts[at] || span.end_ps != path->ends[at])) {
        patch_add(&path->patches, row, PATCH_START, (uint64_t)span.start_ps);
        patch_add(&path->patches, row, PATCH_DURATION, (uint64_t)event.duration_ps);
    }
    path->starts[at] = span.start_ps;
    path->ends[at] = span.end_ps;
    path->traits[at] = label->traits;
    if (stats.present)
        keep_stats(chunk, path, row, span, label, &stats);
    if (UNLIKELY(chunk->holds_counters || stats.present & COUNTER_KEYS))
        samples_add_counters(&chunk->counters, line, row, span.start_ps, label, body);
    return true;
}

static void add_stats(struct track_stats *stats, struct track_stats later)
{
    stats->first_ps = MIN(stats->first_ps, later.first_ps);
    stats->last_ps = MAX(stats->last_ps, later.last_ps);
    stats->traits |= later.traits;
    stats->unsorted |= later.unsorted;
}

static void index_block(struct xplane_indexer *indexer, struct xplane_worker *worker, struct xline_chunk *chunk,
                        size_t number)
{
    struct fast_path *path = &worker->fast_path;
    struct xblock *block = &chunk->line->blocks.items[number];
    block->patches_at = (uint32_t)path->patches.size;
    for (uint64_t others = fast_path_read(path, number); others; others &= others - 1) {
        size_t at = (size_t)__builtin_ctzll(others);
        if (index_event(indexer, worker, chunk, number * BLOCK_EVENTS + at))
            continue;
        patch_add(&path->patches, at, PATCH_START, START_DISCARDED);
        path->starts[at] = START_DISCARDED;
        path->ends[at] = INT64_MIN;
        path->traits[at] = 0;
        chunk->stats.unsorted = true;
    }
    block->linked = path->linked;
    block->checksum = path->fields.checksum;

    struct track_stats stats = fast_path_block_stats(path);
    struct interval first = {path->starts[0], path->ends[0]};
    if (number == chunk->first_block)
        chunk->first = first;
    else
        stats.unsorted |= !follows_in_order(chunk->last, first);
    chunk->last = (struct interval){path->starts[path->fields.count - 1], path->ends[path->fields.count - 1]};
    chunk->index->first_starts[number] = first.start_ps;
    chunk->index->latest_ends[number] = stats.last_ps;
    add_stats(&chunk->stats, stats);
}

static struct str keep_patches(struct pool *pool, const struct buffer *patches)
{
    if (patches->size == 0)
        return (struct str){0};
    char *copy = pool_small(pool, patches->size + sizeof(uint64_t));
    return (struct str){memcpy(copy, patches->data, patches->size), patches->size};
}

static void index_chunk(void *context, size_t chunk_number, unsigned worker_number)
{
    struct xplane_indexer *indexer = context;
    struct host *host = indexer->space->host;
    /* The task works on a copy, because the chunk shares cache lines with chunks that other threads write. */
    struct xline_chunk chunk = indexer->chunks.items[chunk_number];
    if (!indexer->workers[worker_number]) {
        indexer->workers[worker_number] = NEW(indexer->scratch, struct xplane_worker);
        indexer->workers[worker_number]->fast_path.patches.pool = indexer->scratch;
    }
    struct xplane_worker *worker = indexer->workers[worker_number];
    struct xline *line = chunk.line;
    chunk.holds_counters = classify_is_counter_line(line->track->name);
    chunk.label_keys = xline_label_keys(line);
    chunk.stats = TRACK_STATS_EMPTY;
    fast_path_begin(&worker->fast_path, line, chunk.line_ps, chunk.label_keys, chunk.simple_traits);
    for (size_t number = chunk.first_block; number < chunk.end_block; number++)
        index_block(indexer, worker, &chunk, number);
    line->patches[chunk.first_block / CHUNK_BLOCKS] = keep_patches(host->pool, &worker->fast_path.patches);
    chunk.drifted = worker->fast_path.drifted;
    indexer->chunks.items[chunk_number] = chunk;
    float done = (float)(atomic_fetch_add(&indexer->chunks_done, 1) + 1) / (float)indexer->chunks.count;
    atomic_store(host->progress, 0.25F + 0.7F * done);
}

static void add_chunks(struct xplane_indexer *indexer, struct xline *line)
{
    struct pool *pool = indexer->space->host->pool;
    size_t block_count = line->blocks.count;
    wide_t line_ps = (wide_t)line->timestamp_ns * 1000 - indexer->origin_ps;
    line->start_ps = (int64_t)line_ps;
    struct type_labels *types = xplane_type_labels(line->plane, line->track->role);
    struct map_slot *traits = map_claim(indexer->scratch, &indexer->simple_traits, (uintptr_t)types);
    if (!traits->pointer)
        traits->pointer = NEW_ARRAY(indexer->scratch, uint32_t, types->id_limit);
    line->type_labels = types;
    line->patches = pool_small(pool, xline_chunk_count(line) * sizeof *line->patches);
    struct block_index *index = NEW(indexer->scratch, struct block_index);
    *index = (struct block_index){.decode = xline_decode_block,
                                  .count = line->count,
                                  .first_starts = NEW_ARRAY(pool, int64_t, block_count),
                                  .latest_ends = NEW_ARRAY(pool, int64_t, block_count),
                                  .stats = TRACK_STATS_EMPTY};
    for (size_t first = 0; first < block_count; first += CHUNK_BLOCKS)
        VEC_PUSH(indexer->scratch, indexer->chunks,
                 (struct xline_chunk){.line = line,
                                      .index = index,
                                      .simple_traits = traits->pointer,
                                      .first_block = first,
                                      .end_block = MIN(first + CHUNK_BLOCKS, block_count),
                                      .line_ps = line_ps,
                                      .counters = {.pool = indexer->scratch}});
}

/* The chunks must be added in order. The last of a line gives the index to the line's track. */
static void add_to_index(const struct xline_chunk *chunk)
{
    struct block_index *index = chunk->index;
    add_stats(&index->stats, chunk->stats);
    index->stats.unsorted |= chunk->first_block > 0 && !follows_in_order(chunk[-1].last, chunk->first);
    index->has_tags |= chunk->has_tags;
    index->has_drifts |= chunk->drifted > 0;
    if (chunk->end_block == chunk->line->blocks.count)
        track_set_blocks(chunk->line->track, *index);
}

void xspace_read_events(struct xspace *space, wide_t origin_ps)
{
    struct host *host = space->host;
    struct xplane_indexer indexer = {.space = space, .scratch = pool_new(host->pool), .origin_ps = origin_ps};
    VEC_EACH (line, space->lines)
        if ((*line)->count)
            add_chunks(&indexer, *line);
    parallel_for(indexer.chunks.count, index_chunk, &indexer);

    VEC(struct counter_set *) counters = {0};
    VEC(struct far_event) far = {0};
    VEC_EACH (chunk, indexer.chunks) {
        add_to_index(chunk);
        diagnose(&host->diagnostics, DIAG_CLOCK_DRIFT, chunk->drifted, NO_OFFSET);
        VEC_PUSH(indexer.scratch, counters, &chunk->counters);
        VEC_EACH (event, chunk->far)
            VEC_PUSH(indexer.scratch, far, *event);
    }
    counters_to_tracks(host, counters.items, counters.count);
    host_finish(host, far.items, far.count);
    pool_free(indexer.scratch);
}
