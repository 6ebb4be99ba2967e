#include "processing/read/hlo/text.h"

#include "processing/base/decimal.h"
#include "processing/base/sort.h"

const char *hlo_name_of(int64_t value, const char *const *names)
{
    for (int64_t i = 0; names[i]; i++)
        if (i == value)
            return names[i];
    return "unknown";
}

void hlo_add_number(struct buffer *out, const char *before, int64_t number)
{
    buffer_add_text(out, before);
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    out->size += (size_t)(decimal_write(room, number) - room);
}

void hlo_add_numbers(struct buffer *out, const char *before, struct numbers numbers, const char *brackets)
{
    buffer_add_text(out, before);
    if (*brackets)
        buffer_add_char(out, brackets[0]);
    for (size_t i = 0; i < numbers.count; i++)
        hlo_add_number(out, i ? "," : "", numbers.items[i]);
    if (*brackets)
        buffer_add_char(out, brackets[1]);
}

void hlo_add_quoted(struct buffer *out, const char *before, struct str text)
{
    static const char plain[] = "\n\r\t\"'\\", escaped[] = "nrt\"'\\";
    buffer_add_text(out, before);
    char *start = buffer_room(out, 4 * text.size + 2), *at = start;
    *at++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c < 127 && c != '"' && c != '\'' && c != '\\') {
            *at++ = (char)c;
            continue;
        }
        const char *special = memchr(plain, c, sizeof plain - 1);
        *at++ = '\\';
        if (special)
            *at++ = escaped[special - plain];
        for (int shift = 6; !special && shift >= 0; shift -= 3)
            *at++ = (char)('0' + (c >> shift & 7));
    }
    *at++ = '"';
    out->size += (size_t)(at - start);
}

static int by_key(const void *a, const void *b)
{
    const Hlo__Setting *left = *(Hlo__Setting *const *)a, *right = *(Hlo__Setting *const *)b;
    int order = strcmp(left->key, right->key);
    return order ? order : strcmp(left->value, right->value);
}

void hlo_add_frontend_attributes(struct buffer *out, const Hlo__Settings *settings)
{
    if (!settings || settings->n_entries == 0)
        return;
    sort_items((void *)settings->entries, settings->n_entries, sizeof(Hlo__Setting *), by_key);
    for (size_t i = 0; i < settings->n_entries; i++) {
        const char *value = settings->entries[i]->value;
        buffer_add_format(out, "%s%s=", i ? "," : ", frontend_attributes={", settings->entries[i]->key);
        if (value[0] == '{' && text_ends_any_case(value, "}"))
            buffer_add_text(out, value);
        else
            hlo_add_quoted(out, "", str_of(value));
    }
    buffer_add_char(out, '}');
}
