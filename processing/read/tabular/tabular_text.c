#include "processing/read/tabular/tabular_text.h"

#include <ctype.h>

#include "processing/base/json_reader.h"
#include "processing/read/tabular/delimited.h"
#include "processing/read/tabular/encoding.h"
#include "processing/read/tabular/number.h"

enum { MAX_OBJECT_DEPTH = 4, MAX_RECORDS = 50000 };

struct tabular_text_builder {
    struct pool *pool;
    struct tabular_text table;
};

static bool add_record(void *context, const struct tabular_record *record)
{
    struct tabular_text_builder *builder = context;
    if (builder->table.records.count == MAX_RECORDS)
        fail(ERR_CORRUPT, "it has more than %d rows", MAX_RECORDS);
    VEC_PUSH(builder->pool, builder->table.records, *record);
    return true;
}

static void add_members(struct pool *pool, struct tabular_record *record, json_t *object, int depth)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        if (json_is_object(value) && depth < MAX_OBJECT_DEPTH)
            add_members(pool, record, value, depth + 1);
        const char *text = tabular_cell_text(pool, json_scalar_text(value));
        if (*text)
            tabular_add_cell(pool, record, text_copy(pool, str_of(name)), text);
    }
}

/* The end of a comment or of a Markdown fence that starts at `at`, or NULL. */
static const char *skip_comment(const char *at, const char *end)
{
    if (*at != '#' && *at != '/' && *at != '`')
        return NULL;
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    return line_end ? line_end : end;
}

static _Noreturn void refuse_json(size_t line, bool is_cut_short)
{
    fail(ERR_CORRUPT, "line %zu is not the start of a whole JSON object%s", line,
         is_cut_short ? ". The file may be cut short" : "");
}

/* Adds the object with which `text` begins as a record, and returns the position after that object. */
static const char *read_json_object(struct tabular_text_builder *builder, struct str text, size_t line)
{
    struct pool *scratch = pool_new(builder->pool);
    struct json_document document = json_read_document(scratch, text);
    if (!document.root)
        refuse_json(line, document.is_cut_short);
    struct tabular_record record = {.line = line};
    add_members(builder->pool, &record, document.root, 0);
    add_record(builder, &record);
    pool_free(scratch);
    return text.data + document.size;
}

/* Reads objects that follow one another, with or without the brackets and commas of an array. */
static void read_json(struct tabular_text_builder *builder, struct str text)
{
    size_t line = 1;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *next = *at == '{' ? read_json_object(builder, str_between(at, end), line) : skip_comment(at, end);
        if (!next && !strchr(" \t\r\n[],", *at))
            refuse_json(line, false);
        for (next = next ? next : at + 1; at < next; at++)
            line += *at == '\n';
    }
}

bool tabular_is_json(struct str text)
{
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *comment_end = skip_comment(at, end);
        if (!comment_end && !isspace((unsigned char)*at) && *at != '[')
            return *at == '{' || *at == ']';
        at = comment_end ? comment_end : at + 1;
    }
    return false;
}

static char find_decimal_mark(const struct tabular_text *table, char delimiter)
{
    size_t points = 0, commas = 0;
    bool holds_comma = false;
    VEC_EACH (record, table->records)
        VEC_EACH (cell, record->cells) {
            char mark = tabular_decimal_evidence(cell->text);
            points += mark == '.';
            commas += mark == ',';
            holds_comma |= is_digit(*cell->text) && strchr(cell->text, ',');
        }
    /* A version number or a list of axes may look like a number with the other mark, so a clear majority decides. */
    if (points > 3 * commas || commas > 3 * points)
        return points > commas ? '.' : ',';
    /* Spreadsheets write semicolons in countries where the comma is the decimal mark and points group thousands. */
    return !points && !holds_comma && delimiter != ';' ? '.' : 0;
}

struct tabular_text tabular_read(struct pool *pool, struct str bytes, tabular_known_fn *is_known)
{
    struct tabular_text_builder builder = {.pool = pool};
    struct str text = tabular_decode(pool, bytes);
    struct delimited_position position = {0};
    if (tabular_is_json(text))
        read_json(&builder, text);
    else
        delimited_read(pool, text, &position, DELIMITED_TABLE, is_known, add_record, &builder);
    builder.table.decimal_mark = find_decimal_mark(&builder.table, position.delimiter);
    return builder.table;
}
