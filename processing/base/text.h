/* text.h - byte ranges, growing buffers, and conversion to valid UTF-8. */
#pragma once

#include <string.h>

#include "processing/base/pool.h"

/* A range of bytes that something else owns. It has no terminating NUL. */
struct str {
    const char *data;
    size_t size;
};

typedef VEC(const char *) text_list;

static inline struct str str_of(const char *text)
{
    return (struct str){text, strlen(text)};
}

static inline struct str str_between(const char *from, const char *to)
{
    return (struct str){from, (size_t)(to - from)};
}

static inline bool str_is(struct str str, const char *text)
{
    size_t size = strlen(text);
    return str.size == size && (size == 0 || memcmp(str.data, text, size) == 0);
}

static inline bool text_is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Editors on Windows put a byte order mark before UTF-8 text. */
static inline struct str str_without_bom(struct str text)
{
    bool has_bom = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return has_bom ? (struct str){text.data + 3, text.size - 3} : text;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *str_find(struct str str, const char *part);
bool text_ends_any_case(const char *text, const char *suffix);
/* Whether `part` is in `text`, in any letter case, accented letters included. */
bool text_has_any_case(const char *text, const char *part);
/* Whether any text of a NULL-terminated list occurs in `text` or, for the second function, begins it. */
bool text_has_one_of(const char *text, const char *const *parts);
bool text_starts_one_of(const char *text, const char *const *prefixes);
/* Orders runs of digits by value, so that "GPU 2" comes before "GPU 10". */
int text_compare_natural(const char *a, const char *b);

/* The length of the well-formed UTF-8 character at `at`, or 0. */
size_t utf8_length(const char *at, const char *end);
bool str_is_clean(struct str str); /* valid UTF-8 without NUL */

/* These return NUL-terminated copies. text_clean() puts U+FFFD in place of each NUL and each byte that is not UTF-8. */
char *text_copy(struct pool *pool, struct str str);
char *text_clean(struct pool *pool, struct str str);
char *text_format(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
/* At most about `limit` bytes of `text`, with an ellipsis if it was cut. */
const char *text_shorten(struct pool *pool, const char *text, size_t limit);
/* Formats a duration, such as "41.2 ms". */
const char *text_duration(struct pool *pool, double ps);
/* Formats a size, such as "1.50 GiB". */
const char *text_size(struct pool *pool, double bytes);

/* Set `pool` and zero the rest. */
struct buffer {
    struct pool *pool;
    char *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes and returns where they go. The caller adds what it wrote to `buffer->size`. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
    if (UNLIKELY(buffer->size + size >= buffer->capacity))
        buffer->data = vec_grow(buffer->pool, buffer->data, &buffer->capacity, buffer->size + size + 64, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, struct str str)
{
    char *room = buffer_room(buffer, str.size);
    if (str.size)
        memcpy(room, str.data, str.size);
    buffer->size += str.size;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, str_of(text));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_room(buffer, 1) = c;
    buffer->size++;
}

static inline struct str buffer_str(const struct buffer *buffer)
{
    return (struct str){buffer->data ? buffer->data : "", buffer->size};
}

void buffer_add_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_add_clean(struct buffer *buffer, struct str str);
/* Returns the contents with a terminating NUL. The result is valid until the buffer grows. */
char *buffer_text(struct buffer *buffer);

/* For parsers of short texts: each consumes what it names at `*at` and returns true, or returns false if that is not
 * there. A number is a run of digits, and one that is too large becomes SIZE_MAX. */
bool text_take_number(const char **at, size_t *number);
bool text_take_char(const char **at, char c);
