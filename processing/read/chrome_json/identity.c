#include "processing/read/chrome_json/identity.h"

#include "processing/model/allocations.h"
#include "processing/semantics/classify/event.h"

enum { MAX_SAMPLE_NAME_BYTES = 1000 };

/* JSON keeps only a placeholder of the bytes that hold a memory breakdown. */
#define FACT_BITS ((KEY_BIT(FACT_COUNT) - 1) & ~KEY_BIT(FACT_MEMORY_BREAKDOWN))

#define RECORD_KEYS                                                                                                    \
    (KEY_BIT(KEY_CORRELATION) | KEY_BIT(KEY_SEQUENCE) | KEY_BIT(KEY_RUN) | KEY_BIT(KEY_DEVICE_DURATION) |              \
     KEY_BIT(KEY_BYTES_IN_USE) | KEY_BIT(KEY_BYTES_RESERVED) | KEY_BIT(KEY_BYTES_CHANGED) |                            \
     KEY_BIT(KEY_FRAGMENTATION) | KEY_BIT(KEY_ADDRESS))

static uint64_t label_fact_bits(const struct json_event *event)
{
    return event->key_bits & LABEL_KEYS ? event->key_bits & FACT_BITS : 0;
}

enum token_use identity_token_use(const struct json_event *event, size_t token)
{
    if (token < FIRST_ARGUMENT_TOKEN)
        return token == FIELD_TIME || token == FIELD_DURATION || token == FIELD_ID ? USE_IN_RECORD
               : token == FIELD_OTHER                                              ? USE_NONE
                                                                                   : USE_IN_IDENTITY;
    uint64_t bit = KEY_BIT(token - FIRST_ARGUMENT_TOKEN);
    return bit & RECORD_KEYS                                                                       ? USE_IN_RECORD
           : bit & (label_fact_bits(event) | KEY_BIT(KEY_ALLOCATOR) | KEY_BIT(KEY_ALLOCATOR_TYPE)) ? USE_IN_IDENTITY
                                                                                                   : USE_NONE;
}

HOT_INLINE uint64_t hash_token(struct json_token token, uint64_t seed)
{
    return hash_token_text(token.text, seed + token.type);
}

HOT_INLINE uint64_t hash_field(const struct json_event *event, enum event_field field, uint64_t seed)
{
    return hash_token(event_field(event, field), seed);
}

static bool is_host_work(const struct label *label)
{
    const unsigned kinds = KIND_BIT(KIND_PYTHON) | KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_LAUNCH) |
                           KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_STEP) | KIND_BIT(KIND_ALLOCATION) |
                           KIND_BIT(KIND_INPUT_STAGE);
    return label->traits & kinds && !text_starts(label->category, "mtia_"); /* MTIA's runtime runs on both sides */
}

HOT_INLINE bool pid_may_imply_category(const struct json_event *event)
{
    return !event_has(event, FIELD_CATEGORY) && event_field(event, FIELD_PID).type == TOKEN_STRING;
}

static struct cached_label *make_label(struct identity_cache *cache, const struct json_event *event, uint64_t fact_bits)
{
    enum { NAME = FACT_COUNT, CATEGORY, TEXT_COUNT };
    size_t bounds[TEXT_COUNT + 1] = {0};
    cache->scratch.size = 0;
    for (int i = 0; i < TEXT_COUNT; i++) {
        if (i >= NAME)
            value_add_text(&cache->scratch, event->scanner,
                           event_field(event, i == NAME ? FIELD_NAME : FIELD_CATEGORY));
        else if (fact_bits & KEY_BIT(i) &&
                 !(event->arguments[i].type == TOKEN_WORD && *event->arguments[i].text.data == 'n'))
            value_add_text(&cache->scratch, event->scanner, event->arguments[i]);
        bounds[i + 1] = cache->scratch.size;
    }
    struct label_draft draft = {0};
    for (int i = 0; i < TEXT_COUNT; i++)
        *(i == NAME       ? &draft.name
          : i == CATEGORY ? &draft.category
                          : &draft.facts[i]) =
            (struct str){buffer_str(&cache->scratch).data + bounds[i], bounds[i + 1] - bounds[i]};

    if (pid_may_imply_category(event))
        draft.category = str_of(category_implied_by_process(event->fields[FIELD_PID].text, draft.name));

    struct cached_label *cached = NEW(cache->pool, struct cached_label);
    cached->role = classify_category(draft.category, draft.name);
    cached->label = label_classify(cache->labels, &draft, cached->role, event->key_bits & KEY_BIT(KEY_CORRELATION));
    cached->source_type = cached->role == ROLE_THREAD && is_host_work(cached->label) ? SOURCE_HOST_WORK : SOURCE_THREAD;
    cached->kind = cached->label->kind;
    cached->is_repaired = cached->label->flags & LABEL_REPAIRED;
    return cached;
}

struct cached_label *identity_find_label(struct identity_cache *cache, const struct json_event *event)
{
    uint64_t fact_bits = label_fact_bits(event);
    uint64_t hash = fact_bits | (event->key_bits & KEY_BIT(KEY_CORRELATION));
    hash = hash_field(event, FIELD_CATEGORY, hash << 3);
    hash = hash_field(event, FIELD_NAME, hash);
    if (pid_may_imply_category(event))
        hash = hash_field(event, FIELD_PID, hash);
    for (uint64_t left = fact_bits; left; left &= left - 1)
        hash = hash_token(event->arguments[__builtin_ctzll(left)], hash);
    struct cached_label *cached = map_get_pointer(&cache->labels_by_hash, hash);
    if (UNLIKELY(!cached)) {
        cached = make_label(cache, event, fact_bits);
        map_claim(cache->pool, &cache->labels_by_hash, hash)->pointer = cached;
    }
    cached->lookups++;
    return cached;
}

const char *identity_copy_id(struct identity_cache *cache, struct pool *pool, const struct json_event *event,
                             struct json_token id)
{
    struct str text = id.text;
    if (id.type == TOKEN_NUMBER && text.size > 2 && memcmp(text.data + text.size - 2, ".0", 2) == 0)
        id.text.size -= 2;
    return text_clean(pool, value_text(&cache->scratch, event->scanner, id));
}

static struct cached_source *add_source(struct identity_cache *cache, const struct json_event *event, uint64_t hash,
                                        enum source_type type, const char *tid)
{
    struct cached_source *source = NEW(cache->pool, struct cached_source);
    *source = (struct cached_source){
        .type = type, .pid = identity_copy_id(cache, cache->pool, event, event_field(event, FIELD_PID)), .tid = tid};
    return map_claim(cache->pool, &cache->sources_by_hash, hash)->pointer = source;
}

struct cached_source *identity_find_thread(struct identity_cache *cache, const struct json_event *event,
                                           enum source_type type)
{
    struct json_token tid = event_field(event, type == SOURCE_ASYNC ? FIELD_CATEGORY : FIELD_TID);
    uint64_t hash = hash_token(tid, hash_field(event, FIELD_PID, (uint64_t)type << 32));
    struct cached_source *source = map_get_pointer(&cache->sources_by_hash, hash);
    return source ? source : add_source(cache, event, hash, type, identity_copy_id(cache, cache->pool, event, tid));
}

static void name_allocator(struct buffer *name, const struct json_event *event)
{
    struct buffer allocator = {.pool = name->pool};
    allocator_add_name(name, event_argument(event, KEY_ALLOCATOR_TYPE).text,
                       value_text(&allocator, event->scanner, event_argument(event, KEY_ALLOCATOR)));
    pool_release(name->pool, allocator.data);
}

/* A counter event named "queue" gives the name "queue" for the key "value", "queue depth" for the key "depth", and
 * "queue[3] depth" if the event has the id 3. */
static void name_counter(struct buffer *name, const struct json_event *event, struct json_token key)
{
    value_add_text(name, event->scanner, event_field(event, FIELD_NAME));
    if (event_has(event, FIELD_ID)) {
        buffer_add_char(name, '[');
        value_add_text(name, event->scanner, event->fields[FIELD_ID]);
        buffer_add_char(name, ']');
    }
    if (!name->size || !str_is(key.text, "value")) {
        name->size = MIN(name->size, MAX_SAMPLE_NAME_BYTES); /* the event's name is repeated for every key */
        if (name->size)
            buffer_add_char(name, ' ');
        value_add_text(name, event->scanner, key);
    }
}

struct cached_source *identity_find_allocator(struct identity_cache *cache, const struct json_event *event)
{
    uint64_t hash = hash_field(event, FIELD_PID, (uint64_t)SOURCE_MEMORY << 32);
    hash =
        hash_token(event_argument(event, KEY_ALLOCATOR_TYPE), hash_token(event_argument(event, KEY_ALLOCATOR), hash));
    struct cached_source *source = map_get_pointer(&cache->sources_by_hash, hash);
    if (source)
        return source;
    cache->scratch.size = 0;
    name_allocator(&cache->scratch, event);
    const char *name = text_clean(cache->pool, buffer_str(&cache->scratch));
    return add_source(cache, event, hash, SOURCE_MEMORY, allocator_track_name(cache->pool, name));
}

struct cached_source *identity_find_counter(struct identity_cache *cache, const struct json_event *event,
                                            struct json_token key)
{
    uint64_t hash = hash_field(event, FIELD_PID, (uint64_t)SOURCE_COUNTER << 32);
    hash = hash_token(key, hash_field(event, FIELD_ID, hash_field(event, FIELD_NAME, hash)));
    struct cached_source *source = map_get_pointer(&cache->sources_by_hash, hash);
    if (source)
        return source;
    cache->scratch.size = 0;
    name_counter(&cache->scratch, event, key);
    return add_source(cache, event, hash, SOURCE_COUNTER, text_clean(cache->pool, buffer_str(&cache->scratch)));
}
