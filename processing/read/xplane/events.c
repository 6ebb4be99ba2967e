#include "processing/read/xplane/events.h"
#include "processing/semantics/device/copy_route.h"

#include <inttypes.h>

#include "processing/model/finish/finish.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/fast_path.h"
#include "processing/read/xplane/samples.h"
#include "processing/semantics/classify/counter_samples.h"

enum {
    CHUNK_EVENTS = 1024 * CHECKPOINT_EVENTS,
    RECENT_LABELS = 1024,
};

#define FACT_BITS (KEY_BIT(FACT_COUNT) - 1)

struct xevent {
    uint64_t metadata_id;
    int64_t offset_ps, duration_ps;
    bool is_aggregate;
};

struct xline_chunk {
    struct xline *line;
    size_t first, count, drifted;
    wide_t line_ps; /* added to an event's offset, gives the host's time */
    bool holds_counters;
    bool next_may_be_simple; /* the latest event had its type's label, so the fast path is worth trying */
    struct track_stats stats;
    struct counter_set counters;
    VEC(struct far_event) far;
};

struct xplane_worker {
    struct map labels; /* by the hash of plane, role, metadata id and facts */
    struct recent_label {
        uint64_t metadata_id;
        const struct xline *line;
        const struct label *label;
    } recent[RECENT_LABELS]; /* a cache for the labels of events without facts of their own */
    struct fast_path fast_path;
};

struct xplane_decoder {
    struct xspace *space;
    struct pool *scratch;
    wide_t origin_ps; /* on the lines' clock */
    VEC(struct xline_chunk) chunks;
    struct xplane_worker *workers[MAX_WORKERS];
    atomic_size_t chunks_done;
};

HOT_INLINE void note_stat(const struct xplane *plane, struct wire body, struct known_stats *stats)
{
    bool is_short = body.end - body.at > 2 && body.at[0] == STAT_METADATA_ID && body.at[1] < SMALL_IDS;
    enum key key = is_short ? plane->small_keys[body.at[1]] : stat_type_of(plane, stat_read(body).id)->key;
    if (key < KEY_OTHER) {
        stats->present |= KEY_BIT(key);
        stats->bodies[key] = body;
    }
}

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

/* Turns a serialized MemoryAccessBreakdown into the text of FACT_MEMORY_BREAKDOWN. */
static struct str breakdown_text(struct pool *pool, struct wire in)
{
    enum {
        ACCESS = WIRE_TAG(1, WIRE_BYTES),
        ACCESS_TYPE = WIRE_TAG(1, WIRE_VARINT),
        ACCESS_SPACE = WIRE_TAG(2, WIRE_VARINT),
        ACCESS_BYTES = WIRE_TAG(3, WIRE_VARINT),
        READ = 1,
        WRITE = 2,
        MAX_SPACES = 16
    };
    struct {
        uint64_t space, read_bytes, written_bytes;
    } totals[MAX_SPACES] = {0};
    size_t count = 0;
    for (struct wire_field access; wire_next(&in, &access) == WIRE_OK;) {
        uint64_t type = 0, space = 0, bytes = 0;
        for (struct wire_field field; access.tag == ACCESS && wire_next(&access.body, &field) == WIRE_OK;) {
            type = field.tag == ACCESS_TYPE ? field.value : type;
            space = field.tag == ACCESS_SPACE ? field.value : space;
            bytes = field.tag == ACCESS_BYTES ? field.value : bytes;
        }
        size_t at = 0;
        while (at < count && totals[at].space != space)
            at++;
        if (at == MAX_SPACES || (type != READ && type != WRITE))
            continue;
        count = MAX(count, at + 1);
        totals[at].space = space;
        *(type == READ ? &totals[at].read_bytes : &totals[at].written_bytes) += bytes;
    }
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = text_format(pool, "%s%s%" PRIu64 ":%" PRIu64 ":%" PRIu64, text, i ? "," : "", totals[i].space,
                           totals[i].read_bytes, totals[i].written_bytes);
    return str_of(text);
}

static const struct label *make_label(struct xplane_decoder *decoder, const struct xline *line, uint64_t metadata_id,
                                      const struct known_stats *own)
{
    const struct xplane *plane = line->plane;
    const struct xevent_type *type = map_get_pointer(&plane->event_types, metadata_id);
    struct label_draft draft = {0};
    struct known_stats stats = {0};
    struct str display_name = {0};
    struct wire in = type ? type->metadata : (struct wire){0};
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;)
        if (field.tag == METADATA_NAME)
            draft.name = wire_str(field.body);
        else if (field.tag == METADATA_DISPLAY_NAME)
            display_name = wire_str(field.body);
        else if (field.tag == METADATA_STAT)
            note_stat(plane, field.body, &stats);
    char digits[FACT_COUNT][DECIMAL_MAX_BYTES];
    for (unsigned fact = 0; fact < FACT_COUNT; fact++) {
        const struct known_stats *holder = own && own->present & KEY_BIT(fact) ? own : &stats;
        if (!(holder->present & KEY_BIT(fact)))
            continue;
        struct xstat stat = stat_read(holder->bodies[fact]);
        if (fact == FACT_PROGRAM && stat.value.tag == STAT_SIGNED)
            stat.value.tag = STAT_UNSIGNED;
        if (fact == FACT_MEMORY_BREAKDOWN)
            draft.facts[fact] = breakdown_text(decoder->scratch, stat.value.body);
        else
            draft.facts[fact] = stat_text(plane, &stat, digits[fact]);
    }
    if (((own ? own->present : 0) | stats.present) &
        KEY_BIT(FACT_COPY_DETAILS)) { /* the details that are dropped may differ from copy to copy */
        draft.facts[FACT_COPY_BYTES] = classify_copy_size(draft.facts[FACT_COPY_DETAILS]);
        draft.facts[FACT_COPY_DETAILS] = copy_details_memory(draft.facts[FACT_COPY_DETAILS]);
    }
    if (display_name.size) {
        if (display_name.size != draft.name.size || memcmp(display_name.data, draft.name.data, draft.name.size) != 0)
            draft.facts[FACT_LONG_NAME] = draft.name;
        draft.name = display_name;
    }
    if (!type) {
        draft.name = str_of(text_format(decoder->scratch, "(unnamed event %" PRIu64 ")", metadata_id));
        draft.flags = LABEL_UNNAMED;
    }
    bool has_correlation = own && own->present & KEY_BIT(KEY_CORRELATION);
    return label_classify(decoder->space->host->labels, &draft, line->track->role, has_correlation);
}

static const struct label *find_label(struct xplane_decoder *decoder, struct xplane_worker *worker,
                                      const struct xline *line, uint64_t metadata_id, const struct known_stats *own)
{
    uint64_t present = own ? own->present & (FACT_BITS | KEY_BIT(KEY_CORRELATION)) : 0;
    uint64_t hash = hash_pair(hash_pair((uintptr_t)line->plane + line->track->role, metadata_id), present);
    for (uint64_t rest = present & FACT_BITS & ~KEY_BIT(FACT_COPY_DETAILS); rest; rest &= rest - 1) {
        struct str bytes = wire_str(own->bodies[__builtin_ctzll(rest)]);
        hash = hash_bytes(bytes.data, bytes.size, hash);
    }
    if (present & KEY_BIT(FACT_COPY_DETAILS)) {
        char digits[DECIMAL_MAX_BYTES];
        struct xstat details = stat_read(own->bodies[FACT_COPY_DETAILS]);
        struct str text = stat_text(line->plane, &details, digits);
        struct str size = classify_copy_size(text), memory = copy_details_memory(text);
        hash = hash_bytes(memory.data, memory.size, hash_bytes(size.data, size.size, hash));
    }
    struct map_slot *slot = map_claim(decoder->scratch, &worker->labels, hash);
    if (!slot->pointer)
        slot->pointer = (void *)make_label(decoder, line, metadata_id, own);
    return slot->pointer;
}

/* The stats that give an event a label of its own. */
static uint64_t label_keys(const struct track *track)
{
    return track->role == ROLE_THREAD ? LABEL_KEYS | KEY_BIT(FACT_TENSOR_SHAPES) : LABEL_KEYS | FACT_BITS;
}

HOT_INLINE const struct label *label_of_type(struct xplane_decoder *decoder, struct xplane_worker *worker,
                                             const struct xline *line, uint64_t metadata_id)
{
    struct recent_label *recent = &worker->recent[metadata_id % RECENT_LABELS];
    if (UNLIKELY(recent->line != line || recent->metadata_id != metadata_id))
        *recent = (struct recent_label){metadata_id, line, find_label(decoder, worker, line, metadata_id, NULL)};
    return recent->label;
}

HOT_INLINE void keep_stats(struct xline_chunk *chunk, size_t row, int64_t start_ps, int64_t duration_ps,
                           const struct label *label, const struct known_stats *stats)
{
    struct track *track = chunk->line->track;
    if (stats->present & KEY_BIT(KEY_CORRELATION))
        track_set_tag(track, row, stat_integer_fast(stats->bodies[KEY_CORRELATION]) + 1);
    else if (stats->present & KEY_BIT(KEY_RUN) && label->kind == KIND_OP)
        track_set_tag(track, row, stat_integer_fast(stats->bodies[KEY_RUN]) + 1);
    if (stats->present & KEY_BIT(KEY_DEVICE_DURATION) && track_has_column(track, TRACK_DRIFTS))
        chunk->drifted +=
            track_set_device_duration(track, row, duration_ps, stat_integer_fast(stats->bodies[KEY_DEVICE_DURATION]));
    if (stats->present & LINK_KEYS)
        xline_note_link(chunk->line, row);
    if (label->kind == KIND_ALLOCATION)
        samples_add_memory(&chunk->counters, chunk->line, row, start_ps, label, stats);
}

/* Raises the diagnostics for an unusual event and repairs it. Returns whether the event still belongs on its track. */
static bool handle_unusual_event(struct xplane_decoder *decoder, struct xline_chunk *chunk, const uint8_t *event_start,
                                 struct xevent *event, const struct label *label, bool is_far)
{
    struct diagnostics *diagnostics = &decoder->space->host->diagnostics;
    uint64_t offset = xspace_offset(decoder->space, event_start);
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
    VEC_PUSH(decoder->scratch, chunk->far,
             (struct far_event){offset, label->id, MIN(event->duration_ps, TIME_LIMIT_PS), chunk->line,
                                chunk->line->plane->process});
    return false;
}

/* Finds the next event of a line. Returns false if the file has changed since the events were counted. */
HOT_INLINE bool next_event(struct wire *in, const uint8_t **event_start, struct wire *body)
{
    const uint8_t *at = *event_start = in->at;
    if (in->end - at > 130 && at[0] == LINE_EVENT && at[1] < 0x80) {
        __builtin_prefetch(at + 1024);
        *body = (struct wire){at + 2, at + 2 + at[1]};
        in->at = body->end;
        return true;
    }
    for (struct wire_field field; wire_next(in, &field) == WIRE_OK; *event_start = in->at)
        if (field.tag == LINE_EVENT) {
            *body = field.body;
            return true;
        }
    return false;
}

/* Decodes the event at the cursor, however it is encoded. Returns whether the event is on the track. */
HOT_INLINE bool decode_event(struct xplane_decoder *decoder, struct xplane_worker *worker, struct xline_chunk *chunk,
                             struct xline_cursor *cursor)
{
    const struct xline *line = chunk->line;
    struct track *track = line->track;
    size_t i = cursor->row++;
    const uint8_t *event_start;
    struct wire body = {0};
    struct xevent event;
    struct known_stats stats;
    track_discard_row(track, i);
    if (UNLIKELY(!next_event(&cursor->in, &event_start, &body) || !read_event(line->plane, body, &event, &stats))) {
        diagnose_loss(&decoder->space->host->diagnostics, DIAG_DAMAGED, xspace_offset(decoder->space, event_start),
                      (uint64_t)(cursor->in.at - event_start));
        return false;
    }
    /* An allocation has a shape too, which is its own and not that of an op's inputs. */
    uint64_t ignored = stats.present & KEY_BIT(KEY_BYTES_IN_USE) ? KEY_BIT(FACT_TENSOR_SHAPES) : 0;
    bool has_own_label = stats.present & label_keys(track) & ~ignored;
    const struct label *label = has_own_label ? find_label(decoder, worker, line, event.metadata_id, &stats)
                                              : label_of_type(decoder, worker, line, event.metadata_id);
    wide_t wide_start_ps = chunk->line_ps + event.offset_ps;
    bool is_far = wide_start_ps <= -TIME_LIMIT_PS || wide_start_ps >= TIME_LIMIT_PS;
    if (UNLIKELY(is_far || event.is_aggregate || label->flags || (uint64_t)event.duration_ps >= TIME_LIMIT_PS) &&
        !handle_unusual_event(decoder, chunk, event_start, &event, label, is_far))
        return false;
    int64_t start_ps = (int64_t)wide_start_ps, end_ps = start_ps + event.duration_ps;
    track_set_span(track, i, label->id, start_ps, event.duration_ps);
    if (UNLIKELY(start_ps <= cursor->start_ps))
        chunk->stats.unsorted |= start_ps < cursor->start_ps || end_ps > cursor->end_ps;
    cursor->start_ps = start_ps;
    cursor->end_ps = end_ps;
    cursor->last_ps = MAX(cursor->last_ps, end_ps);
    chunk->stats.first_ps = MIN(chunk->stats.first_ps, start_ps);
    chunk->stats.traits |= label->traits;
    if (stats.present)
        keep_stats(chunk, i, start_ps, event.duration_ps, label, &stats);
    if (UNLIKELY(chunk->holds_counters || stats.present & COUNTER_KEYS))
        samples_add_counters(&chunk->counters, line, i, start_ps, label, body);
    if (!has_own_label)
        fast_path_allow_type(&worker->fast_path, event.metadata_id, label);
    chunk->next_may_be_simple = !has_own_label;
    return true;
}

static void decode_chunk(void *context, size_t chunk_number, unsigned worker_number)
{
    struct xplane_decoder *decoder = context;
    /* The task works on a copy, because the chunk shares cache lines with chunks that other threads write. */
    struct xline_chunk chunk = decoder->chunks.items[chunk_number];
    if (!decoder->workers[worker_number])
        decoder->workers[worker_number] = NEW(decoder->scratch, struct xplane_worker);
    struct xplane_worker *worker = decoder->workers[worker_number];
    const struct xline *line = chunk.line;
    chunk.holds_counters = classify_is_counter_line(line->track->name);
    chunk.line_ps = (wide_t)line->timestamp_ns * 1000 - decoder->origin_ps;
    chunk.stats = TRACK_STATS_EMPTY;
    fast_path_begin(&worker->fast_path, line, chunk.line_ps, label_keys(line->track));
    struct xline_cursor cursor = {.in = {line->checkpoints.items[chunk.first / CHECKPOINT_EVENTS], line->body.end},
                                  .row = chunk.first,
                                  .start_ps = INT64_MIN,
                                  .last_ps = INT64_MIN};
    for (size_t end = chunk.first + chunk.count; cursor.row < end;)
        if (!decode_event(decoder, worker, &chunk, &cursor))
            chunk.stats.unsorted = true;
        else if (chunk.next_may_be_simple)
            fast_path_read(&worker->fast_path, &cursor, end);
    chunk.stats.last_ps = cursor.last_ps;
    chunk.drifted += cursor.drifted;
    decoder->chunks.items[chunk_number] = chunk;
    float done = (float)(atomic_fetch_add(&decoder->chunks_done, 1) + 1) / (float)decoder->chunks.count;
    atomic_store(decoder->space->host->progress, 0.25F + 0.7F * done);
}

void xspace_read_events(struct xspace *space, wide_t origin_ps)
{
    struct host *host = space->host;
    struct xplane_decoder decoder = {.space = space, .scratch = pool_new(host->pool), .origin_ps = origin_ps};
    VEC_EACH (each, space->lines) {
        struct xline *line = *each;
        if (line->count == 0)
            continue;
        bool has_drifts = line->plane->has_device_durations && line->track->role == ROLE_OPS;
        track_allocate(line->track, line->count,
                       (line->plane->has_tags ? TRACK_TAGS : 0) | (has_drifts ? TRACK_DRIFTS : 0));
        line->linked = pool_alloc_sparse(host->pool, line->checkpoints.count, sizeof *line->linked);
        for (size_t first = 0; first < line->count; first += CHUNK_EVENTS)
            VEC_PUSH(decoder.scratch, decoder.chunks,
                     (struct xline_chunk){.line = line,
                                          .first = first,
                                          .count = MIN(CHUNK_EVENTS, line->count - first),
                                          .counters = {.pool = decoder.scratch}});
    }
    parallel_for_runs(decoder.chunks.count, decode_chunk, &decoder);

    VEC(struct counter_set *) counters = {0};
    VEC(struct far_event) far = {0};
    VEC_EACH (chunk, decoder.chunks) {
        track_add_run_stats(chunk->line->track, chunk->first, chunk->stats);
        diagnose(&host->diagnostics, DIAG_CLOCK_DRIFT, chunk->drifted, NO_OFFSET);

        VEC_PUSH(decoder.scratch, counters, &chunk->counters);
        VEC_EACH (event, chunk->far)
            VEC_PUSH(decoder.scratch, far, *event);
    }
    counters_to_tracks(host, counters.items, counters.count);
    host_finish(host, far.items, far.count);
    pool_free(decoder.scratch);
}
