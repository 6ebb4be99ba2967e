#include "processing/read/chrome_json/chunk_reader.h"

#include "processing/io/mapping.h"
#include "processing/read/chrome_json/record.h"

enum {
    MAX_MEMBER_BYTES = 4 << 20,
    MAX_KEPT_MEMBERS = 4096,
    MAX_SPLICE_BYTES = 1 << 20,
    MAX_GUESSES = 64,
    PREFETCH_BYTES = 2048
};

/* A state machine over enum parse_stage. Each step_ function advances and returns true, or returns false if it needs
 * text that the window does not hold yet. */
struct chunk_reader {
    struct trace_parser *parser;
    struct trace_chunk *chunk;
    struct parse_state *state;
    const struct text_window *window;
    const char *at, *stop, *end;
    struct json_event event;
    struct event_values values;
};

static uint64_t offset_of(const struct chunk_reader *reader, const char *at)
{
    return reader->window->offset + (uint64_t)(at - reader->window->text.data);
}

static bool enter(struct chunk_reader *reader, enum parse_stage stage, const char *at)
{
    *reader->state = (struct parse_state){.stage = stage};
    reader->at = at;
    return true;
}

static bool give_up(struct chunk_reader *reader, enum parse_failure failure)
{
    *reader->state = (struct parse_state){.stage = STAGE_FAILED, .failure = failure};
    return false;
}

static bool start_resync(struct chunk_reader *reader, bool ran_out)
{
    *reader->state =
        (struct parse_state){.stage = STAGE_RESYNC, .damage_offset = offset_of(reader, reader->at), .ran_out = ran_out};
    reader->at++;
    return true;
}

/* Whether a scan from `from` stopped at its limit of `limit` bytes, and not at the end of the text. */
static bool is_too_long(const struct json_scanner *scanner, const char *from, ptrdiff_t limit)
{
    return scanner->hit_end && scanner->end - from == limit;
}

static bool must_wait(const struct chunk_reader *reader, const struct json_scanner *scanner, const char *from,
                      ptrdiff_t limit)
{
    return scanner->hit_end && !reader->window->is_last && !is_too_long(scanner, from, limit);
}

static const char *find_brace(const char *at, const char *stop)
{
    return at < stop ? memchr(at, '{', (size_t)(stop - at)) : NULL;
}

/* An event that broke off inside an array seems to contain all later events. This tells such an event from one that
 * really is too long. */
static bool swallows_events(struct chunk_reader *reader)
{
    const char *at = reader->at, *stop = at + MAX_SPLICE_BYTES;
    for (int guess = 0; guess < MAX_GUESSES && (at = find_brace(at + 1, stop)); guess++)
        if (event_scan_candidate(&reader->event, at, stop))
            return true;
    return false;
}

static bool match_event(struct chunk_reader *reader)
{
    struct event_identity *identity;
    const char *after = templates_match(&reader->parser->templates, &reader->event, reader->at, reader->end, &identity);
    if (!after)
        return false;
    record_event(reader->parser, &reader->event, identity, offset_of(reader, reader->at));
    reader->at = after;
    return true;
}

static bool step_event(struct chunk_reader *reader)
{
    struct trace_parser *parser = reader->parser;
    const struct json_scanner *scanner = &reader->event.scanner;
    if (reader->end - reader->at > 2 * PREFETCH_BYTES) /* the processor does not read ahead across pages */
        for (int ahead = PREFETCH_BYTES; ahead < PREFETCH_BYTES + 512; ahead += 64)
            __builtin_prefetch(reader->at + ahead);
    bool uses_templates = templates_are_wanted(&parser->templates);
    if (uses_templates && match_event(reader))
        return true;
    const char *after =
        event_scan(&reader->event, reader->at, reader->end, &parser->keys, uses_templates ? &reader->values : NULL);
    if (UNLIKELY(must_wait(reader, scanner, reader->at, MAX_EVENT_BYTES)))
        return false;
    if (after) {
        struct event_identity identity = {0};
        record_event(parser, &reader->event, &identity, offset_of(reader, reader->at));
        if (uses_templates && identity.is_complete && !scanner->lenient)
            templates_learn(&parser->templates, &reader->event, str_between(reader->at, after), &identity);
        reader->at = after;
        return true;
    }
    if (scanner->too_deep)
        return give_up(reader, FAILURE_NESTING);
    if (is_too_long(scanner, reader->at, MAX_EVENT_BYTES))
        return swallows_events(reader) ? start_resync(reader, false) : give_up(reader, FAILURE_SIZE);
    return start_resync(reader, scanner->hit_end);
}

static bool step_events(struct chunk_reader *reader)
{
    if (*reader->at == '{')
        return step_event(reader);
    return *reader->at == ']' ? enter(reader, STAGE_MEMBERS, reader->at + 1) : start_resync(reader, false);
}

static bool step_resync(struct chunk_reader *reader)
{
    for (const char *brace; (brace = find_brace(reader->at, reader->stop)); reader->at = brace + 1) {
        bool found = event_scan_candidate(&reader->event, brace, reader->end);
        reader->at = brace;
        if (must_wait(reader, &reader->event.scanner, brace, MAX_EVENT_BYTES))
            return false;
        if (found) {
            uint64_t from = reader->state->damage_offset;
            diagnose_loss(chunk_diagnostics(reader->chunk), DIAG_DAMAGED, from, offset_of(reader, brace) - from);
            return enter(reader, STAGE_EVENTS, brace);
        }
        if (reader->event.scanner.too_deep)
            return give_up(reader, FAILURE_NESTING);
    }
    reader->at = reader->stop;
    return true;
}

static bool step_skipping(struct chunk_reader *reader)
{
    struct parse_state *state = reader->state;
    for (; reader->at < reader->stop; reader->at++) {
        if (state->in_string) {
            const char *stop = find_string_stop(reader->at, reader->stop);
            if ((reader->at = MIN(stop, reader->stop)) == reader->stop)
                break;
            if (*stop == '\\' && stop + 1 == reader->end)
                return false;
            state->in_string = *stop != '"';
            reader->at += *stop == '\\' && stop + 1 < reader->end;
            continue;
        }
        char c = *reader->at;
        if (!state->depth && (c == ',' || c == '}' || c == ']'))
            return enter(reader, STAGE_MEMBERS, reader->at);
        state->in_string = c == '"';
        state->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (state->depth > MAX_NESTING)
            return give_up(reader, FAILURE_NESTING);
    }
    return true;
}

static void keep_member(struct chunk_reader *reader, struct json_token key, struct json_scanner scanner,
                        struct json_token value)
{
    struct trace_chunk *chunk = reader->chunk;
    if (scanner.lenient)
        diagnose(chunk_diagnostics(chunk), DIAG_REPAIRED, 1, offset_of(reader, reader->at));
    if (chunk->members.count >= MAX_KEPT_MEMBERS && !str_is(key.text, "baseTimeNanoseconds"))
        return; /* far more than a host keeps as properties */
    value.text = mapping_copy(chunk->pool, value.text);
    scanner.end = value.text.data + value.text.size;
    VEC_PUSH(chunk->pool, chunk->members, (struct header_member){text_clean(chunk->pool, key.text), scanner, value});
}

/* Scans a member's value, and returns NULL unless a comma or a closing brace follows. */
static const char *scan_member_value(struct json_scanner *scanner, const char *at, struct json_token *value)
{
    const char *after = scan_value(scanner, at, IN_OBJECT, 1, value);
    char next = (char)(after ? peek(scanner, skip_space(scanner, after)) : 0);
    return next == ',' || next == '}' ? after : NULL;
}

static bool step_members(struct chunk_reader *reader)
{
    if (*reader->at == '}')
        return enter(reader, STAGE_CLOSED, reader->at + 1);
    struct json_scanner scanner = {.end = reader->end - reader->at > MAX_MEMBER_BYTES ? reader->at + MAX_MEMBER_BYTES
                                                                                      : reader->end};
    struct json_token key, value;
    const char *start = scan_key(&scanner, reader->at, &key), *after = NULL;
    if (start && str_is(key.text, "traceEvents") && peek(&scanner, start) == '[') {
        reader->chunk->has_events_key = true;
        return enter(reader, STAGE_EVENTS, start + 1);
    }
    if (start && !(after = scan_member_value(&scanner, start, &value)) && !scanner.hit_end && !scanner.too_deep) {
        scanner.lenient = true;
        after = scan_member_value(&scanner, start, &value);
    }
    if (must_wait(reader, &scanner, reader->at, MAX_MEMBER_BYTES))
        return false;
    if (scanner.too_deep)
        return give_up(reader, FAILURE_NESTING);
    if (start && !scanner.lenient && is_too_long(&scanner, reader->at, MAX_MEMBER_BYTES))
        return enter(reader, STAGE_SKIPPING, start);
    if (!after)
        return start_resync(reader, scanner.hit_end);
    keep_member(reader, key, scanner, value);
    reader->at = after;
    return true;
}

/* A file that begins with an object is either a top-level object or a series of events, one to a line. It is a series
 * if that first object is itself an event. */
static bool step_start(struct chunk_reader *reader)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t left = (size_t)(reader->end - reader->at);
    if (memcmp(reader->at, byte_order_mark, MIN(left, 3)) == 0)
        return left >= 3 && enter(reader, STAGE_START, reader->at + 3);
    if (*reader->at == '[')
        return enter(reader, STAGE_EVENTS, reader->at + 1);
    if (*reader->at != '{')
        return give_up(reader, FAILURE_NOT_JSON);
    const char *end = left > MAX_SPLICE_BYTES ? reader->at + MAX_SPLICE_BYTES : reader->end;
    bool is_event = event_scan_candidate(&reader->event, reader->at, end);
    if (must_wait(reader, &reader->event.scanner, reader->at, MAX_SPLICE_BYTES))
        return false;
    reader->chunk->opens_object = !is_event;
    return is_event ? enter(reader, STAGE_EVENTS, reader->at) : enter(reader, STAGE_MEMBERS, reader->at + 1);
}

static bool step(struct chunk_reader *reader)
{
    enum parse_stage stage = reader->state->stage;
    if (stage == STAGE_RESYNC || stage == STAGE_SKIPPING)
        return reader->at < reader->stop && (stage == STAGE_RESYNC ? step_resync(reader) : step_skipping(reader));
    while (reader->at < reader->end && (is_space(*reader->at) || (*reader->at == ',' && stage != STAGE_START)))
        reader->at++;
    if (reader->at >= reader->stop)
        return false;
    switch (stage) {
    case STAGE_EVENTS:
        return step_events(reader);
    case STAGE_MEMBERS:
        return step_members(reader);
    case STAGE_START:
        return step_start(reader);
    case STAGE_CLOSED:
        return start_resync(reader, false);
    default:
        return false;
    }
}

struct trace_chunk *chunk_read(struct trace_parser *parser, struct pool *parent, const struct text_window *window,
                               struct parse_state state, uint64_t stop_offset)
{
    struct pool *pool = pool_new(parent);
    struct trace_chunk *chunk = NEW_ARRAY(pool, struct trace_chunk, 1);
    *chunk = (struct trace_chunk){.pool = pool, .first_offset = state.offset, .state = state};
    parser->chunk = chunk;
    parser->chunks_begun++;
    record_writer_begin_chunk(&parser->records, pool, &chunk->records);

    const char *text = window->text.data;
    struct chunk_reader reader = {.parser = parser, .chunk = chunk, .state = &chunk->state, .window = window};
    reader.at = text + (state.offset - window->offset);
    reader.stop = text + (stop_offset - window->offset);
    reader.end = text + window->text.size;
    while (step(&reader))
        ;
    chunk->state.offset = offset_of(&reader, reader.at);
    record_writer_end_chunk(&parser->records);
    return chunk;
}

uint64_t chunk_guess_start(const struct text_window *window, uint64_t offset, uint64_t stop_offset)
{
    const char *text = window->text.data, *end = text + window->text.size;
    const char *at = text + (offset - window->offset), *stop = text + (stop_offset - window->offset);
    struct json_event event;
    for (int guess = 0; guess < MAX_GUESSES && (at = find_brace(at, stop)); guess++, at++)
        if (event_scan_candidate(&event, at, end - at > MAX_SPLICE_BYTES ? at + MAX_SPLICE_BYTES : end))
            return window->offset + (uint64_t)(at - text);
    return NO_OFFSET;
}
