/* value.h - the contents of a token: its text, its number, its members, or valid compact JSON.
 * Pass the scanner that found the token, because the repair of a token depends on the text that follows it. */
#pragma once

#include "processing/base/decimal.h"
#include "processing/base/word.h"
#include "processing/read/chrome_json/scan.h"

/* Appends the token's text: a string is decoded, an array or object becomes compact JSON, and anything else stays as
 * written. */
void value_add_text(struct buffer *out, struct json_scanner scanner, struct json_token token);
/* Returns the text that value_add_text() would append. The result is valid until `scratch` or the file's text changes.
 */
struct str value_text(struct buffer *scratch, struct json_scanner scanner, struct json_token token);

/* Adds valid JSON without white space. Integers beyond 2^53, NaN and the like become strings. */
void value_add_json(struct buffer *out, struct json_scanner scanner, struct json_token token);

/* The value of `count` digits, from 1 to 8, in a few multiplications. Eight bytes are loaded. */
HOT_INLINE uint64_t digits_value(const char *at, size_t count)
{
    uint64_t word = (load_word(at) & 0x0f0f0f0f0f0f0f0f) << 8 * (8 - count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (word * 10000 + (word >> 32)) & 0xffffffff;
}

/* The value of `count` digits, from 1 to 16. */
HOT_INLINE uint64_t whole_number_value(const char *at, size_t count)
{
    return count > 8 ? digits_value(at, count - 8) * 100000000 + digits_value(at + count - 8, 8)
                     : digits_value(at, count);
}

/* Works like decimal_parse(), for a `scale` up to 8. This and value_double() also accept numbers written as strings. */
HOT_INLINE bool value_scaled(struct json_token token, int scale, wide_t *value)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const char *at = token.text.data, *end = at + token.text.size, *point = token.text.size ? skip_digits(at, end) : at;
    size_t whole = (size_t)(point - at), places = point < end ? (size_t)(end - point) - 1 : 0;
    if (whole - 1 >= 16 || (point < end && (*point != '.' || skip_digits(point + 1, end) != end)))
        return decimal_parse(token.text, scale, value);
    bool rounds_up = places > (size_t)scale && point[1 + scale] >= '5'; /* JAX writes 17 digits */
    places = MIN(places, (size_t)scale);
    uint64_t fraction = places ? digits_value(point + 1, places) * powers[(size_t)scale - places] : 0;
    *value = (wide_t)whole_number_value(at, whole) * powers[scale] + fraction + rounds_up;
    return true;
}

/* The general case of value_double(). */
bool value_any_double(struct json_token token, double *value);

HOT_INLINE bool value_double(struct json_token token, double *value)
{
    const char *end = token.text.data + token.text.size;
    if (token.text.size - 1 >= 15) /* more digits may not fit a double */
        return value_any_double(token, value);
    const char *first = token.text.data + (*token.text.data == '-');
    if (first == end || skip_digits(first, end) != end)
        return value_any_double(token, value);
    double size = (double)(int64_t)whole_number_value(first, (size_t)(end - first));
    *value = first == token.text.data ? size : -size;
    return true;
}

/* An iterator over the items of an array or object. Any other token has no items. */
struct json_items {
    struct json_scanner scanner;
    const char *at;
    bool is_object, more;
    struct json_token key, value; /* set by items_take() */
};

struct json_items items_of(struct json_scanner scanner, struct json_token token);
bool items_take(struct json_items *items);

/* An object's member, or TOKEN_ABSENT. */
struct json_token value_member(struct json_scanner scanner, struct json_token object, const char *key);
