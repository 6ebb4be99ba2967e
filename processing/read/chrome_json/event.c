#include "processing/read/chrome_json/event.h"

#define KEY_IS(key, name) ((key).size == sizeof(name) - 1 && memcmp((key).data, (name), sizeof(name) - 1) == 0)

static enum event_field rare_field(struct str key)
{
    return KEY_IS(key, "id2")           ? FIELD_ID2
           : KEY_IS(key, "scope")       ? FIELD_SCOPE
           : KEY_IS(key, "bind_id")     ? FIELD_BIND_ID
           : KEY_IS(key, "flow_in")     ? FIELD_FLOW_IN
           : KEY_IS(key, "flow_out")    ? FIELD_FLOW_OUT
           : KEY_IS(key, "traceEvents") ? FIELD_TRACE_EVENTS
                                        : FIELD_OTHER;
}

HOT_INLINE enum event_field field_named(struct str key)
{
    if (key.size == 2)
        return KEY_IS(key, "ph")   ? FIELD_PHASE
               : KEY_IS(key, "ts") ? FIELD_TIME
               : KEY_IS(key, "id") ? FIELD_ID
               : KEY_IS(key, "bp") ? FIELD_BINDING
                                   : FIELD_OTHER;
    return KEY_IS(key, "cat")    ? FIELD_CATEGORY
           : KEY_IS(key, "pid")  ? FIELD_PID
           : KEY_IS(key, "tid")  ? FIELD_TID
           : KEY_IS(key, "dur")  ? FIELD_DURATION
           : KEY_IS(key, "name") ? FIELD_NAME
           : KEY_IS(key, "args") ? FIELD_ARGS
                                 : rare_field(key);
}

HOT_INLINE enum key key_named(struct key_cache *cache, struct str name)
{
    uint64_t hash = hash_token_text(name, 0) | 1;
    size_t slot = (hash >> 32) % KEY_CACHE_SLOTS;
    if (UNLIKELY(cache->hashes[slot] != hash)) {
        cache->hashes[slot] = hash;
        cache->keys[slot] = (uint8_t)classify_key(name);
    }
    return cache->keys[slot];
}

/* A position among the members of an event, or of its arguments. */
struct member_cursor {
    const char *at; /* after the closing brace at the end, and NULL after an error */
    unsigned state, meaning;
    bool has_key;
};

HOT_INLINE bool prefix_matches(const struct key_prefix *prefix, const char *at)
{
#ifdef __SSE2__
    const __m128i *a = (const __m128i *)prefix->text, *b = (const __m128i *)at;
    uint64_t low = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a), _mm_loadu_si128(b)));
    uint64_t high = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a + 1), _mm_loadu_si128(b + 1)));
    return (unsigned)prefix->size - 1 < (unsigned)__builtin_ctzll(~(low | high << 16));
#else
    return prefix->size && memcmp(prefix->text, at, prefix->size) == 0;
#endif
}

static void learn_prefix(struct key_prefix_table *table, unsigned state, struct str text, struct member_cursor next)
{
    struct key_prefix *ways = table->prefixes[state], *prefix = ways;
    while (prefix < ways + PREFIX_WAYS && prefix->size)
        prefix++;
    if (prefix == ways + PREFIX_WAYS)
        prefix = &ways[table->learned++ % PREFIX_WAYS];
    *prefix =
        (struct key_prefix){.size = (uint8_t)text.size, .meaning = (uint8_t)next.meaning, .state = (uint8_t)next.state};
    memcpy(prefix->text, text.data, text.size);
}

static struct member_cursor scan_prefix(struct json_scanner *scanner, const char *from, unsigned state,
                                        struct key_cache *keys, bool in_arguments)
{
    struct member_cursor next = {.at = from};
    struct json_token name;
    if (!(state ? items_next(scanner, &next.at, '}') : items_begin(scanner, &next.at, '}')) ||
        !(next.at = scan_key(scanner, next.at, &name)))
        return next;
    next.has_key = true;
    next.meaning = in_arguments && keys ? (unsigned)key_named(keys, name.text) : (unsigned)field_named(name.text);
    next.state = 1 + (unsigned)(hash_token_text(name.text, 0) % (PREFIX_STATES - 1));
    if (keys && !scanner->lenient && next.at - from <= PREFIX_BYTES)
        learn_prefix(in_arguments ? &keys->arguments : &keys->fields, state, str_between(from, next.at), next);
    return next;
}

/* Advances from an opening brace, or from the end of a value, to the start of the next value. */
HOT_INLINE bool next_member(struct json_scanner *scanner, struct member_cursor *members, struct key_cache *keys,
                            bool in_arguments)
{
    const char *at = members->at;
    if (UNLIKELY(!at))
        return false;
    if (keys && !scanner->lenient && scanner->end - at > PREFIX_BYTES) {
        if (*at == '}') {
            members->at++;
            return false;
        }
        const struct key_prefix *prefix = (in_arguments ? &keys->arguments : &keys->fields)->prefixes[members->state];
        for (int way = 0; way < PREFIX_WAYS; way++, prefix++)
            if (prefix_matches(prefix, at) && (unsigned char)at[prefix->size] > ' ') {
                *members = (struct member_cursor){at + prefix->size, prefix->state, prefix->meaning, true};
                return true;
            }
    }
    *members = scan_prefix(scanner, at, members->state, keys, in_arguments);
    return members->has_key;
}

HOT_INLINE const char *scan_token(struct json_event *event, const char *at, int depth, size_t token)
{
    at = scan_value(&event->scanner, at, IN_OBJECT, depth, &event->tokens[token]);
    struct event_values *values = event->values;
    if (values && at && values->count < MAX_LISTED_VALUES)
        values->items[values->count++] = (struct event_value){event->tokens[token], token};
    return at;
}

HOT_INLINE const char *scan_arguments(struct json_event *event, const char *at, struct key_cache *keys)
{
    struct member_cursor members = {.at = at};
    uint64_t key_bits = 0;
    while (next_member(&event->scanner, &members, keys, true)) {
        key_bits |= KEY_BIT(members.meaning);
        members.at = scan_token(event, members.at, 2, FIRST_ARGUMENT_TOKEN + members.meaning);
    }
    event->key_bits = key_bits;
    if (members.at)
        event->fields[FIELD_ARGS] = (struct json_token){str_between(at, members.at), TOKEN_OBJECT};
    return members.at;
}

static const char *scan_fields(struct json_event *event, const char *at, struct key_cache *keys)
{
    struct json_scanner *scanner = &event->scanner;
    struct member_cursor members = {.at = at};
    uint32_t field_bits = 0;
    event->key_bits = 0;
    while (next_member(scanner, &members, keys, false)) {
        enum event_field field = members.meaning;
        bool is_spliced = scanner->lenient && field != FIELD_OTHER && field_bits >> field & 1;
        if (UNLIKELY(field == FIELD_TRACE_EVENTS || is_spliced))
            return NULL;
        field_bits |= 1U << field;
        if (field == FIELD_ARGS && keys && peek(scanner, members.at) == '{')
            members.at = scan_arguments(event, members.at, keys);
        else
            members.at = scan_token(event, members.at, 1, field);
    }
    event->field_bits = field_bits;
    return members.at;
}

static const char *scan_strictly(struct json_event *event, const char *at, const char *end, struct key_cache *keys)
{
    event->scanner = (struct json_scanner){.end = end - at > MAX_EVENT_BYTES ? at + MAX_EVENT_BYTES : end};
    return scan_fields(event, at, keys);
}

static const char *scan_again_leniently(struct json_event *event, const char *at, struct key_cache *keys)
{
    if (event->scanner.hit_end || event->scanner.too_deep)
        return NULL;
    event->scanner.lenient = true;
    return scan_fields(event, at, keys);
}

const char *event_scan(struct json_event *event, const char *at, const char *end, struct key_cache *keys,
                       struct event_values *values)
{
    if ((event->values = values))
        values->count = 0;
    const char *after = scan_strictly(event, at, end, keys);
    return after ? after : scan_again_leniently(event, at, keys);
}

/* A lenient scan stops at the next key that belongs to an event. It is also started only at such a key, which keeps the
 * search for an event linear. */
const char *event_scan_candidate(struct json_event *event, const char *at, const char *end)
{
    event->values = NULL;
    const char *after = scan_strictly(event, at, end, NULL);
    if (!after && scan_sees_event_key(&event->scanner, skip_space(&event->scanner, at + 1)))
        after = scan_again_leniently(event, at, NULL);
    return after && event_phase(event) && (event_has(event, FIELD_TIME) || event_phase(event) == 'M') ? after : NULL;
}
