#include "processing/base/json_writer.h"

void json_key(struct buffer *out, const char *key)
{
    int last = out->size ? out->data[out->size - 1] : '[';
    if (last != '{' && last != '[' && last != ':' && last != ',')
        buffer_add_char(out, ',');
    if (key) {
        json_quote(out, str_of(key));
        buffer_add_char(out, ':');
    }
}

void json_quote(struct buffer *out, struct str text)
{
    buffer_add_char(out, '"');
    size_t plain_from = 0;
    for (size_t at = 0; at < text.size;) {
        unsigned char c = (unsigned char)text.data[at];
        size_t length =
            c < 0x80 ? c >= 0x20 && c != '"' && c != '\\' : utf8_length(text.data + at, text.data + text.size);
        if (length) {
            at += length;
            continue;
        }
        buffer_add(out, (struct str){text.data + plain_from, at - plain_from});
        if (c == '"' || c == '\\' || c == '\n')
            buffer_add(out, (struct str){(const char[]){'\\', (char)(c == '\n' ? 'n' : c)}, 2});
        else
            buffer_add_format(out, "\\u%04x", c < 0x20 ? c : 0xfffd);
        plain_from = ++at;
    }
    if (plain_from < text.size)
        buffer_add(out, (struct str){text.data + plain_from, text.size - plain_from});
    buffer_add_char(out, '"');
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    json_key(out, key);
    buffer_add_char(out, bracket);
}

void json_close(struct buffer *out, char bracket)
{
    buffer_add_char(out, bracket);
}

void json_add_null(struct buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_text(out, "null");
}

void json_add_bool(struct buffer *out, const char *key, bool value)
{
    json_key(out, key);
    buffer_add_text(out, value ? "true" : "false");
}

void json_add_integer(struct buffer *out, const char *key, int64_t value)
{
    json_key(out, key);
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    out->size += (size_t)(decimal_write(room, value) - room);
}

void json_add_number(struct buffer *out, const char *key, double value)
{
    json_key(out, key);
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    out->size += (size_t)(decimal_write_double(room, value) - room);
}

void json_add_ns(struct buffer *out, const char *key, wide_t ps)
{
    if (ps == TIME_UNKNOWN) {
        json_add_null(out, key);
        return;
    }
    json_key(out, key);
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    out->size += (size_t)(decimal_write_scaled(room, ps, 3) - room);
}

void json_add_text(struct buffer *out, const char *key, const char *text)
{
    if (!text) {
        json_add_null(out, key);
        return;
    }
    json_key(out, key);
    json_quote(out, str_of(text));
}

void json_add_text_or_null(struct buffer *out, const char *key, const char *text)
{
    json_add_text(out, key, text && *text ? text : NULL);
}
