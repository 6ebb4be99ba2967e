#include "processing/read/chrome_json/pattern.h"

#include "processing/io/mapping.h"

/* The bytes that stand for digits in a pattern's text. Each is the least digit that it allows, and valid JSON has no
 * byte below 9. */
enum { ANY_DIGIT = 0, NONZERO_DIGIT = 1 };
enum { SPARE_BYTES = 24, MAX_MISFITS = 16 };
_Static_assert(PATTERN_VECTOR_BYTES <= (int)MAPPING_PADDING, "a vector may be loaded at the end of the text");

static char *pattern_text(const struct event_pattern *pattern)
{
    return (char *)(pattern->holes + pattern->hole_count + 1);
}

/* Returns a bit for each byte of a vector at `at` that the pattern's `text` allows. */
HOT_INLINE uint32_t find_allowed_bytes(const char *text, const char *at)
{
    uint32_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < PATTERN_VECTOR_BYTES; i += 16) {
        __m128i wanted = _mm_loadu_si128((const __m128i *)(text + i)), zero = _mm_setzero_si128();
        __m128i range = _mm_subs_epu8(_mm_set1_epi8(9), wanted);
        __m128i least = _mm_add_epi8(wanted, _mm_and_si128(_mm_cmpgt_epi8(range, zero), _mm_set1_epi8('0')));
        __m128i excess = _mm_subs_epu8(_mm_sub_epi8(_mm_loadu_si128((const __m128i *)(at + i)), least), range);
        bits |= (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(excess, zero)) << i;
    }
#else
    for (int i = 0; i < PATTERN_VECTOR_BYTES; i++)
        bits |=
            (uint32_t)((uint8_t)text[i] <= NONZERO_DIGIT ? is_digit(at[i]) && at[i] - '0' >= text[i] : at[i] == text[i])
            << i;
#endif
    return bits;
}

/* Returns how many bytes the pattern's `text` allows, or anything from `size` on if it allows all. */
HOT_INLINE size_t count_allowed_bytes(const char *text, const char *at, size_t size)
{
    for (size_t count = 0; count < size; count += PATTERN_VECTOR_BYTES) {
        uint32_t refused = ~find_allowed_bytes(text + count, at + count);
        if (refused)
            return count + (size_t)__builtin_ctz(refused);
    }
    return size;
}

/* Returns the end of the value in a hole, or NULL. The caller checks what follows the value. */
HOT_INLINE const char *skip_hole(enum token_type type, const char *at, const char *end)
{
    if (type == TOKEN_STRING)
        return find_string_stop(at, end);
    struct json_scanner scanner = {.end = end};
    struct json_token number;
    return is_digit(*at) || *at == '-' ? scan_value(&scanner, at, IN_OBJECT, 0, &number) : NULL;
}

bool pattern_hole_takes(struct json_token value)
{
    return value.type == TOKEN_STRING || value.type == TOKEN_NUMBER;
}

size_t pattern_bytes(size_t event_bytes, size_t hole_count)
{
    return sizeof(struct event_pattern) + (hole_count + 1) * sizeof(struct pattern_hole) + event_bytes + SPARE_BYTES;
}

static void write_shape(char *shape, struct json_token value)
{
    const char *text = value.text.data;
    for (size_t i = 0; i < value.text.size; i++)
        shape[i] = (char)(is_digit(text[i]) ? ANY_DIGIT : text[i]);
    size_t first = *text == '-';
    if (value.type == TOKEN_NUMBER && first + 1 < value.text.size && is_digit(text[first + 1]))
        shape[first] = NONZERO_DIGIT;
}

static void write_text(struct event_pattern *pattern, struct str event, const struct event_value *holes)
{
    pattern->size = (uint16_t)event.size;
    pattern->misfits = 0;
    memcpy(pattern_text(pattern), event.data, event.size);
    for (size_t i = 0; i < pattern->hole_count; i++) {
        struct json_token value = holes[i].value;
        size_t start = (size_t)(value.text.data - event.data);
        pattern->holes[i] = (struct pattern_hole){(uint16_t)start, (uint16_t)(start + value.text.size),
                                                  (uint8_t)value.type, (uint8_t)holes[i].token};
        write_shape(pattern_text(pattern) + start, value);
    }
}

void pattern_write(struct event_pattern *pattern, struct str event, const struct event_value *holes, size_t hole_count)
{
    memset(pattern, 0, pattern_bytes(event.size, hole_count));
    pattern->capacity = (uint16_t)(event.size + SPARE_BYTES);
    pattern->hole_count = (uint8_t)hole_count;
    pattern->holes[hole_count] = (struct pattern_hole){.start = UINT16_MAX, .end = UINT16_MAX};
    write_text(pattern, event, holes);
}

/* `event` must match the pattern. */
static void take_shapes(struct event_pattern *pattern, struct str event)
{
    struct event_value holes[MAX_LISTED_VALUES];
    const char *at = event.data, *end = at + event.size;
    pattern->misfits = 0;
    for (size_t i = 0; i < pattern->hole_count; i++) {
        const struct pattern_hole *hole = &pattern->holes[i];
        const char *first = at + hole->start - (i ? hole[-1].end : 0);
        if (first >= end || !(at = skip_hole(hole->type, first, end)) || at >= end)
            return; /* the file has changed */
        holes[i] = (struct event_value){{str_between(first, at), hole->type}, hole->token};
    }
    if (event.size <= pattern->capacity)
        write_text(pattern, event, holes);
}

const char *pattern_match(struct event_pattern *pattern, const char *at, const char *end, struct json_token *tokens,
                          struct pattern_mismatch *mismatch)
{
    const char *text = pattern_text(pattern), *first = at;
    const struct pattern_hole *hole = pattern->holes;
    size_t size = pattern->size, done = 0; /* `at` is the place in the event of the pattern's byte `done` */
    for (;; done = hole++->end) {
        if (UNLIKELY(end - at < (ptrdiff_t)(size - done))) {
            mismatch->in_event = NULL;
            return NULL;
        }
        size_t reached = done + count_allowed_bytes(text + done, at, size - done);
        for (; hole->end < reached; hole++)
            tokens[hole->token] =
                (struct json_token){{at + (hole->start - done), (size_t)hole->end - hole->start}, hole->type};
        if (reached >= size)
            break;
        at += MIN(reached, hole->start) - done;
        const char *after = reached < hole->start ? NULL : skip_hole(hole->type, at, end);
        if (!after) {
            *mismatch = (struct pattern_mismatch){at, MIN(reached, hole->start), (size_t)(hole - pattern->holes)};
            return NULL;
        }
        tokens[hole->token] = (struct json_token){str_between(at, after), hole->type};
        at = after;
    }
    at += size - done;
    pattern->misfits = done ? pattern->misfits + 1 : 0;
    if (UNLIKELY(pattern->misfits == MAX_MISFITS))
        take_shapes(pattern, str_between(first, at));
    return at;
}

static uint64_t hash_prefix(const struct event_pattern *pattern, size_t size, size_t hole_count, uint64_t hash)
{
    const char *text = pattern_text(pattern);
    size_t done = 0;
    for (const struct pattern_hole *hole = pattern->holes; hole < pattern->holes + hole_count; done = hole++->end)
        hash = hash_token_text(str_between(text + done, text + hole->start), hash);
    return hash_token_text(str_between(text + done, text + size), hash);
}

uint64_t pattern_hash(const struct event_pattern *pattern)
{
    return hash_prefix(pattern, pattern->size, pattern->hole_count, 0);
}

uint64_t pattern_hash_mismatch(const struct event_pattern *pattern, const struct pattern_mismatch *mismatch)
{
    return hash_prefix(pattern, mismatch->in_pattern, mismatch->holes_before, (uint8_t)*mismatch->in_event);
}
