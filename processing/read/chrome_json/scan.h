/* scan.h - finds the tokens of JSON text in place, strictly or with the repairs that real traces need.
 *
 * Each function takes a position no later than `end`, and returns the position after what it read, or NULL. Up to
 * MAPPING_PADDING bytes past `end` are loaded, but never affect a result. */
#pragma once

#include "processing/base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MAX_NESTING = 128, MAX_EVENT_BYTES = 32 << 20 };

struct json_scanner {
    const char *end;
    bool lenient;
    bool hit_end;  /* more text might have given another result */
    bool too_deep; /* past MAX_NESTING */
};

enum token_type {
    TOKEN_ABSENT,
    TOKEN_STRING,  /* a string without escapes */
    TOKEN_ESCAPED, /* a string with escapes to decode */
    TOKEN_NUMBER,
    TOKEN_WORD, /* true, false or null */
    TOKEN_BARE, /* NaN, inf, or nothing at all */
    TOKEN_ARRAY,
    TOKEN_OBJECT
};

struct json_token {
    struct str text; /* without a string's quotes */
    enum token_type type;
};

/* Where a value stands, which tells a lenient scanner what may follow it. */
enum json_context { AS_KEY, IN_OBJECT, IN_ARRAY };

static inline bool token_is_string(struct json_token token)
{
    return token.type == TOKEN_STRING || token.type == TOKEN_ESCAPED;
}

static inline bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

HOT_INLINE const char *skip_space(const struct json_scanner *scanner, const char *at)
{
    while (at < scanner->end && (unsigned char)*at <= ' ' && is_space(*at))
        at++;
    return at;
}

/* The byte at `at`, or 0 at the end. */
HOT_INLINE char peek(struct json_scanner *scanner, const char *at)
{
    if (UNLIKELY(at >= scanner->end)) {
        scanner->hit_end = true;
        return 0;
    }
    return *at;
}

/* Finds the first quote, backslash or control character. The result is at or past `end` if there is none. */
HOT_INLINE const char *find_string_stop(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; at < end; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i edges =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
        unsigned stops = (unsigned)_mm_movemask_epi8(_mm_or_si128(edges, controls));
        if (stops)
            return at + __builtin_ctz(stops);
    }
#else
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
#endif
    return at;
}

HOT_INLINE const char *skip_digits(const char *at, const char *end)
{
#ifdef __SSE2__
    __m128i values = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8('0'));
    unsigned digits = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(values, _mm_set1_epi8(9)), values));
    at += __builtin_ctz(~digits);
    if (UNLIKELY(at > end))
        return end;
    if (digits != 0xffff)
        return at;
#endif
    while (at < end && is_digit(*at))
        at++;
    return at;
}

/* The general cases of the functions below. */
const char *scan_any_string(struct json_scanner *scanner, const char *at, enum json_context context,
                            struct json_token *token);
const char *scan_any_value(struct json_scanner *scanner, const char *at, enum json_context context, int depth,
                           struct json_token *token);

/* `at` is the opening quote. */
HOT_INLINE const char *scan_string(struct json_scanner *scanner, const char *at, enum json_context context,
                                   struct json_token *token)
{
    const char *stop = find_string_stop(at + 1, scanner->end);
    if (UNLIKELY(stop >= scanner->end || *stop != '"' || scanner->lenient))
        return scan_any_string(scanner, at, context, token);
    *token = (struct json_token){str_between(at + 1, stop), TOKEN_STRING};
    return stop + 1;
}

/* `depth` counts the arrays and objects around the value. */
HOT_INLINE const char *scan_value(struct json_scanner *scanner, const char *at, enum json_context context, int depth,
                                  struct json_token *token)
{
    char first = peek(scanner, at);
    if (first == '"')
        return scan_string(scanner, at, context, token);
    if (is_digit(first) && !scanner->lenient) {
        const char *after = first == '0' ? at + 1 : skip_digits(at, scanner->end);
        if (after + 1 < scanner->end && *after == '.' && is_digit(after[1]))
            after = skip_digits(after + 1, scanner->end);
        if (after < scanner->end && *after != '.' && (*after | 0x20) != 'e') {
            *token = (struct json_token){str_between(at, after), TOKEN_NUMBER};
            return after;
        }
    }
    return scan_any_value(scanner, at, context, depth, token);
}

/* Reads a key and its colon, and returns the start of the value. */
HOT_INLINE const char *scan_key(struct json_scanner *scanner, const char *at, struct json_token *key)
{
    if (peek(scanner, at) != '"' || !(at = scan_string(scanner, at, AS_KEY, key)))
        return NULL;
    if (UNLIKELY(peek(scanner, at) != ':') && peek(scanner, at = skip_space(scanner, at)) != ':')
        return NULL;
    return skip_space(scanner, at + 1);
}

/* Walks an array or an object:
 *
 *     for (bool more = items_begin(scanner, &at, '}'); more; more = items_next(scanner, &at, '}'))
 *
 * `at` starts at the opening bracket. The body reads one item and moves `at` past it, or sets it to NULL. After the
 * loop it is past the closing bracket, or NULL. */
HOT_INLINE bool items_begin(struct json_scanner *scanner, const char **at, char closer)
{
    *at = skip_space(scanner, *at + 1);
    bool empty = peek(scanner, *at) == closer;
    *at += empty;
    return !empty;
}

HOT_INLINE bool items_next(struct json_scanner *scanner, const char **at, char closer)
{
    if (UNLIKELY(!*at))
        return false;
    char next = peek(scanner, *at);
    if (next != ',')
        next = peek(scanner, *at = skip_space(scanner, *at));
    if (next != ',') {
        *at = next == closer ? *at + 1 : NULL;
        return false;
    }
    *at = skip_space(scanner, *at + 1);
    if (UNLIKELY(scanner->lenient) && peek(scanner, *at) == closer) {
        ++*at;
        return false;
    }
    return true;
}

/* Whether the text at `at` is one of the keys that events have, with its quotes and its colon. */
bool scan_sees_event_key(struct json_scanner *scanner, const char *at);
