#include "processing/read/chrome_json/record.h"

#include <math.h>

enum { PS_PER_US_DIGITS = 6, MAX_SOURCES = 1 << 23 };

/* The event that is being turned into records. */
struct event_context {
    struct trace_parser *parser;
    const struct json_event *event;
    struct event_identity *identity;
    uint64_t offset;
    wide_t time_ps;
    bool repaired;
};

static void diagnose_event(const struct event_context *context, enum diagnostic_code code)
{
    diagnose(chunk_diagnostics(context->parser->chunk), code, 1, context->offset);
}

/* Hashes a value so that the way in which a string is escaped does not matter. */
HOT_INLINE uint64_t hash_value(const struct event_context *context, struct json_token token, uint64_t seed)
{
    if (token.type != TOKEN_ESCAPED)
        return hash_token_text(token.text, seed);
    return hash_token_text(value_text(&context->parser->identities.scratch, context->event->scanner, token), seed);
}

static void enter_label(struct trace_parser *parser, struct cached_label *label)
{
    label->in_chunk = (struct chunk_position){parser->chunks_begun, (uint32_t)parser->chunk->labels.count};
    VEC_PUSH(parser->chunk->pool, parser->chunk->labels, label->label);
}

static void enter_source(struct trace_parser *parser, struct cached_source *source)
{
    struct trace_chunk *chunk = parser->chunk;
    if (chunk->sources.count == MAX_SOURCES)
        fail(ERR_LIMIT, "it has more than %d threads and counters", MAX_SOURCES);
    source->in_chunk = (struct chunk_position){parser->chunks_begun, (uint32_t)chunk->sources.count};
    VEC_PUSH(chunk->pool, chunk->sources,
             (struct record_source){.type = source->type,
                                    .pid = text_copy(chunk->pool, str_of(source->pid)),
                                    .tid = text_copy(chunk->pool, str_of(source->tid))});
}

/* What a record holds beside its time, its offset and its source. */
struct record_contents {
    enum record_type type;
    unsigned flags;
    uint32_t label;
    uint64_t tag;
    union {
        uint64_t id; /* or a duration */
        double value;
    };
};

/* Returns the record's source. */
HOT_INLINE struct record_source *add_record(const struct event_context *context, struct cached_source *cached,
                                            struct record_contents contents)
{
    struct trace_parser *parser = context->parser;
    struct trace_chunk *chunk = parser->chunk;
    if (UNLIKELY(cached->in_chunk.chunk != parser->chunks_begun))
        enter_source(parser, cached);
    if (UNLIKELY(chunk->record_count++ == 0))
        chunk->first_time_ps = context->time_ps;
    wide_t time = context->time_ps - chunk->first_time_ps;
    bool is_far = time != (int64_t)time;
    if (UNLIKELY(is_far)) {
        time = chunk->far_times.count;
        VEC_PUSH(chunk->pool, chunk->far_times, context->time_ps);
    }
    if (UNLIKELY(contents.tag >= WIDE_TAG))
        VEC_PUSH(chunk->pool, chunk->wide_tags, contents.tag);
    *record_writer_next(&parser->records) =
        (struct trace_record){.time = (int64_t)time,
                              .id = contents.id,
                              .tag = (uint32_t)MIN(contents.tag, WIDE_TAG),
                              .offset = (uint32_t)(context->offset - chunk->first_offset),
                              .label = contents.label,
                              .has_far_time = is_far,
                              .source = cached->in_chunk.position,
                              .type = contents.type,
                              .flags = contents.flags};
    struct record_source *source = &chunk->sources.items[cached->in_chunk.position];
    source->row_count += contents.type != RECORD_END && contents.type != RECORD_FLOW;
    chunk->edge_count += contents.type == RECORD_BEGIN || contents.type == RECORD_END;
    chunk->flow_count += contents.type == RECORD_FLOW;
    return source;
}

/* Whether the event has a field that is read for each record, and that an identity does not stand for. */
static bool has_rare_field(const struct json_event *event)
{
    return event_has(event, FIELD_ID2) || event_has(event, FIELD_SCOPE) || event_has(event, FIELD_BIND_ID);
}

/* Hashes the id of a flow or an async span. With `own_process`, a plain `id` is valid only within its process. */
static uint64_t hash_id(const struct event_context *context, bool own_process)
{
    const struct json_event *event = context->event;
    struct json_token id = event_field(event, FIELD_ID);
    if (event_has(event, FIELD_ID2)) {
        id = value_member(event->scanner, event->fields[FIELD_ID2], "global");
        if ((own_process = id.type == TOKEN_ABSENT))
            id = value_member(event->scanner, event->fields[FIELD_ID2], "local");
    }
    uint64_t hash = hash_value(context, id, hash_value(context, event_field(event, FIELD_CATEGORY), 0));
    if (event_has(event, FIELD_SCOPE))
        hash = hash_value(context, event->fields[FIELD_SCOPE], hash);
    return own_process ? hash_value(context, event_field(event, FIELD_PID), hash + 1) : hash;
}

static void identify_flow(const struct event_context *context)
{
    const struct json_event *event = context->event;
    struct event_identity *identity = context->identity;
    identity->thread = identity_find_thread(&context->parser->identities, event, SOURCE_THREAD);
    identity->category_hash = hash_value(context, event_field(event, FIELD_CATEGORY), 0);
    identity->flow_flags =
        (identity->phase != 'f' ? RECORD_IS_SOURCE : 0) | (identity->phase != 's' ? RECORD_IS_SINK : 0);
    if (identity->phase == 'f' && !str_is(event_field(event, FIELD_BINDING).text, "e"))
        identity->flow_flags |= RECORD_BINDS_TO_NEXT;
    identity->is_complete = !has_rare_field(event);
}

HOT_INLINE void add_flow(const struct event_context *context)
{
    const struct event_identity *identity = context->identity;
    if (!identity->is_complete)
        identify_flow(context);
    uint64_t id = identity->is_complete
                      ? hash_value(context, event_field(context->event, FIELD_ID), identity->category_hash)
                      : hash_id(context, false);
    add_record(context, identity->thread,
               (struct record_contents){.type = RECORD_FLOW, .id = id, .flags = identity->flow_flags});
}

HOT_INLINE double number_at(const struct json_event *event, enum key key)
{
    double number;
    return event->key_bits & KEY_BIT(key) && value_double(event->arguments[key], &number) ? number : NAN;
}

/* The sample's record directly follows the record of its event, which is how place.c finds the sample's origin. */
static void add_memory_sample(const struct event_context *context, const struct label *label)
{
    const struct json_event *event = context->event;
    wide_t address;
    struct memory_arguments arguments = {
        .allocated_bytes = number_at(event, KEY_BYTES_IN_USE),
        .reserved_bytes = number_at(event, KEY_BYTES_RESERVED),
        .bytes = number_at(event, KEY_BYTES_CHANGED),
        .fragmentation = number_at(event, KEY_FRAGMENTATION),
        .address = value_scaled(event_argument(event, KEY_ADDRESS), 0, &address) ? (uint64_t)address : NO_ADDRESS,
    };
    struct memory_event memory;
    double bytes;
    if (!memory_event_make(label, arguments, &memory, &bytes))
        return;
    add_record(context, context->identity->allocator, (struct record_contents){.type = RECORD_SAMPLE, .value = bytes});
    VEC_PUSH(context->parser->chunk->pool, context->parser->chunk->memory, memory);
}

static void add_counter(const struct event_context *context)
{
    const struct json_event *event = context->event;
    size_t before = context->parser->chunk->record_count;
    double value;
    for (struct json_items args = items_of(event->scanner, event_field(event, FIELD_ARGS));
         args.is_object && items_take(&args);)
        if (value_double(args.value, &value))
            add_record(context, identity_find_counter(&context->parser->identities, event, args.key),
                       (struct record_contents){.type = RECORD_SAMPLE, .value = value});
    if (context->parser->chunk->record_count == before)
        diagnose_event(context, DIAG_UNSUPPORTED_EVENTS);
}

/* The tag comes from the first of the keys, in the order of enum key, that holds a number. */
HOT_INLINE uint64_t find_tag(const struct json_event *event, enum kind kind)
{
    uint64_t keys = KEY_BIT(KEY_CORRELATION) | KEY_BIT(KEY_SEQUENCE) |
                    (kind == KIND_OP || kind == KIND_SPAN ? KEY_BIT(KEY_RUN) : 0);
    wide_t id;
    for (keys &= event->key_bits; keys; keys &= keys - 1)
        if (value_scaled(event->arguments[__builtin_ctzll(keys)], 0, &id))
            return (uint64_t)id + 1;
    return 0;
}

static void add_bound_flow(const struct event_context *context)
{
    const struct json_event *event = context->event;
    unsigned flags = (str_is(event_field(event, FIELD_FLOW_OUT).text, "true") ? RECORD_IS_SOURCE : 0) |
                     (str_is(event_field(event, FIELD_FLOW_IN).text, "true") ? RECORD_IS_SINK : 0);
    if (flags)
        add_record(context, identity_find_thread(&context->parser->identities, event, SOURCE_THREAD),
                   (struct record_contents){.type = RECORD_FLOW,
                                            .id = hash_value(context, event->fields[FIELD_BIND_ID], 1),
                                            .flags = flags | RECORD_BINDS_TO_NEXT});
}

static bool add_device_duration(const struct event_context *context)
{
    struct trace_chunk *chunk = context->parser->chunk;
    wide_t duration_ps;
    if (!value_scaled(context->event->arguments[KEY_DEVICE_DURATION], 0, &duration_ps) || duration_ps < 0)
        return false;
    VEC_PUSH(chunk->pool, chunk->device_durations, (uint64_t)MIN(duration_ps, TIME_LIMIT_PS));
    return true;
}

static void identify_labelled(const struct event_context *context, enum record_type type, bool is_async)
{
    struct identity_cache *cache = &context->parser->identities;
    struct event_identity *identity = context->identity;
    identity->label = identity_find_label(cache, context->event);
    identity->thread =
        identity_find_thread(cache, context->event, is_async ? SOURCE_ASYNC : identity->label->source_type);
    if (identity->label->kind == KIND_ALLOCATION && type == RECORD_SPAN)
        identity->allocator = identity_find_allocator(cache, context->event);
    identity->is_complete = !is_async && !has_rare_field(context->event);
}

/* `amount` is a span's duration, or the id of a begin or an end. */
HOT_INLINE void add_labelled(struct event_context *context, enum record_type type, bool is_async, uint64_t amount)
{
    const struct json_event *event = context->event;
    const struct event_identity *identity = context->identity;
    if (!identity->is_complete)
        identify_labelled(context, type, is_async);
    struct cached_label *label = identity->label;
    if (UNLIKELY(label->in_chunk.chunk != context->parser->chunks_begun))
        enter_label(context->parser, label);
    context->repaired |= label->is_repaired;

    unsigned flags = (event->key_bits & KEY_BIT(KEY_CORRELATION) ? RECORD_HAS_CORRELATION : 0) |
                     (event->key_bits ? RECORD_HAS_ARGS : 0);
    if (event->key_bits & KEY_BIT(KEY_DEVICE_DURATION) && type == RECORD_SPAN && add_device_duration(context))
        flags |= RECORD_HAS_DEVICE_DURATION;
    struct record_source *source =
        add_record(context, identity->thread,
                   (struct record_contents){.type = type,
                                            .id = amount,
                                            .label = label->in_chunk.position,
                                            .tag = type == RECORD_END ? 0 : find_tag(event, label->kind),
                                            .flags = flags});
    source->role_bits |= 1U << label->role;
    source->has_counters |= (event->key_bits & COUNTER_KEYS) != 0;
    if (identity->allocator)
        add_memory_sample(context, label->label);
    if (event_has(event, FIELD_BIND_ID))
        add_bound_flow(context);
}

HOT_INLINE void add_complete(struct event_context *context)
{
    wide_t duration_ps;
    if (!value_scaled(context->event->fields[FIELD_DURATION], PS_PER_US_DIGITS, &duration_ps)) {
        diagnose_event(context, DIAG_UNTIMED_EVENTS);
        return;
    }
    if (duration_ps < 0)
        diagnose_event(context, DIAG_NEGATIVE_DURATION);
    add_labelled(context, RECORD_SPAN, false, (uint64_t)MAX(0, MIN(duration_ps, TIME_LIMIT_PS + 1)));
}

static void add_metadata(const struct event_context *context)
{
    const struct json_event *event = context->event;
    struct trace_chunk *chunk = context->parser->chunk;
    struct identity_cache *cache = &context->parser->identities;
    struct str name = event_field(event, FIELD_NAME).text;
    if (name.size > 32)
        return;
    struct trace_metadata metadata = {.pid = identity_copy_id(cache, chunk->pool, event, event_field(event, FIELD_PID)),
                                      .tid =
                                          identity_copy_id(cache, chunk->pool, event, event_field(event, FIELD_TID))};
    for (struct json_items args = items_of(event->scanner, event_field(event, FIELD_ARGS));
         args.is_object && items_take(&args);) {
        metadata.subject = text_format(chunk->pool, "%.*s.%.*s", (int)name.size, name.data, (int)args.key.text.size,
                                       args.key.text.data);
        metadata.value = identity_copy_id(cache, chunk->pool, event, args.value);
        VEC_PUSH(chunk->pool, chunk->metadata, metadata);
    }
}

/* Adds an event of any phase with a time, except a flow point or a complete event with a duration. */
static void add_other(struct event_context *context, char phase)
{
    enum record_type type = RECORD_SPAN;
    bool is_async = false;
    uint64_t id = 0;
    switch (phase) {
    case 'X': /* Chrome leaves out the duration of a span that never ended */
        type = RECORD_BEGIN;
        id = hash_number(context->offset);
        break;
    case 'B':
    case 'E': /* these pair within their track, whatever their id */
        type = phase == 'B' ? RECORD_BEGIN : RECORD_END;
        break;
    case 'i':
    case 'I':
    case 'R':
        break;
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        type = phase == 'b' || phase == 'S' ? RECORD_BEGIN : RECORD_END;
        is_async = true;
        id = hash_id(context, phase == 'b' || phase == 'e');
        break;
    case 'n':
    case 'T':
    case 'p':
        is_async = true;
        break;
    case 'C':
        add_counter(context);
        return;
    default:
        diagnose_event(context, DIAG_UNSUPPORTED_EVENTS);
        return;
    }
    add_labelled(context, type, is_async, id);
}

void record_event(struct trace_parser *parser, const struct json_event *event, struct event_identity *identity,
                  uint64_t offset)
{
    struct event_context context = {
        .parser = parser, .event = event, .identity = identity, .offset = offset, .repaired = event->scanner.lenient};
    if (!identity->is_complete)
        identity->phase = event_phase(event);
    char phase = identity->phase;
    parser->chunk->event_count += phase != 0;
    if (phase == 'M') {
        add_metadata(&context);
    } else if (!phase || !value_scaled(event_field(event, FIELD_TIME), PS_PER_US_DIGITS, &context.time_ps)) {
        if (event->field_bits) /* JAX ends its list with {} */
            diagnose_event(&context, phase ? DIAG_UNTIMED_EVENTS : DIAG_UNSUPPORTED_EVENTS);
    } else if (phase == 'X' && event_has(event, FIELD_DURATION)) {
        add_complete(&context);
    } else if (phase == 's' || phase == 't' || phase == 'f') {
        add_flow(&context);
    } else {
        add_other(&context, phase);
    }
    if (UNLIKELY(context.repaired))
        diagnose_event(&context, DIAG_REPAIRED);
}
