#include "handlers/table.h"

#include <math.h>

#include "handlers/select.h"
#include "processing/analysis/timeline/search.h"
#include "processing/base/sort.h"

enum { DEFAULT_LIMIT = 100 };

#define CELL(type, row, column) (*(type const *)((const char *)(row) + (column)->offset))

static const void *row_at(const struct table *table, size_t index)
{
    return (const char *)table->rows + index * table->row_size;
}

struct paging table_paging(const struct request *request)
{
    bool as_csv = request_choice(request, "format", (const char *const[]){"json", "csv", NULL}) == 1;
    return (struct paging){
        (size_t)request_integer(request, "offset", 0, 0, UINT32_MAX),
        (size_t)request_integer(request, "limit", as_csv ? UINT32_MAX : DEFAULT_LIMIT, 0, UINT32_MAX), as_csv};
}

/* The text of a cell that is not a number; NULL if it is null. Lists are joined. */
static const char *cell_text(struct pool *pool, const struct column *column, const void *row)
{
    if (column->type == CELL_ACTIVITY)
        return activity_name(CELL(enum activity, row, column));
    if (column->type == CELL_EVENT) {
        struct session_event cell = CELL(struct session_event, row, column);
        return event_id(pool, cell.member, cell.event);
    }
    if (column->type == CELL_NAMES) {
        struct buffer joined = {.pool = pool};
        for (const char *const *name = CELL(const char *const *, row, column); name && *name; name++)
            buffer_add_format(&joined, "%s%s", joined.size ? " > " : "", *name);
        return buffer_text(&joined);
    }
    const char *text = CELL(const char *, row, column);
    return column->type == CELL_NAME || (text && *text) ? text : NULL;
}

static bool is_numeric(const struct column *column)
{
    return column->type == CELL_COUNT || column->type == CELL_TIME || column->type == CELL_NUMBER;
}

static bool is_null_number(const struct column *column, const void *row)
{
    return (column->type == CELL_TIME && CELL(wide_t, row, column) == TIME_UNKNOWN) ||
           (column->type == CELL_NUMBER && !isfinite(CELL(double, row, column)));
}

static void add_number(struct buffer *out, const struct column *column, const void *row)
{
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    char *end = column->type == CELL_COUNT  ? decimal_write(room, CELL(int64_t, row, column))
                : column->type == CELL_TIME ? decimal_write_scaled(room, CELL(wide_t, row, column), 3)
                                            : decimal_write_double(room, CELL(double, row, column));
    out->size += (size_t)(end - room);
}

void table_write_cells(struct buffer *out, const struct column *columns, size_t column_count, const void *row)
{
    for (const struct column *column = columns; column < columns + column_count; column++) {
        if (column->type == CELL_NAMES) {
            json_open(out, column->key, '[');
            for (const char *const *name = CELL(const char *const *, row, column); name && *name; name++)
                json_add_text(out, NULL, *name);
            json_close(out, ']');
        } else if (!is_numeric(column)) {
            json_add_text(out, column->key, cell_text(out->pool, column, row));
        } else if (is_null_number(column, row)) {
            json_add_null(out, column->key);
        } else {
            json_key(out, column->key);
            add_number(out, column, row);
        }
    }
}

static void write_json(struct buffer *out, const char *key, const struct table *table, const uint32_t *order,
                       size_t count)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(out, NULL, '{');
        table_write_cells(out, table->columns, table->column_count, row_at(table, order ? order[i] : i));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void table_write_rows(struct buffer *out, const char *key, const struct table *table, size_t limit)
{
    write_json(out, key, table, NULL, MIN(table->row_count, limit));
}

/* A spreadsheet runs a cell that starts like a formula, so such text gets an apostrophe in front. */
static void add_csv_text(struct buffer *out, const char *text)
{
    bool looks_like_formula = *text && strchr("=+-@\t\r", *text), quoted = strpbrk(text, ",\"\r\n");
    buffer_add_text(out, quoted ? "\"" : "");
    buffer_add_text(out, looks_like_formula ? "'" : "");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_add_clean(out, str_between(text, quote));
        buffer_add_text(out, "\"\"");
    }
    buffer_add_clean(out, str_of(text));
    buffer_add_text(out, quoted ? "\"" : "");
}

static void write_csv(struct buffer *out, const struct table *table, const uint32_t *order, size_t count)
{
    for (size_t i = 0; i < table->column_count; i++)
        buffer_add_format(out, "%s%s", i ? "," : "", table->columns[i].key);
    buffer_add_text(out, "\r\n");
    for (size_t i = 0; i < count; i++) {
        const void *row = row_at(table, order ? order[i] : i);
        for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
            buffer_add_text(out, column == table->columns ? "" : ",");
            const char *text = is_numeric(column) ? NULL : cell_text(out->pool, column, row);
            if (text)
                add_csv_text(out, text);
            else if (is_numeric(column) && !is_null_number(column, row))
                add_number(out, column, row);
        }
        buffer_add_text(out, "\r\n");
    }
}

static bool begin(struct request *request, const char *name, const struct table *table, const uint32_t *order,
                  size_t count, uint64_t total)
{
    if (table_paging(request).as_csv) {
        request->content_type = "text/csv; charset=utf-8";
        request->download_name = text_format(request->pool, "%s.csv", name);
        write_csv(&request->body, table, order, count);
        return false;
    }
    json_open(&request->body, NULL, '{');
    json_add_integer(&request->body, "total", (int64_t)total);
    write_json(&request->body, "rows", table, order, count);
    return true;
}

bool table_begin_paged(struct request *request, const char *name, const struct table *table, uint64_t total)
{
    return begin(request, name, table, NULL, table->row_count, total);
}

struct sorting {
    const struct table *table;
    const struct column *column; /* NULL keeps the order */
    bool descending;
    const char **texts; /* by row, for a column of text */
};

/* Nulls come last in either direction. */
static bool row_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct sorting *sorting = context;
    const struct column *column = sorting->column;
    if (!column)
        return false;
    const void *x = row_at(sorting->table, a), *y = row_at(sorting->table, b);
    bool x_null = sorting->texts ? !sorting->texts[a] : is_null_number(column, x);
    bool y_null = sorting->texts ? !sorting->texts[b] : is_null_number(column, y);
    if (x_null || y_null)
        return !x_null;
    int order = sorting->texts               ? text_compare_natural(sorting->texts[a], sorting->texts[b])
                : column->type == CELL_COUNT ? COMPARE(CELL(int64_t, x, column), CELL(int64_t, y, column))
                : column->type == CELL_TIME  ? COMPARE(CELL(wide_t, x, column), CELL(wide_t, y, column))
                                             : COMPARE(CELL(double, x, column), CELL(double, y, column));
    return sorting->descending ? order > 0 : order < 0;
}

static struct sorting read_sorting(const struct request *request, const struct table *table)
{
    const char *key = request_text(request, "sort");
    key = key ? key : table->default_sort;
    struct sorting sorting = {.table = table, .descending = key && key[0] == '-'};
    if (!key)
        return sorting;
    struct buffer known = {.pool = request->pool};
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_add_format(&known, "%s%s", i ? ", " : "", table->columns[i].key);
        if (text_is(table->columns[i].key, key + sorting.descending))
            sorting.column = &table->columns[i];
    }
    if (!sorting.column)
        fail(ERR_BAD_REQUEST, "sort: there is no column \"%.80s\". The columns are %s", key, buffer_text(&known));
    if (!is_numeric(sorting.column)) {
        sorting.texts = NEW_ARRAY(request->pool, const char *, table->row_count);
        for (size_t i = 0; i < table->row_count; i++)
            sorting.texts[i] = cell_text(request->pool, sorting.column, row_at(table, i));
    }
    return sorting;
}

static bool row_matches(struct pool *pool, const struct table *table, const void *row, const char *part)
{
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
        bool is_searched = column->type == CELL_NAME || column->type == CELL_SEARCHED || column->type == CELL_NAMES;
        const char *text = is_searched ? cell_text(pool, column, row) : NULL;
        if (text && text_has_any_case(text, part))
            return true;
    }
    return table->more_text && text_has_any_case(table->more_text(pool, row), part);
}

static bool row_follows(const void *context, uint32_t a, uint32_t b)
{
    return row_precedes(context, b, a) || (a > b && !row_precedes(context, a, b));
}

bool table_begin(struct request *request, const char *name, const struct table *table)
{
    struct paging paging = table_paging(request);
    struct sorting sorting = read_sorting(request, table);
    /* A small page of a large table is picked out, which spares sorting the rest. */
    size_t wanted = paging.offset + paging.limit, total = 0;
    bool picks = sorting.column && wanted < table->row_count / 16;
    uint32_t *order =
        sorted_order(request->pool, table->row_count, row_precedes, picks ? &(struct sorting){0} : &sorting);
    const char *part = request_text(request, "q");
    for (size_t i = 0; i < table->row_count; i++)
        if (!part || row_matches(request->pool, table, row_at(table, order[i]), part))
            order[total++] = order[i];
    if (picks)
        sort_first(order, total, MIN(wanted, total), row_follows, &sorting);
    size_t first = MIN(paging.offset, total);
    return begin(request, name, table, order + first, MIN(paging.limit, total - first), total);
}
