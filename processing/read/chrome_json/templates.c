#include "processing/read/chrome_json/templates.h"

#include "processing/read/chrome_json/pattern.h"

enum {
    MAX_TABLE_BYTES = 4 << 20,
    BYTES_PER_LOOKUP = 200, /* a long event is dear to learn, so its label must have come several times */
    MAX_LOOKUPS = 24,
    PREFETCHED_LINES = 7,
    JUDGED_TRIES = 4096,
    PAUSED_EVENTS = 8 * JUDGED_TRIES,
    HISTORY_SHIFT = 2 /* the last eight templates then have a part in TEMPLATE_GUESS_BITS */
};

/* The template's pattern follows it in memory. */
struct event_template {
    struct event_identity identity;
    uint64_t key_bits;
    uint32_t field_bits;
    uint32_t next; /* the template that followed this one the last time */
};

static struct event_template *template_at(const struct template_table *table, size_t offset)
{
    return (struct event_template *)(table->memory.items + offset);
}

static struct event_pattern *template_pattern(struct event_template *template)
{
    return (struct event_pattern *)(template + 1);
}

static uint32_t history_after(const struct template_table *table, uint32_t offset)
{
    return (table->history << HISTORY_SHIFT ^ offset * 0x9e3779b1 >> (32 - TEMPLATE_GUESS_BITS)) %
           COUNT_OF(table->guesses);
}

HOT_INLINE void note_template(struct template_table *table, uint32_t offset)
{
    if (table->last)
        template_at(table, table->last)->next = offset;
    table->guesses[table->history] = table->last = offset;
    table->history = history_after(table, offset);
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch(table->memory.items + table->guesses[table->history] + 64 * line);
}

static void note_miss(struct template_table *table)
{
    table->misses++;
    if (table->tries < JUDGED_TRIES)
        return;
    if (table->misses > table->tries / 3 * 2)
        table->paused_events = PAUSED_EVENTS;
    table->tries = table->misses = 0;
}

const char *templates_match(struct template_table *table, struct json_event *event, const char *at, const char *end,
                            struct event_identity **identity)
{
    end = end - at > MAX_PATTERN_BYTES ? at + MAX_PATTERN_BYTES : end;
    table->tries++;
    uint32_t offset = table->guesses[table->history];
    if (UNLIKELY(!offset) && table->last)
        offset = template_at(table, table->last)->next;
    const char *reached = NULL;
    for (int lookups = 0; offset && lookups < MAX_LOOKUPS; lookups++) {
        struct event_template *template = template_at(table, offset);
        __builtin_prefetch(&table->guesses[history_after(table, offset)]);
        struct pattern_mismatch mismatch;
        const char *after = pattern_match(template_pattern(template), at, end, event->tokens, &mismatch);
        if (after) {
            event->scanner = (struct json_scanner){.end = end};
            event->field_bits = template->field_bits;
            event->key_bits = template->key_bits;
            *identity = &template->identity;
            note_template(table, offset);
            return after;
        }
        if (!mismatch.in_event || (reached && mismatch.in_event <= reached))
            break;
        reached = mismatch.in_event;
        table->missing_prefix = pattern_hash_mismatch(template_pattern(template), &mismatch);
        offset = (uint32_t)map_get(&table->by_prefix, table->missing_prefix);
    }
    note_miss(table);
    return NULL;
}

/* Lists the holes of an event. Returns false if a value that each match must give does not fit a hole. */
static bool find_holes(const struct json_event *event, struct event_value *holes, size_t *count)
{
    for (const struct event_value *value = event->values->items; value < event->values->items + event->values->count;
         value++) {
        enum token_use use = identity_token_use(event, value->token);
        if (use != USE_IN_IDENTITY && pattern_hole_takes(value->value))
            holes[(*count)++] = *value;
        else if (use == USE_IN_RECORD)
            return false;
    }
    return true;
}

static void forget_templates(struct template_table *table)
{
    pool_release(table->pool, table->by_text.slots);
    pool_release(table->pool, table->by_prefix.slots);
    table->by_text = table->by_prefix = (struct map){0};
    table->memory.count = table->last = 0;
    memset(table->guesses, 0, sizeof table->guesses);
}

void templates_learn(struct template_table *table, const struct json_event *event, struct str text,
                     const struct event_identity *identity)
{
    struct event_value holes[MAX_LISTED_VALUES];
    size_t hole_count = 0;
    if (identity->label && identity->label->lookups * BYTES_PER_LOOKUP < text.size)
        return;
    if (text.size > MAX_PATTERN_BYTES || event->values->count == MAX_LISTED_VALUES ||
        !find_holes(event, holes, &hole_count))
        return;
    size_t bytes = sizeof(struct event_template) + pattern_bytes(text.size, hole_count);
    if (table->memory.count + bytes + table->by_prefix.capacity * sizeof(struct map_slot) > MAX_TABLE_BYTES)
        forget_templates(table);
    size_t alignment = _Alignof(struct event_template), offset = (table->memory.count / alignment + 1) * alignment;
    VEC_RESERVE(table->pool, table->memory, offset + bytes + PATTERN_VECTOR_BYTES);
    struct event_template *template = template_at(table, offset);
    *template = (struct event_template){
        .identity = *identity, .key_bits = event->key_bits, .field_bits = event->field_bits, .next = (uint32_t)offset};
    pattern_write(template_pattern(template), text, holes, hole_count);

    /* A known template is missed if it has not yet been entered under this prefix. */
    struct map_slot *known = map_claim(table->pool, &table->by_text, pattern_hash(template_pattern(template)));
    if (!known->value) {
        known->value = offset;
        table->memory.count = offset + bytes;
    }
    struct map_slot *entry = map_claim(table->pool, &table->by_prefix, table->missing_prefix);
    entry->value = entry->value ? entry->value : known->value;
    note_template(table, (uint32_t)known->value);
}
