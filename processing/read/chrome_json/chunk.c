/* The structure around events: the top-level object, the commas between events, and the way back in after damage.
 * Each step moves the cursor, or returns false because it needs text that the window does not hold yet. */
#include "processing/read/chrome_json/chunk.h"

#include "processing/io/mapping.h"

enum {
    MAX_MEMBER_BYTES = 4 << 20,
    MAX_KEPT_MEMBERS = 4096,
    MAX_SPLICE_BYTES = 1 << 20,
    MAX_GUESSES = 64,
    PREFETCH_BYTES = 2048
};

struct walk {
    struct parser *parser;
    struct chunk *chunk;
    struct cursor *cursor;
    const struct text_window *window;
    const char *at, *stop, *end;
    struct json_event event;
};

static uint64_t offset_of(const struct walk *walk, const char *at)
{
    return walk->window->offset + (uint64_t)(at - walk->window->text.data);
}

static bool enter(struct walk *walk, enum stage stage, const char *at)
{
    *walk->cursor = (struct cursor){.stage = stage};
    walk->at = at;
    return true;
}

static bool refuse(struct walk *walk, enum refusal refusal)
{
    *walk->cursor = (struct cursor){.stage = STAGE_REFUSED, .refusal = refusal};
    return false;
}

static bool get_lost(struct walk *walk, bool ran_out)
{
    *walk->cursor = (struct cursor){.stage = STAGE_LOST, .lost_from = offset_of(walk, walk->at), .ran_out = ran_out};
    walk->at++;
    return true;
}

/* Whether a scan that could take `limit` bytes from `from` was stopped by that, and not by the end of the text. */
static bool is_too_long(const struct scanner *scanner, const char *from, ptrdiff_t limit)
{
    return scanner->hit_end && scanner->end - from == limit;
}

static bool must_wait(const struct walk *walk, const struct scanner *scanner, const char *from, ptrdiff_t limit)
{
    return scanner->hit_end && !walk->window->is_last && !is_too_long(scanner, from, limit);
}

static const char *find_brace(const char *at, const char *stop)
{
    return at < stop ? memchr(at, '{', (size_t)(stop - at)) : NULL;
}

/* An event that broke off inside an array seems to hold all those after it. */
static bool swallows_events(struct walk *walk)
{
    const char *at = walk->at, *stop = at + MAX_SPLICE_BYTES;
    for (int guess = 0; guess < MAX_GUESSES && (at = find_brace(at + 1, stop)); guess++)
        if (event_scan_candidate(&walk->event, at, stop))
            return true;
    return false;
}

static bool step_event(struct walk *walk)
{
    const struct scanner *scanner = &walk->event.scanner;
    if (walk->end - walk->at > 2 * PREFETCH_BYTES) /* the processor does not read ahead across pages */
        for (int ahead = PREFETCH_BYTES; ahead < PREFETCH_BYTES + 320; ahead += 64)
            __builtin_prefetch(walk->at + ahead);
    const char *after = event_scan(&walk->event, walk->at, walk->end, &walk->parser->keys);
    if (UNLIKELY(must_wait(walk, scanner, walk->at, MAX_EVENT_BYTES)))
        return false;
    if (after) {
        record_event(walk->parser, &walk->event, offset_of(walk, walk->at));
        walk->at = after;
        return true;
    }
    if (scanner->too_deep)
        return refuse(walk, REFUSED_NESTING);
    if (is_too_long(scanner, walk->at, MAX_EVENT_BYTES))
        return swallows_events(walk) ? get_lost(walk, false) : refuse(walk, REFUSED_SIZE);
    return get_lost(walk, scanner->hit_end);
}

static bool step_events(struct walk *walk)
{
    if (*walk->at == '{')
        return step_event(walk);
    return *walk->at == ']' ? enter(walk, STAGE_MEMBERS, walk->at + 1) : get_lost(walk, false);
}

static bool step_lost(struct walk *walk)
{
    for (const char *brace; (brace = find_brace(walk->at, walk->stop)); walk->at = brace + 1) {
        bool found = event_scan_candidate(&walk->event, brace, walk->end);
        walk->at = brace;
        if (must_wait(walk, &walk->event.scanner, brace, MAX_EVENT_BYTES))
            return false;
        if (found) {
            uint64_t from = walk->cursor->lost_from;
            diagnose_loss(chunk_diagnostics(walk->chunk), DIAG_DAMAGED, from, offset_of(walk, brace) - from);
            return enter(walk, STAGE_EVENTS, brace);
        }
        if (walk->event.scanner.too_deep)
            return refuse(walk, REFUSED_NESTING);
    }
    walk->at = walk->stop;
    return true;
}

static bool step_skipping(struct walk *walk)
{
    struct cursor *cursor = walk->cursor;
    for (; walk->at < walk->stop; walk->at++) {
        if (cursor->in_string) {
            const char *stop = find_string_stop(walk->at, walk->stop);
            if ((walk->at = MIN(stop, walk->stop)) == walk->stop)
                break;
            if (*stop == '\\' && stop + 1 == walk->end)
                return false;
            cursor->in_string = *stop != '"';
            walk->at += *stop == '\\' && stop + 1 < walk->end;
            continue;
        }
        char c = *walk->at;
        if (!cursor->depth && (c == ',' || c == '}' || c == ']'))
            return enter(walk, STAGE_MEMBERS, walk->at);
        cursor->in_string = c == '"';
        cursor->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (cursor->depth > MAX_NESTING)
            return refuse(walk, REFUSED_NESTING);
    }
    return true;
}

static void keep_member(struct walk *walk, struct token key, struct scanner scanner, struct token value)
{
    struct chunk *chunk = walk->chunk;
    if (scanner.lenient)
        diagnose(chunk_diagnostics(chunk), DIAG_REPAIRED, 1, offset_of(walk, walk->at));
    if (chunk->members.count >= MAX_KEPT_MEMBERS && !str_is(key.text, "baseTimeNanoseconds"))
        return; /* far more than a host keeps as properties */
    value.text = mapping_copy(chunk->pool, value.text);
    scanner.end = value.text.data + value.text.size;
    VEC_PUSH(chunk->pool, chunk->members, (struct header_member){text_clean(chunk->pool, key.text), scanner, value});
}

/* A member's value, if what follows it can follow one. */
static const char *scan_member_value(struct scanner *scanner, const char *at, struct token *value)
{
    const char *after = scan_value(scanner, at, IN_OBJECT, 1, value);
    char next = (char)(after ? peek(scanner, skip_space(scanner, after)) : 0);
    return next == ',' || next == '}' ? after : NULL;
}

static bool step_members(struct walk *walk)
{
    if (*walk->at == '}')
        return enter(walk, STAGE_CLOSED, walk->at + 1);
    struct scanner scanner = {.end = walk->end - walk->at > MAX_MEMBER_BYTES ? walk->at + MAX_MEMBER_BYTES : walk->end};
    struct token key, value;
    const char *start = scan_key(&scanner, walk->at, &key), *after = NULL;
    if (start && str_is(key.text, "traceEvents") && peek(&scanner, start) == '[') {
        walk->chunk->has_events_key = true;
        return enter(walk, STAGE_EVENTS, start + 1);
    }
    if (start && !(after = scan_member_value(&scanner, start, &value)) && !scanner.hit_end && !scanner.too_deep) {
        scanner.lenient = true;
        after = scan_member_value(&scanner, start, &value);
    }
    if (must_wait(walk, &scanner, walk->at, MAX_MEMBER_BYTES))
        return false;
    if (scanner.too_deep)
        return refuse(walk, REFUSED_NESTING);
    if (start && !scanner.lenient && is_too_long(&scanner, walk->at, MAX_MEMBER_BYTES))
        return enter(walk, STAGE_SKIPPING, start);
    if (!after)
        return get_lost(walk, scanner.hit_end);
    keep_member(walk, key, scanner, value);
    walk->at = after;
    return true;
}

/* An object is the first of some events, one to a line, if it is an event itself. */
static bool step_start(struct walk *walk)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t left = (size_t)(walk->end - walk->at);
    if (memcmp(walk->at, mark, MIN(left, 3)) == 0)
        return left >= 3 && enter(walk, STAGE_START, walk->at + 3);
    if (*walk->at == '[')
        return enter(walk, STAGE_EVENTS, walk->at + 1);
    if (*walk->at != '{')
        return refuse(walk, REFUSED_NOT_JSON);
    const char *end = left > MAX_SPLICE_BYTES ? walk->at + MAX_SPLICE_BYTES : walk->end;
    bool is_event = event_scan_candidate(&walk->event, walk->at, end);
    if (must_wait(walk, &walk->event.scanner, walk->at, MAX_SPLICE_BYTES))
        return false;
    walk->chunk->opens_object = !is_event;
    return is_event ? enter(walk, STAGE_EVENTS, walk->at) : enter(walk, STAGE_MEMBERS, walk->at + 1);
}

static bool step(struct walk *walk)
{
    enum stage stage = walk->cursor->stage;
    if (stage == STAGE_LOST || stage == STAGE_SKIPPING)
        return walk->at < walk->stop && (stage == STAGE_LOST ? step_lost(walk) : step_skipping(walk));
    while (walk->at < walk->end && (is_space(*walk->at) || (*walk->at == ',' && stage != STAGE_START)))
        walk->at++;
    if (walk->at >= walk->stop)
        return false;
    switch (stage) {
    case STAGE_EVENTS:
        return step_events(walk);
    case STAGE_MEMBERS:
        return step_members(walk);
    case STAGE_START:
        return step_start(walk);
    case STAGE_CLOSED:
        return get_lost(walk, false);
    default:
        return false;
    }
}

/* The system aligns a block for huge pages only if it is a whole number of them. */
static void keep_records(struct chunk *chunk, const struct parser *parser)
{
    enum { HUGE_PAGE_BYTES = 2 << 20, POOL_HEADER_BYTES = 64 };
    size_t bytes = parser->records.count * sizeof *chunk->records,
           pages = (bytes + POOL_HEADER_BYTES) / HUGE_PAGE_BYTES;
    chunk->record_count = parser->records.count;
    chunk->records =
        pool_resize(chunk->pool, NULL, pages ? (pages + 1) * HUGE_PAGE_BYTES - POOL_HEADER_BYTES : bytes, 1);
    if (bytes)
        memcpy(chunk->records, parser->records.items, bytes);
}

struct chunk *chunk_read(struct parser *parser, struct pool *parent, const struct text_window *window,
                         struct cursor cursor, uint64_t stop_offset)
{
    struct pool *pool = pool_new(parent);
    struct chunk *chunk = NEW_ARRAY(pool, struct chunk, 1);
    *chunk = (struct chunk){.pool = pool, .first_offset = cursor.offset, .cursor = cursor};
    parser->chunk = chunk;
    parser->records.count = 0;
    parser->sources_by_hash = (struct map){0};

    const char *text = window->text.data;
    struct walk walk = {.parser = parser, .chunk = chunk, .cursor = &chunk->cursor, .window = window};
    walk.at = text + (cursor.offset - window->offset);
    walk.stop = text + (stop_offset - window->offset);
    walk.end = text + window->text.size;
    while (step(&walk))
        ;
    chunk->cursor.offset = offset_of(&walk, walk.at);

    keep_records(chunk, parser);
    pool_release(pool, parser->sources_by_hash.slots);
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
