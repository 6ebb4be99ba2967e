#include "processing/read/chrome_json/value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "processing/base/json_writer.h"

/* The code unit of a \uXXXX at `at`, or -1. */
static long code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    long unit = 0;
    for (int i = 2; i < 6; i++) {
        char c = at[i];
        if (!isxdigit((unsigned char)c))
            return -1;
        unit = unit * 16 + (is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return unit;
}

static void add_code_point(struct buffer *out, long point)
{
    static const unsigned char prefixes[] = {0, 0xc0, 0xe0, 0xf0};
    int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_add_char(out, (char)(prefixes[tail] | point >> 6 * tail));
    while (tail--)
        buffer_add_char(out, (char)(0x80 | (point >> 6 * tail & 0x3f)));
}

static const char *add_escape(struct buffer *out, const char *at, const char *end)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    long unit = code_unit(at, end);
    if (unit < 0) {
        char letter = at[at + 1 < end];
        const char *known = letter ? strchr(letters, letter) : NULL;
        buffer_add_char(out, (char)(known ? meanings[known - letters] : letter));
        return MIN(at + 2, end);
    }
    long low = unit >> 10 == 0x36 ? code_unit(at + 6, end) : -1;
    if (low >= 0 && low >> 10 == 0x37) {
        add_code_point(out, 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff));
        return at + 12;
    }
    add_code_point(out, unit >> 11 == 0x1b ? 0xfffd : unit);
    return at + 6;
}

static void add_unescaped(struct buffer *out, struct str text)
{
    const char *at = text.data, *end = at + text.size;
    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at))); at = add_escape(out, slash, end))
        buffer_add(out, str_between(at, slash));
    buffer_add(out, str_between(at, end));
}

static void add_quoted(struct buffer *out, struct json_token token)
{
    if (token.type != TOKEN_ESCAPED) {
        json_quote(out, token.text);
        return;
    }
    struct buffer plain = {.pool = out->pool};
    add_unescaped(&plain, token.text);
    json_quote(out, buffer_str(&plain));
    pool_release(plain.pool, plain.data);
}

static bool is_beyond_double(struct json_token number)
{
    wide_t value;
    double rounded;
    struct str text = number.text;
    if (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size))
        return !value_double(number, &rounded);
    if (text.size < 16 || !decimal_parse(text, 0, &value))
        return false;
    if (memchr(text.data, '.', text.size))
        return text.size > 300;
    return value > (wide_t)1 << 53 || value < -((wide_t)1 << 53);
}

static void add_json(struct buffer *out, struct json_scanner scanner, struct json_token token, int depth)
{
    bool is_container = token.type == TOKEN_ARRAY || token.type == TOKEN_OBJECT;
    if (is_container && depth < MAX_NESTING) {
        struct json_items items = items_of(scanner, token);
        buffer_add_char(out, items.is_object ? '{' : '[');
        for (bool first = true; items_take(&items); first = false) {
            if (!first)
                buffer_add_char(out, ',');
            if (items.is_object) {
                add_quoted(out, items.key);
                buffer_add_char(out, ':');
            }
            add_json(out, scanner, items.value, depth + 1);
        }
        buffer_add_char(out, items.is_object ? '}' : ']');
    } else if (token.type == TOKEN_WORD || (token.type == TOKEN_NUMBER && !is_beyond_double(token))) {
        buffer_add(out, token.text);
    } else if (token_is_string(token) || token.text.size) {
        add_quoted(out, token);
    } else {
        buffer_add_text(out, "null");
    }
}

void value_add_json(struct buffer *out, struct json_scanner scanner, struct json_token token)
{
    add_json(out, scanner, token, 0);
}

void value_add_text(struct buffer *out, struct json_scanner scanner, struct json_token token)
{
    if (token.type == TOKEN_ESCAPED)
        add_unescaped(out, token.text);
    else if (token.type == TOKEN_ARRAY || token.type == TOKEN_OBJECT)
        value_add_json(out, scanner, token);
    else
        buffer_add(out, token.text);
}

struct str value_text(struct buffer *scratch, struct json_scanner scanner, struct json_token token)
{
    if (token.type == TOKEN_STRING)
        return token.text;
    scratch->size = 0;
    value_add_text(scratch, scanner, token);
    return buffer_str(scratch);
}

bool value_any_double(struct json_token token, double *value)
{
    wide_t whole;
    char copy[400];
    struct str text = token.text;
    if (text.size >= sizeof copy || !value_scaled(token, 0, &whole))
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = 0;
    *value = strtod(copy, NULL);
    return isfinite(*value);
}

struct json_items items_of(struct json_scanner scanner, struct json_token token)
{
    struct json_items items = {.scanner = scanner, .at = token.text.data, .is_object = token.type == TOKEN_OBJECT};
    if (items.is_object || token.type == TOKEN_ARRAY)
        items.more = items_begin(&items.scanner, &items.at, items.is_object ? '}' : ']');
    return items;
}

bool items_take(struct json_items *items)
{
    struct json_scanner *scanner = &items->scanner;
    if (items->more && items->is_object)
        items->at = scan_key(scanner, items->at, &items->key);
    if (!items->more || !items->at)
        return false;
    items->at = scan_value(scanner, items->at, items->is_object ? IN_OBJECT : IN_ARRAY, 0, &items->value);
    if (!items->at)
        return false;
    items->more = items_next(scanner, &items->at, items->is_object ? '}' : ']');
    return true;
}

struct json_token value_member(struct json_scanner scanner, struct json_token object, const char *key)
{
    for (struct json_items items = items_of(scanner, object); items.is_object && items_take(&items);)
        if (str_is(items.key.text, key))
            return items.value;
    return (struct json_token){{"", 0}, TOKEN_ABSENT};
}
