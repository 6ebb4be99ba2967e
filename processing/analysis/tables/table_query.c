#include "processing/analysis/tables/table_query.h"

#include "processing/analysis/tables/cells.h"
#include "processing/base/sort.h"
#include "processing/base/text.h"
#include "processing/model/row_id.h"

/* A page that ends within this fraction of the table is selected with a heap, which spares sorting the rest. */
enum { SMALL_PAGE_DIVISOR = 16 };

struct row_order {
    const struct table_schema *schema;
    const void *rows;
    const struct column *column; /* NULL keeps the order */
    bool descending;
    const char **texts; /* by row, for a column of text */
};

static bool row_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct row_order *by = context;
    const struct column *column = by->column;
    if (!column)
        return false;
    const void *x = table_row_at(by->schema, by->rows, a), *y = table_row_at(by->schema, by->rows, b);
    bool x_null = by->texts ? !by->texts[a] : cell_is_null_number(column, x);
    bool y_null = by->texts ? !by->texts[b] : cell_is_null_number(column, y);
    if (x_null || y_null)
        return !x_null;
    int order = by->texts                    ? text_compare_natural(by->texts[a], by->texts[b])
                : column->type == CELL_COUNT ? COMPARE(CELL(int64_t, x, column), CELL(int64_t, y, column))
                : column->type == CELL_TIME  ? COMPARE(CELL(wide_t, x, column), CELL(wide_t, y, column))
                                             : COMPARE(CELL(double, x, column), CELL(double, y, column));
    return by->descending ? order > 0 : order < 0;
}

/* The reverse of row_precedes(), with ties broken by position, because a heap is not stable. */
static bool row_follows(const void *context, uint32_t a, uint32_t b)
{
    return row_precedes(context, b, a) || (a > b && !row_precedes(context, a, b));
}

static bool row_matches(struct pool *pool, struct table table, size_t index, const char *filter)
{
    const struct table_schema *schema = table_schema_of(table.id);
    const void *row = table_row_at(schema, table.rows, index);
    for (const struct column *column = schema->columns; column < schema->columns + schema->column_count; column++) {
        const char *text = column_is_searched(column) ? cell_text(pool, column, row) : NULL;
        if (text && text_has_any_case(text, filter))
            return true;
    }
    return table.more_text && text_has_any_case(table.more_text(pool, row), filter);
}

static bool row_has_key(struct pool *pool, const struct column *column, const void *row, const char *key)
{
    if (column->type == CELL_ID)
        return CELL(uint64_t, row, column) && CELL(uint64_t, row, column) == row_id_parse(str_of(key));
    if (column->type == CELL_COUNT)
        return text_is(text_format(pool, "%lld", (long long)CELL(int64_t, row, column)), key);
    const char *text = cell_text(pool, column, row);
    return text && text_is(text, key);
}

static struct table_page find_by_key(struct pool *pool, struct table table, struct table_query query)
{
    const struct table_schema *schema = table_schema_of(table.id);
    const struct column *column = table_key_column(schema);
    if (!column)
        fail(ERR_BAD_REQUEST, "row: the rows of the table %s have no key", schema->name);
    uint32_t *found = NEW(pool, uint32_t);
    while (*found < table.row_count && !row_has_key(pool, column, table_row_at(schema, table.rows, *found), query.key))
        ++*found;
    size_t total = *found < table.row_count && (!query.filter || row_matches(pool, table, *found, query.filter));
    return (struct table_page){found, query.offset ? 0 : MIN(total, query.limit), total};
}

struct table_page table_query_run(struct pool *pool, struct table table, struct table_query query)
{
    if (query.key)
        return find_by_key(pool, table, query);
    struct row_order by = {table_schema_of(table.id), table.rows, query.sort_column, query.is_descending, NULL};
    if (by.column && !column_is_numeric(by.column)) {
        by.texts = NEW_ARRAY(pool, const char *, table.row_count);
        for (size_t i = 0; i < table.row_count; i++)
            by.texts[i] = cell_text(pool, by.column, table_row_at(by.schema, table.rows, i));
    }
    size_t wanted = query.offset + query.limit, total = 0;
    bool is_small_page = by.column && wanted < table.row_count / SMALL_PAGE_DIVISOR;
    uint32_t *order = sorted_order(pool, table.row_count, row_precedes, is_small_page ? &(struct row_order){0} : &by);
    for (size_t i = 0; i < table.row_count; i++)
        if (!query.filter || row_matches(pool, table, order[i], query.filter))
            order[total++] = order[i];
    if (is_small_page)
        sort_first(order, total, MIN(wanted, total), row_follows, &by);
    size_t first = MIN(query.offset, total);
    return (struct table_page){order + first, MIN(query.limit, total - first), total};
}
