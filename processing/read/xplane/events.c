/* events.c - decodes the events of all lines into columns, in chunks, on all cores. */
#include <inttypes.h>

#include "processing/read/xplane/plain.h"

enum {
    CHUNK_EVENTS = 1024 * MARK_EVENTS,
    RECENT_LABELS = 1024,
};

#define FACT_BITS (KEY_BIT(FACT_COUNT) - 1)

struct raw_event {
    uint64_t metadata_id;
    int64_t offset_ps, duration_ps;
    bool is_aggregate;
};

struct chunk {
    struct line *line;
    size_t first, count, drifted;
    wide_t line_ps; /* takes an offset to the host's time */
    bool holds_counters;
    bool looks_plain; /* its latest event had its type's label, so the next may well be plain */
    struct track_stats stats;
    struct counter_set counters;
    VEC(struct far_event) far;
};

struct worker {
    struct map labels; /* by the hash of plane, role, metadata id and facts */
    struct recent_label {
        uint64_t metadata_id;
        const struct line *line;
        const struct label *label;
    } recent[RECENT_LABELS]; /* labels of events without facts of their own */
    struct plain_lane plain;
};

struct decoding {
    struct space *space;
    struct pool *scratch;
    wide_t origin_ps; /* on the lines' clock */
    VEC(struct chunk) chunks;
    struct worker *workers[MAX_WORKERS];
    atomic_size_t chunks_done;
};

HOT_INLINE void note_stat(const struct plane *plane, struct wire body, struct known_stats *stats)
{
    bool is_short = body.end - body.at > 2 && body.at[0] == STAT_METADATA_ID && body.at[1] < SMALL_IDS;
    enum key key = is_short ? plane->small_keys[body.at[1]] : stat_type_of(plane, stat_read(body).id)->key;
    if (key < KEY_OTHER) {
        stats->present |= KEY_BIT(key);
        stats->bodies[key] = body;
    }
}

/* Writers put the fields in order, so that order is tried first; the loop takes any other. */
HOT_INLINE bool read_event(const struct plane *plane, struct wire in, struct raw_event *event,
                           struct known_stats *stats)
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
    *event = (struct raw_event){id, (int64_t)offset, (int64_t)duration, false};
    stats->present = 0;
    while (in.end - at > 1 && at[0] == EVENT_STAT && at[1] < 0x80 && at[1] <= in.end - at - 2) {
        struct wire body = {at + 2, at + 2 + at[1]};
        note_stat(plane, body, stats);
        at = body.end;
    }
    in.at = at;
    struct field field;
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

/* A serialized MemoryAccessBreakdown, as FACT_MEMORY_BREAKDOWN has it. */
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
    for (struct field access; wire_next(&in, &access) == WIRE_OK;) {
        uint64_t type = 0, space = 0, bytes = 0;
        for (struct field field; access.tag == ACCESS && wire_next(&access.body, &field) == WIRE_OK;) {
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

static const struct label *make_label(struct decoding *decoding, const struct line *line, uint64_t metadata_id,
                                      const struct known_stats *own)
{
    const struct plane *plane = line->plane;
    const struct event_type *type = map_get_pointer(&plane->event_types, metadata_id);
    struct label_draft draft = {0};
    struct known_stats stats = {0};
    struct str display_name = {0};
    struct wire in = type ? type->metadata : (struct wire){0};
    for (struct field field; wire_next(&in, &field) == WIRE_OK;)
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
            draft.facts[fact] = breakdown_text(decoding->scratch, stat.value.body);
        else
            draft.facts[fact] = stat_text(plane, &stat, digits[fact]);
    }
    if (((own ? own->present : 0) | stats.present) &
        KEY_BIT(FACT_COPY_DETAILS)) { /* the rest of them may differ from copy to copy */
        draft.facts[FACT_COPY_BYTES] = classify_copy_size(draft.facts[FACT_COPY_DETAILS]);
        draft.facts[FACT_COPY_DETAILS] = str_of("yes");
    }
    if (display_name.size) {
        if (display_name.size != draft.name.size || memcmp(display_name.data, draft.name.data, draft.name.size) != 0)
            draft.facts[FACT_LONG_NAME] = draft.name;
        draft.name = display_name;
    }
    if (!type) {
        draft.name = str_of(text_format(decoding->scratch, "(unnamed event %" PRIu64 ")", metadata_id));
        draft.flags = LABEL_UNNAMED;
    }
    bool has_correlation = own && own->present & KEY_BIT(KEY_CORRELATION);
    return classify_label(decoding->space->host->labels, &draft, line->track->role, has_correlation);
}

static const struct label *find_label(struct decoding *decoding, struct worker *worker, const struct line *line,
                                      uint64_t metadata_id, const struct known_stats *own)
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
        struct str size = classify_copy_size(stat_text(line->plane, &details, digits));
        hash = hash_bytes(size.data, size.size, hash);
    }
    struct map_slot *slot = map_claim(decoding->scratch, &worker->labels, hash);
    if (!slot->pointer)
        slot->pointer = (void *)make_label(decoding, line, metadata_id, own);
    return slot->pointer;
}

/* The stats that give an event a label of its own. */
static uint64_t label_keys(const struct track *track)
{
    return track->role == ROLE_THREAD ? TELLING_KEYS : TELLING_KEYS | FACT_BITS;
}

HOT_INLINE const struct label *label_of_type(struct decoding *decoding, struct worker *worker, const struct line *line,
                                             uint64_t metadata_id)
{
    struct recent_label *recent = &worker->recent[metadata_id % RECENT_LABELS];
    if (UNLIKELY(recent->line != line || recent->metadata_id != metadata_id))
        *recent = (struct recent_label){metadata_id, line, find_label(decoding, worker, line, metadata_id, NULL)};
    return recent->label;
}

HOT_INLINE void keep_stats(struct chunk *chunk, size_t record, int64_t start_ps, int64_t duration_ps,
                           const struct label *label, const struct known_stats *stats)
{
    struct track *track = chunk->line->track;
    if (stats->present & KEY_BIT(KEY_CORRELATION))
        track_set_tag(track, record, integer_of(stats->bodies[KEY_CORRELATION]) + 1);
    else if (stats->present & KEY_BIT(KEY_RUN) && label->kind == KIND_OP)
        track_set_tag(track, record, integer_of(stats->bodies[KEY_RUN]) + 1);
    if (stats->present & KEY_BIT(KEY_DEVICE_DURATION) && track_has_column(track, TRACK_DRIFTS))
        chunk->drifted +=
            track_set_device_duration(track, record, duration_ps, integer_of(stats->bodies[KEY_DEVICE_DURATION]));
    if (stats->present & LINK_KEYS)
        line_note_link(chunk->line, record);
    if (label->kind == KIND_ALLOCATION)
        samples_add_memory(&chunk->counters, chunk->line, record, start_ps, label, stats);
}

/* Handles what is rare. Returns whether the event still belongs on its track. */
static bool mend_event(struct decoding *decoding, struct chunk *chunk, const uint8_t *place, struct raw_event *event,
                       const struct label *label, bool is_far)
{
    struct diagnostics *diagnostics = &decoding->space->host->diagnostics;
    uint64_t offset = space_offset(decoding->space, place);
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
    VEC_PUSH(decoding->scratch, chunk->far,
             (struct far_event){offset, label->id, MIN(event->duration_ps, TIME_LIMIT_PS), chunk->line,
                                chunk->line->plane->process});
    return false;
}

/* Finds the next event of a line. False if the file has changed since the events were counted. */
HOT_INLINE bool next_event(struct wire *in, const uint8_t **place, struct wire *body)
{
    const uint8_t *at = *place = in->at;
    if (in->end - at > 130 && at[0] == LINE_EVENT && at[1] < 0x80) {
        __builtin_prefetch(at + 1024);
        *body = (struct wire){at + 2, at + 2 + at[1]};
        in->at = body->end;
        return true;
    }
    for (struct field field; wire_next(in, &field) == WIRE_OK; *place = in->at)
        if (field.tag == LINE_EVENT) {
            *body = field.body;
            return true;
        }
    return false;
}

/* Takes the event at the cursor, whatever it is. Returns whether it is on the track. */
HOT_INLINE bool decode_event(struct decoding *decoding, struct worker *worker, struct chunk *chunk,
                             struct line_cursor *cursor)
{
    const struct line *line = chunk->line;
    struct track *track = line->track;
    size_t i = cursor->record++;
    const uint8_t *place;
    struct wire body = {0};
    struct raw_event event;
    struct known_stats stats;
    track_discard_row(track, i);
    if (UNLIKELY(!next_event(&cursor->in, &place, &body) || !read_event(line->plane, body, &event, &stats))) {
        diagnose_loss(&decoding->space->host->diagnostics, DIAG_DAMAGED, space_offset(decoding->space, place),
                      (uint64_t)(cursor->in.at - place));
        return false;
    }
    bool has_own_label = stats.present & label_keys(track);
    const struct label *label = has_own_label ? find_label(decoding, worker, line, event.metadata_id, &stats)
                                              : label_of_type(decoding, worker, line, event.metadata_id);
    wide_t wide_start_ps = chunk->line_ps + event.offset_ps;
    bool is_far = wide_start_ps <= -TIME_LIMIT_PS || wide_start_ps >= TIME_LIMIT_PS;
    if (UNLIKELY(is_far || event.is_aggregate || label->flags || (uint64_t)event.duration_ps >= TIME_LIMIT_PS) &&
        !mend_event(decoding, chunk, place, &event, label, is_far))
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
        plain_vouch(&worker->plain, event.metadata_id, label);
    chunk->looks_plain = !has_own_label;
    return true;
}

static void decode_chunk(void *context, size_t chunk_number, unsigned worker_number)
{
    struct decoding *decoding = context;
    /* A copy, since neighbours that other threads write share its cache lines. */
    struct chunk chunk = decoding->chunks.items[chunk_number];
    if (!decoding->workers[worker_number])
        decoding->workers[worker_number] = NEW(decoding->scratch, struct worker);
    struct worker *worker = decoding->workers[worker_number];
    const struct line *line = chunk.line;
    chunk.holds_counters = classify_is_counter_line(line->track->name);
    chunk.line_ps = (wide_t)line->timestamp_ns * 1000 - decoding->origin_ps;
    chunk.stats = TRACK_STATS_EMPTY;
    plain_begin(&worker->plain, line, chunk.line_ps, label_keys(line->track));
    struct line_cursor cursor = {.in = {line->marks.items[chunk.first / MARK_EVENTS], line->body.end},
                                 .record = chunk.first,
                                 .start_ps = INT64_MIN,
                                 .last_ps = INT64_MIN};
    for (size_t end = chunk.first + chunk.count; cursor.record < end;)
        if (!decode_event(decoding, worker, &chunk, &cursor))
            chunk.stats.unsorted = true;
        else if (chunk.looks_plain)
            plain_read(&worker->plain, &cursor, end);
    chunk.stats.last_ps = cursor.last_ps;
    chunk.drifted += cursor.drifted;
    decoding->chunks.items[chunk_number] = chunk;
    float done = (float)(atomic_fetch_add(&decoding->chunks_done, 1) + 1) / (float)decoding->chunks.count;
    atomic_store(decoding->space->host->progress, 0.25F + 0.7F * done);
}

void space_read_events(struct space *space, wide_t origin_ps)
{
    struct host *host = space->host;
    struct decoding decoding = {.space = space, .scratch = pool_new(host->pool), .origin_ps = origin_ps};
    VEC_EACH (each, space->lines) {
        struct line *line = *each;
        if (line->count == 0)
            continue;
        bool has_drifts = line->plane->has_device_durations && line->track->role == ROLE_OPS;
        track_allocate(line->track, line->count,
                       (line->plane->has_tags ? TRACK_TAGS : 0) | (has_drifts ? TRACK_DRIFTS : 0));
        line->linked = pool_alloc_sparse(host->pool, line->marks.count, sizeof *line->linked);
        for (size_t first = 0; first < line->count; first += CHUNK_EVENTS)
            VEC_PUSH(decoding.scratch, decoding.chunks,
                     (struct chunk){.line = line,
                                    .first = first,
                                    .count = MIN(CHUNK_EVENTS, line->count - first),
                                    .counters = {.pool = decoding.scratch}});
    }
    parallel_for_runs(decoding.chunks.count, decode_chunk, &decoding);

    VEC(struct counter_set *) counters = {0};
    VEC(struct far_event) far = {0};
    VEC_EACH (chunk, decoding.chunks) {
        track_add_run_stats(chunk->line->track, chunk->first, chunk->stats);
        diagnose(&host->diagnostics, DIAG_CLOCK_DRIFT, chunk->drifted, NO_OFFSET);

        VEC_PUSH(decoding.scratch, counters, &chunk->counters);
        VEC_EACH (event, chunk->far)
            VEC_PUSH(decoding.scratch, far, *event);
    }
    counters_to_tracks(host, counters.items, counters.count);
    host_finish(host, far.items, far.count);
    pool_free(decoding.scratch);
}
