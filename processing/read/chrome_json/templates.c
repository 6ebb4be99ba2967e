#include "processing/read/chrome_json/templates.h"

#include "processing/io/mapping.h"

enum {
    MAX_TABLE_BYTES = 4 << 20,
    MAX_TEMPLATE_BYTES = 16 << 10,
    BYTES_PER_LOOKUP = 200, /* a long event is dear to learn, so its label must have come several times */
    MAX_LOOKUPS = 24,
    VECTOR_BYTES = 32,
    JUDGED_TRIES = 4096,
    PAUSED_EVENTS = 8 * JUDGED_TRIES,
    HISTORY_SHIFT = 3 /* the last five templates then have a part in TEMPLATE_GUESS_BITS */
};
_Static_assert(VECTOR_BYTES <= (int)MAPPING_PADDING, "a vector may be loaded at the end of the text");

/* Some constant text, and the hole after it. */
struct template_part {
    uint16_t size;
    uint8_t type; /* TOKEN_NUMBER or TOKEN_STRING; TOKEN_ABSENT in the last part, which has no hole */
    uint8_t token;
};

/* The text follows the parts. Each hole is one byte of the text, its type, which no valid JSON contains. */
struct event_template {
    struct event_identity identity;
    uint64_t key_bits;
    uint32_t field_bits;
    uint32_t next; /* the template that followed this one the last time */
    uint32_t part_count;
    struct template_part parts[];
};

/* Where an event departs from a template. */
struct template_mismatch {
    const char *in_template, *in_event;
};

static struct event_template *template_at(const struct template_table *table, size_t offset)
{
    return (struct event_template *)(table->memory.items + offset);
}

static char *template_text(struct event_template *template)
{
    return (char *)(template->parts + template->part_count);
}

/* Each of these two returns a bit for each of the VECTOR_BYTES bytes at `at`. */

HOT_INLINE uint32_t find_differences(const char *at, const char *other)
{
#ifdef __SSE2__
    const __m128i *a = (const __m128i *)at, *b = (const __m128i *)other;
    uint32_t low = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a), _mm_loadu_si128(b)));
    uint32_t high = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a + 1), _mm_loadu_si128(b + 1)));
    return ~(low | high << 16);
#else
    uint32_t bits = 0;
    for (int i = 0; i < VECTOR_BYTES; i++)
        bits |= (uint32_t)(at[i] != other[i]) << i;
    return bits;
#endif
}

HOT_INLINE uint32_t find_digits(const char *at)
{
#ifdef __SSE2__
    const __m128i *bytes = (const __m128i *)at;
    const __m128i shift = _mm_set1_epi8(127 - '9'), below = _mm_set1_epi8(127 - 10); /* digits become 118 to 127 */
    uint32_t low = (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_add_epi8(_mm_loadu_si128(bytes), shift), below));
    uint32_t high = (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_add_epi8(_mm_loadu_si128(bytes + 1), shift), below));
    return low | high << 16;
#else
    uint32_t bits = 0;
    for (int i = 0; i < VECTOR_BYTES; i++)
        bits |= (uint32_t)is_digit(at[i]) << i;
    return bits;
#endif
}

/* Returns the position of the first difference among `size` bytes, or NO_DIFFERENCE. While the texts are equal, each
 * branch depends on `size` alone, which the processor knows long before it has compared them. */
#define NO_DIFFERENCE SIZE_MAX

HOT_INLINE size_t find_first_difference(const char *a, const char *b, size_t size)
{
    size_t at = 0;
    uint64_t differences;
    for (; size - at > VECTOR_BYTES; at += VECTOR_BYTES)
        if (UNLIKELY(differences = find_differences(a + at, b + at)))
            return at + (size_t)__builtin_ctzll(differences);
    differences = find_differences(a + at, b + at) & (((uint64_t)1 << (size - at)) - 1);
    return UNLIKELY(differences) ? at + (size_t)__builtin_ctzll(differences) : NO_DIFFERENCE;
}

/* Returns the size of a valid number that is shorter than a vector, or else 0. */
HOT_INLINE size_t measure_number(const char *at)
{
    uint64_t stops = ~(uint64_t)find_digits(at), points = ~find_differences(at, "................................");
    size_t sign = *at == '-';
    stops ^= sign;
    size_t whole_end = (size_t)__builtin_ctzll(stops);
    stops ^= stops & -stops & points & ~stops >> 1; /* a point that a digit follows is part of the number */
    size_t size = (size_t)__builtin_ctzll(stops);
    if (UNLIKELY((at[size] | 0x20) == 'e') && size + 2 < VECTOR_BYTES) {
        size_t first = size + 1 + (at[size + 1] == '-' || at[size + 1] == '+');
        size = is_digit(at[first]) ? first + (size_t)__builtin_ctzll(stops >> first) : VECTOR_BYTES;
    }
    bool has_leading_zero = (at[sign] == '0') & (whole_end > sign + 1);
    return UNLIKELY((whole_end == sign) | (size >= VECTOR_BYTES) | has_leading_zero) ? 0 : size;
}

HOT_INLINE const char *match_template(struct event_template *template, struct json_event *event, const char *at,
                                      const char *end, struct template_mismatch *mismatch)
{
    const char *text = template_text(template);
    for (const struct template_part *part = template->parts;; part++, text++) {
        size_t size = part->size;
        size_t equal = UNLIKELY(end - at < (ptrdiff_t)size) ? 0 : find_first_difference(text, at, size);
        if (UNLIKELY(equal != NO_DIFFERENCE)) {
            *mismatch = (struct template_mismatch){text + equal, at + equal};
            return NULL;
        }
        text += size;
        at += size;
        if (part->type == TOKEN_NUMBER) {
            if (UNLIKELY(!(size = measure_number(at)))) {
                *mismatch = (struct template_mismatch){text, at};
                return NULL;
            }
        } else if (part->type == TOKEN_STRING) {
            size = (size_t)(find_string_stop(at, end) - at);
        } else {
            return at;
        }
        event->tokens[part->token] = (struct json_token){{at, size}, part->type};
        at += size;
    }
}

static void note_template(struct template_table *table, uint32_t offset)
{
    if (table->last)
        template_at(table, table->last)->next = offset;
    table->guesses[table->history] = table->last = offset;
    table->history = (table->history << HISTORY_SHIFT ^ offset * 0x9e3779b1 >> (32 - TEMPLATE_GUESS_BITS)) %
                     COUNT_OF(table->guesses);
    for (size_t line = 0; line < 5; line++)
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
    end = end - at > MAX_TEMPLATE_BYTES ? at + MAX_TEMPLATE_BYTES : end;
    table->tries++;
    uint32_t offset = table->guesses[table->history];
    if (UNLIKELY(!offset) && table->last)
        offset = template_at(table, table->last)->next;
    const char *reached = NULL;
    for (int lookups = 0; offset && lookups < MAX_LOOKUPS; lookups++) {
        struct event_template *template = template_at(table, offset);
        struct template_mismatch mismatch;
        const char *after = match_template(template, event, at, end, &mismatch);
        if (after) {
            event->scanner = (struct json_scanner){.end = end};
            event->field_bits = template->field_bits;
            event->key_bits = template->key_bits;
            *identity = &template->identity;
            note_template(table, offset);
            return after;
        }
        if (mismatch.in_event >= end || (reached && mismatch.in_event <= reached))
            break;
        reached = mismatch.in_event;
        const char *text = template_text(template);
        table->missing_prefix = hash_bytes(text, (size_t)(mismatch.in_template - text), (uint8_t)*reached);
        offset = (uint32_t)map_get(&table->by_prefix, table->missing_prefix);
    }
    note_miss(table);
    return NULL;
}

static bool fits_hole(struct json_token value)
{
    return value.type == TOKEN_STRING ||
           (value.type == TOKEN_NUMBER && measure_number(value.text.data) == value.text.size);
}

/* Lists the holes of an event. Returns false if a value that each match must give does not fit a hole. */
static bool find_holes(const struct json_event *event, const struct event_value **holes, size_t *count)
{
    for (const struct event_value *value = event->values->items; value < event->values->items + event->values->count;
         value++) {
        enum token_use use = identity_token_use(event, value->token);
        if (use != USE_IN_IDENTITY && fits_hole(value->value))
            holes[(*count)++] = value;
        else if (use == USE_IN_RECORD)
            return false;
    }
    return true;
}

/* Returns the size of the template's text. */
static size_t write_parts(struct event_template *template, struct str event_text, const struct event_value **holes)
{
    char *text = template_text(template);
    const char *at = event_text.data;
    for (size_t i = 0; i < template->part_count; i++) {
        struct event_value hole = i + 1 < template->part_count
                                      ? *holes[i]
                                      : (struct event_value){.value.text.data = event_text.data + event_text.size};
        size_t size = (size_t)(hole.value.text.data - at);
        template->parts[i] = (struct template_part){(uint16_t)size, (uint8_t)hole.value.type, (uint8_t)hole.token};
        memcpy(text, at, size);
        text += size;
        *text++ = (char)hole.value.type;
        at += size + hole.value.text.size;
    }
    memset(text, 0, VECTOR_BYTES);
    return (size_t)(text - template_text(template));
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
    const struct event_value *holes[MAX_LISTED_VALUES];
    size_t hole_count = 0;
    if (identity->label && identity->label->lookups * BYTES_PER_LOOKUP < text.size)
        return;
    if (text.size > MAX_TEMPLATE_BYTES || event->values->count == MAX_LISTED_VALUES ||
        !find_holes(event, holes, &hole_count))
        return;
    size_t head_bytes = sizeof(struct event_template) + (hole_count + 1) * sizeof(struct template_part);
    size_t most_bytes = head_bytes + text.size + hole_count + 1 + VECTOR_BYTES;
    if (table->memory.count + most_bytes + table->by_prefix.capacity * sizeof(struct map_slot) > MAX_TABLE_BYTES)
        forget_templates(table);
    size_t alignment = _Alignof(struct event_template), offset = (table->memory.count / alignment + 1) * alignment;
    VEC_RESERVE(table->pool, table->memory, offset + most_bytes);
    struct event_template *template = template_at(table, offset);
    *template = (struct event_template){.identity = *identity,
                                        .key_bits = event->key_bits,
                                        .field_bits = event->field_bits,
                                        .next = (uint32_t)offset,
                                        .part_count = (uint32_t)hole_count + 1};
    size_t text_bytes = write_parts(template, text, holes);

    /* A known template is missed if it has not yet been entered under this prefix. */
    struct map_slot *known =
        map_claim(table->pool, &table->by_text, hash_bytes(template_text(template), text_bytes, 0));
    if (!known->value) {
        known->value = offset;
        table->memory.count = offset + head_bytes + text_bytes;
    }
    struct map_slot *entry = map_claim(table->pool, &table->by_prefix, table->missing_prefix);
    entry->value = entry->value ? entry->value : known->value;
    note_template(table, (uint32_t)known->value);
}
