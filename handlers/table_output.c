#include "handlers/table_output.h"

#include "handlers/row_parameters.h"
#include "processing/analysis/tables/cells.h"
#include "processing/analysis/tables/table_query.h"

struct table_paging request_paging(const struct request *request)
{
    bool as_csv = parameter_choice(request, &format_parameter) == 1;
    size_t offset = (size_t)parameter_integer(request, &offset_parameter);
    bool wants_all = as_csv && !parameter_is_given(request, &limit_parameter);
    return (struct table_paging){offset, wants_all ? UINT32_MAX : (size_t)parameter_integer(request, &limit_parameter),
                                 as_csv};
}

static void add_number(struct buffer *out, const struct column *column, const void *row)
{
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    char *end = column->type == CELL_COUNT  ? decimal_write(room, CELL(int64_t, row, column))
                : column->type == CELL_TIME ? decimal_write_scaled(room, CELL(wide_t, row, column), 3)
                                            : decimal_write_double(room, CELL(double, row, column));
    out->size += (size_t)(end - room);
}

static void write_json_cells(struct buffer *out, const struct table_schema *schema, const void *row)
{
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count; column++) {
        if (column->type == CELL_NAMES) {
            json_open(out, column->name, '[');
            for (const char *const *name = CELL(const char *const *, row, column); name && *name; name++)
                json_add_text(out, NULL, *name);
            json_close(out, ']');
        } else if (!column_is_numeric(column)) {
            json_add_text(out, column->name, cell_text(out->pool, column, row));
        } else if (cell_is_null_number(column, row)) {
            json_add_null(out, column->name);
        } else {
            json_key(out, column->name);
            add_number(out, column, row);
        }
    }
}

void table_write_cells(struct buffer *out, struct table table)
{
    write_json_cells(out, table_schema_of(table.id), table.rows);
}

static const void *page_row(struct table table, struct table_page page, size_t index)
{
    return table_row_at(table_schema_of(table.id), table.rows, page.order ? page.order[index] : index);
}

static void write_json_rows(struct buffer *out, const char *key, struct table table, struct table_page page)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < page.count; i++) {
        json_open(out, NULL, '{');
        write_json_cells(out, table_schema_of(table.id), page_row(table, page, i));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void table_write_rows(struct buffer *out, const char *key, struct table table, size_t limit)
{
    write_json_rows(out, key, table, (struct table_page){.count = MIN(table.row_count, limit)});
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

static void write_csv(struct buffer *out, struct table table, struct table_page page)
{
    const struct table_schema *schema = table_schema_of(table.id);
    for (size_t i = 0; i < schema->column_count; i++)
        buffer_add_format(out, "%s%s", i ? "," : "", schema->columns[i].name);
    buffer_add_text(out, "\r\n");
    for (size_t i = 0; i < page.count; i++) {
        const void *row = page_row(table, page, i);
        for (const struct column *column = schema->columns; column < schema->columns + schema->column_count; column++) {
            buffer_add_text(out, column == schema->columns ? "" : ",");
            const char *text = column_is_numeric(column) ? NULL : cell_text(out->pool, column, row);
            if (text)
                add_csv_text(out, text);
            else if (column_is_numeric(column) && !cell_is_null_number(column, row))
                add_number(out, column, row);
        }
        buffer_add_text(out, "\r\n");
    }
}

static bool begin_reply(struct request *request, const char *name, struct table table, struct table_page page)
{
    if (request_paging(request).as_csv) {
        request->content_type = "text/csv; charset=utf-8";
        request->download_name = text_format(request->pool, "%s.csv", name);
        write_csv(&request->body, table, page);
        return false;
    }
    json_open(&request->body, NULL, '{');
    json_add_integer(&request->body, "total", (int64_t)page.total);
    write_json_rows(&request->body, "rows", table, page);
    return true;
}

bool table_begin_paged(struct request *request, const char *name, struct table table, uint64_t total)
{
    return begin_reply(request, name, table, (struct table_page){NULL, table.row_count, total});
}

static void read_sort(const struct request *request, const struct table_schema *schema, struct table_query *query)
{
    const char *key = parameter_text(request, &sort_parameter);
    key = key ? key : schema->default_sort;
    if (!key)
        return;
    query->is_descending = key[0] == '-';
    struct buffer known = {.pool = request->pool};
    for (size_t i = 0; i < schema->column_count; i++) {
        buffer_add_format(&known, "%s%s", i ? ", " : "", schema->columns[i].name);
        if (text_is(schema->columns[i].name, key + query->is_descending))
            query->sort_column = &schema->columns[i];
    }
    if (!query->sort_column)
        fail(ERR_BAD_REQUEST, "sort: there is no column \"%.80s\". The columns are %s", key, buffer_text(&known));
}

struct table_query request_table_query(const struct request *request, enum table_id id)
{
    struct table_paging paging = request_paging(request);
    struct table_query query = {.filter = parameter_text(request, &filter_parameter),
                                .key = parameter_text(request, &row_parameter),
                                .offset = paging.offset,
                                .limit = paging.limit};
    read_sort(request, table_schema_of(id), &query);
    return query;
}

bool table_begin_thinned(struct request *request, const char *name, struct table table, size_t omitted_count)
{
    struct table_page page = table_query_run(request->pool, table, request_table_query(request, table.id));
    page.total += omitted_count;
    return begin_reply(request, name, table, page);
}

bool table_begin(struct request *request, const char *name, struct table table)
{
    return table_begin_thinned(request, name, table, 0);
}

struct table_page table_matches(const struct request *request, struct table table)
{
    struct table_query query = {.filter = parameter_text(request, &filter_parameter),
                                .key = parameter_text(request, &row_parameter),
                                .limit = table.row_count};
    return table_query_run(request->pool, table, query);
}
