#include "server/report/reply_filter.h"

#include "handlers/sharing/redaction.h"
#include "processing/base/json_reader.h"
#include "processing/base/json_writer.h"

enum { MOST_DEPTH = 1000 };

/* The reply comes from the program's own writer, so it is well formed. */
struct reply_cursor {
    struct reply_filter *filter;
    const char *at, *end;
    struct buffer text;
};

/* Where a value lies: under `key` in an object that lies under `outer_key`. An item of a list has the list's place. */
struct reply_place {
    struct str key, outer_key;
    unsigned depth;
};

static char peek(struct reply_cursor *cursor)
{
    while (cursor->at < cursor->end && (unsigned char)*cursor->at <= ' ')
        cursor->at++;
    return cursor->at < cursor->end ? *cursor->at : '\0';
}

/* Moves past the comma before the next item. At the end of a list or an object, it moves past the bracket instead. */
static bool take_item(struct reply_cursor *cursor)
{
    char next = peek(cursor);
    cursor->at += next == ',' || next == ']' || next == '}';
    return next && next != ']' && next != '}';
}

static struct str take_text(struct reply_cursor *cursor)
{
    peek(cursor);
    const char *quote = cursor->at++;
    bool has_escapes = false;
    for (; cursor->at < cursor->end - 1 && *cursor->at != '"'; cursor->at++)
        if (*cursor->at == '\\') {
            has_escapes = true;
            cursor->at++;
        }
    struct str text = str_between(quote + 1, cursor->at++);
    if (!has_escapes)
        return text;
    struct pool *pool = cursor->text.pool;
    const char *list = text_format(pool, "[\"%.*s\"]", (int)text.size, text.data);
    const json_t *root = json_read_document(pool, str_of(list)).root;
    return root ? json_scalar_text(json_array_get(root, 0)) : text;
}

static void add_text(struct reply_cursor *cursor, struct str text)
{
    struct reply_filter *filter = cursor->filter;
    cursor->text.size = 0;
    redaction_add_text(&cursor->text, text);
    text = buffer_str(&cursor->text);
    if (text.size > filter->most_text_bytes) {
        text = str_of(text_shorten(cursor->text.pool, buffer_text(&cursor->text), filter->most_text_bytes));
        filter->has_shortened_texts = true;
    }
    json_quote(&filter->out, text);
}

static void note_cut(struct reply_filter *filter, struct str key, size_t total)
{
    filter->longest_list = MAX(filter->longest_list, total);
    if (total <= filter->most_items)
        return;
    VEC_EACH (cut, filter->cuts)
        if (cut->key.size == key.size && memcmp(cut->key.data, key.data, key.size) == 0) {
            cut->kept += filter->most_items;
            cut->total += total;
            return;
        }
    VEC_PUSH(filter->out.pool, filter->cuts, (struct list_cut){key, filter->most_items, total});
}

static void skip_value(struct reply_cursor *cursor)
{
    size_t depth = 0;
    for (char next; (next = peek(cursor)) && (depth || !strchr(",]}", next));) {
        depth += (size_t)((next == '[' || next == '{') - (next == ']' || next == '}'));
        if (next == '"')
            take_text(cursor);
        else
            cursor->at++;
    }
}

static void copy_value(struct reply_cursor *cursor, struct reply_place place);

static void copy_list(struct reply_cursor *cursor, struct reply_place place)
{
    struct reply_filter *filter = cursor->filter;
    size_t object_count = 0;
    buffer_add_char(&filter->out, '[');
    for (cursor->at++, place.depth++; take_item(cursor);) {
        if (peek(cursor) == '{' && ++object_count > filter->most_items) {
            skip_value(cursor);
            continue;
        }
        json_key(&filter->out, NULL);
        copy_value(cursor, place);
    }
    buffer_add_char(&filter->out, ']');
    note_cut(filter, place.key, object_count);
}

/* A host's `properties` and a run's `environment` are objects of properties. A comparison's `environment` is a list
 * of rows, each with a `key` and then that property's `baseline` and `value`. A device's properties are all kept. */
static void copy_property(struct reply_cursor *cursor, struct str key, struct str *row_key)
{
    struct pool *pool = cursor->text.pool;
    struct str value = take_text(cursor);
    bool names_row = row_key && str_is(key, "key");
    if (names_row)
        *row_key = value;
    bool is_kept =
        names_row || property_is_shareable(text_copy(pool, row_key ? *row_key : key), text_copy(pool, value));
    add_text(cursor, is_kept ? value : str_of(WITHHELD_VALUE));
}

static void copy_object(struct reply_cursor *cursor, struct reply_place place)
{
    struct reply_filter *filter = cursor->filter;
    bool is_row = filter->out.size && filter->out.data[filter->out.size - 1] != ':';
    bool is_property_list = str_is(place.key, "properties");
    bool has_properties = str_is(place.key, "environment") || (is_property_list && !str_is(place.outer_key, "devices"));
    struct str row_key = str_of("");
    size_t property_count = 0;
    buffer_add_char(&filter->out, '{');
    for (cursor->at++; take_item(cursor);) {
        struct str key = take_text(cursor);
        cursor->at += peek(cursor) == ':';
        if (is_property_list && ++property_count > filter->most_items) {
            skip_value(cursor);
            continue;
        }
        json_key(&filter->out, NULL);
        add_text(cursor, key);
        buffer_add_char(&filter->out, ':');
        if (has_properties && peek(cursor) == '"')
            copy_property(cursor, key, is_row ? &row_key : NULL);
        else
            copy_value(cursor, (struct reply_place){key, place.key, place.depth + 1});
    }
    buffer_add_char(&filter->out, '}');
    note_cut(filter, place.key, property_count);
}

static void copy_value(struct reply_cursor *cursor, struct reply_place place)
{
    if (place.depth > MOST_DEPTH)
        fail(ERR_LIMIT, "a reply is nested more than %d deep", MOST_DEPTH);
    char first = peek(cursor);
    if (first == '{') {
        copy_object(cursor, place);
    } else if (first == '[') {
        copy_list(cursor, place);
    } else if (first == '"') {
        add_text(cursor, take_text(cursor));
    } else {
        const char *start = cursor->at;
        while (cursor->at<cursor->end && * cursor->at> ' ' && *cursor->at != ',' && *cursor->at != ']' &&
               *cursor->at != '}')
            cursor->at++;
        buffer_add(&cursor->filter->out, str_between(start, cursor->at));
    }
}

void reply_filter_run(struct reply_filter *filter, struct str reply)
{
    struct reply_cursor cursor = {filter, reply.data, reply.data + reply.size, {.pool = filter->out.pool}};
    copy_value(&cursor, (struct reply_place){str_of(""), str_of(""), 0});
}
