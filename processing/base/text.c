#include "processing/base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <wctype.h>

const char *str_find(struct str str, const char *part)
{
    return str.size ? memmem(str.data, str.size, part, strlen(part)) : NULL;
}

bool text_ends_any_case(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcasecmp(text + size - suffix_size, suffix) == 0;
}

static locale_t unicode_locale;
static pthread_once_t locale_opened = PTHREAD_ONCE_INIT;

static void open_locale(void)
{
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Takes one character and returns it in lower case. */
static wint_t take_folded(const char **at, const char *end)
{
    const unsigned char *bytes = (const unsigned char *)*at;
    size_t length = MAX(utf8_length(*at, end), 1);
    wint_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3fU);
    *at += length;
    return unicode_locale ? towlower_l(code, unicode_locale) : towlower(code);
}

bool text_has_any_case(const char *text, const char *part)
{
    const char *wide = part;
    while (*wide && (unsigned char)*wide < 0x80)
        wide++;
    if (!*wide)
        return strcasestr(text, part) != NULL;
    pthread_once(&locale_opened, open_locale);
    const char *text_end = text + strlen(text), *part_end = part + strlen(part);
    for (; text < text_end; text++) {
        const char *a = text, *b = part;
        bool same = true;
        while (same && b < part_end)
            same = a < text_end && take_folded(&a, text_end) == take_folded(&b, part_end);
        if (same)
            return true;
    }
    return false;
}

bool text_has_one_of(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

bool text_starts_one_of(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text[0] == (*prefixes)[0] && text_starts(text, *prefixes))
            return true;
    return false;
}

int text_compare_natural(const char *a, const char *b)
{
    while (*a && *b) {
        size_t size = 1;
        if (is_digit(*a) && is_digit(*b)) {
            size = strspn(a, "0123456789");
            size_t other = strspn(b, "0123456789");
            if (size != other)
                return size < other ? -1 : 1;
        }
        int order = size == 1 ? (unsigned char)*a - (unsigned char)*b : memcmp(a, b, size);
        if (order)
            return order;
        a += size;
        b += size;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

size_t utf8_length(const char *at, const char *end)
{
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned char lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
    if (length == 0 || (size_t)(end - at) < length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    bool overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    bool not_a_character = (lead == 0xed && bytes[1] > 0x9f) || (lead == 0xf4 && bytes[1] > 0x8f);
    return overlong || not_a_character ? 0 : length;
}

static size_t clean_prefix_size(struct str str)
{
    size_t at = 0;
    for (size_t length; at < str.size && str.data[at] && (length = utf8_length(str.data + at, str.data + str.size));)
        at += length;
    return at;
}

bool str_is_clean(struct str str)
{
    return clean_prefix_size(str) == str.size;
}

char *text_copy(struct pool *pool, struct str str)
{
    char *copy = pool_small(pool, str.size + 1);
    if (str.size)
        memcpy(copy, str.data, str.size);
    return copy;
}

char *text_clean(struct pool *pool, struct str str)
{
    if (str_is_clean(str))
        return text_copy(pool, str);
    struct buffer clean = {.pool = pool};
    buffer_add_clean(&clean, str);
    return buffer_text(&clean);
}

static size_t formatted_size(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int size = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    return (size_t)MAX(size, 0);
}

char *text_format(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = formatted_size(format, arguments);
    char *text = pool_small(pool, size + 1);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *text_shorten(struct pool *pool, const char *text, size_t limit)
{
    if (strnlen(text, limit + 1) <= limit)
        return text;
    while (limit > 0 && ((unsigned char)text[limit] & 0xc0) == 0x80)
        limit--;
    return text_format(pool, "%.*s…", (int)limit, text);
}

const char *text_duration(struct pool *pool, double ps)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = ps / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return text_format(pool, value >= 999.5 ? "%.0f %s" : "%.3g %s", value, units[unit]);
}

void buffer_add_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = formatted_size(format, arguments);
    vsnprintf(buffer_room(buffer, size + 1), size + 1, format, arguments);
    buffer->size += size;
    va_end(arguments);
}

void buffer_add_clean(struct buffer *buffer, struct str str)
{
    while (str.size) {
        size_t size = clean_prefix_size(str);
        buffer_add(buffer, (struct str){str.data, size});
        if (size == str.size)
            break;
        buffer_add_text(buffer, "\xef\xbf\xbd");
        str = (struct str){str.data + size + 1, str.size - size - 1};
    }
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = '\0';
    return buffer->data;
}

const char *text_size(struct pool *pool, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t step = 0;
    for (; bytes >= 1023.5 && step + 1 < COUNT_OF(units); step++)
        bytes /= 1024;
    return text_format(pool, "%.*f %s", step == 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2, bytes, units[step]);
}

bool text_take_number(const char **at, size_t *number)
{
    char *end;
    if (!is_digit(**at))
        return false;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return true;
}

bool text_take_char(const char **at, char c)
{
    bool found = **at == c;
    *at += found;
    return found;
}
