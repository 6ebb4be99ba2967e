#include "processing/read/tabular/delimited.h"

enum { MAX_TITLE_ROWS = 50, LEAST_KNOWN_COLUMNS = 2, BATCH_ROWS = 256 };

struct delimited_cursor {
    const char *at, *end;
    size_t line;
    char delimiter;
    bool has_open_quote;
    struct buffer field;
};

static bool ends_field(const struct delimited_cursor *cursor, const char *at)
{
    return at == cursor->end || *at == cursor->delimiter || *at == '\n' || *at == '\r';
}

static void take_quoted(struct delimited_cursor *cursor)
{
    for (cursor->at++; cursor->at < cursor->end; cursor->at++) {
        if (*cursor->at == '"' && (++cursor->at == cursor->end || *cursor->at != '"'))
            return;
        cursor->line += *cursor->at == '\n';
        buffer_add_char(&cursor->field, *cursor->at);
    }
    cursor->has_open_quote = true;
}

/* Returns whether the row ended with a line break. */
static bool take_row(struct pool *pool, struct delimited_cursor *cursor, text_list *fields)
{
    fields->count = 0;
    for (;; cursor->at++) {
        cursor->field.size = 0;
        while (cursor->at < cursor->end && *cursor->at == ' ')
            cursor->at++;
        if (cursor->at < cursor->end && *cursor->at == '"')
            take_quoted(cursor);
        const char *start = cursor->at;
        while (!ends_field(cursor, cursor->at))
            cursor->at++;
        buffer_add(&cursor->field, str_between(start, cursor->at));
        VEC_PUSH(pool, *fields, tabular_cell_text(pool, buffer_str(&cursor->field)));
        if (cursor->at == cursor->end)
            return false;
        if (*cursor->at != cursor->delimiter)
            break;
    }
    while (*cursor->at == '\r' && cursor->at + 1 < cursor->end && (cursor->at[1] == '\n' || cursor->at[1] == '\r'))
        cursor->at++;
    cursor->at++;
    cursor->line++;
    return true;
}

/* Counts the known columns among the fields. A row that holds a number is no header, and counts 0. */
static size_t count_known(struct pool *pool, tabular_known_fn *is_known, text_list fields)
{
    size_t count = 0;
    VEC_EACH (field, fields)
        if (is_digit(**field))
            return 0;
    VEC_EACH (field, fields)
        count += **field && is_known(tabular_key(pool, str_of(*field)));
    return count;
}

static char choose_delimiter(struct pool *pool, tabular_known_fn *is_known, struct str text)
{
    char best = 0;
    size_t most = LEAST_KNOWN_COLUMNS - 1;
    text_list fields = {0};
    for (const char *each = ",\t;|"; *each; each++) {
        struct delimited_cursor cursor = {
            .at = text.data, .end = text.data + text.size, .delimiter = *each, .field = {.pool = pool}};
        for (size_t row = 0; row < MAX_TITLE_ROWS && cursor.at < cursor.end; row++) {
            take_row(pool, &cursor, &fields);
            size_t count = count_known(pool, is_known, fields);
            if (count > most) {
                most = count;
                best = *each;
            }
        }
    }
    if (!best)
        fail(ERR_CORRUPT,
             "none of its first %d lines is a header with known columns between commas, tabs, semicolons or bars",
             MAX_TITLE_ROWS);
    return best;
}

static struct tabular_record row_of(struct pool *pool, const struct tabular_record *header, text_list fields,
                                    size_t line)
{
    struct tabular_record record = {.line = line, .is_short = fields.count < header->cells.count};
    VEC_RESERVE(pool, record.cells, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        if (!*fields.items[i])
            continue;
        if (i >= header->cells.count)
            fail(ERR_CORRUPT,
                 "line %zu has %zu cells, but its header on line %zu has %zu. A cell that holds the delimiter, such as "
                 "a decimal comma, needs quotes",
                 line, fields.count, header->line, header->cells.count);
        const struct tabular_cell *column = &header->cells.items[i];
        VEC_PUSH(pool, record.cells, (struct tabular_cell){column->key, column->heading, fields.items[i]});
    }
    return record;
}

static struct tabular_record header_of(struct pool *pool, text_list fields, size_t line)
{
    struct tabular_record header = {.line = line};
    VEC_EACH (field, fields) {
        const char *heading = text_copy(pool, str_of(*field));
        tabular_add_cell(pool, &header, heading, heading);
    }
    return header;
}

static bool repeats_header(const struct tabular_record *header, text_list fields)
{
    for (size_t i = 0; i < MIN(fields.count, header->cells.count); i++)
        if (!text_is(fields.items[i], header->cells.items[i].heading))
            return false;
    return fields.count == header->cells.count;
}

static struct delimited_cursor cursor_at(struct pool *pool, struct str text, const struct delimited_position *position)
{
    return (struct delimited_cursor){.at = text.data,
                                     .end = text.data + text.size,
                                     .line = position->lines_read + 1,
                                     .delimiter = position->delimiter,
                                     .field = {.pool = pool}};
}

static struct tabular_record header_in_force(struct pool *pool, const struct delimited_position *position)
{
    if (!position->header.size)
        return (struct tabular_record){0};
    struct delimited_cursor cursor = cursor_at(pool, position->header, position);
    text_list fields = {0};
    take_row(pool, &cursor, &fields);
    return header_of(pool, fields, position->header_line);
}

void delimited_read(struct pool *pool, struct str text, struct delimited_position *position, enum delimited_mode mode,
                    tabular_known_fn *is_known, tabular_visit_fn *visit, void *context)
{
    bool is_log = mode == DELIMITED_LOG;
    if (!position->delimiter)
        position->delimiter = choose_delimiter(pool, is_known, text);
    struct delimited_cursor cursor = cursor_at(pool, text, position);
    struct tabular_record header = header_in_force(pool, position);
    text_list fields = {0};
    struct pool *batch = pool_new(pool); /* holds the records */
    for (size_t row = 0; cursor.at < cursor.end; row++) {
        if (is_log && row % BATCH_ROWS == 0) {
            pool_free(batch);
            batch = pool_new(pool);
            fields = (text_list){0};
        }
        size_t line = cursor.line;
        const char *start = cursor.at;
        bool is_ended = take_row(batch, &cursor, &fields);
        /* A log that is still being written may end inside a quote in its last line. */
        if (cursor.has_open_quote && (!is_log || cursor.line > line))
            fail(ERR_CORRUPT, "line %zu opens a quote that is never closed. The file may be cut short", line);
        if (*fields.items[0] == '#' && fields.count < header.cells.count)
            continue;
        /* Files that were joined end to end repeat their header. */
        if (repeats_header(&header, fields))
            continue;
        struct tabular_record record = {.line = line};
        if (count_known(batch, is_known, fields) >= LEAST_KNOWN_COLUMNS) {
            header = header_of(pool, fields, line);
            position->header = str_between(start, cursor.at);
            position->header_line = line;
        } else if (is_log && fields.count == 1 && *fields.items[0]) {
            VEC_PUSH(batch, record.cells, (struct tabular_cell){"", "", fields.items[0]});
            record.is_short = true;
        } else if (header.line) {
            /* The last cell of a row that was cut short may have lost digits. */
            fields.count -= !is_ended && fields.count < header.cells.count;
            record = row_of(batch, &header, fields, line);
        }
        record.is_unended = !is_ended;
        if (record.cells.count && !visit(context, &record))
            break;
    }
    if (is_log)
        pool_free(batch);
    position->lines_read = cursor.line - 1;
}
