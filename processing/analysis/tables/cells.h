/* cells.h - reads one cell of a row, as its column's declaration says. */
#pragma once

#include <math.h>

#include "processing/model/table.h"

/* The value in a cell. `type` must be the C type of the column's cell type. */
#define CELL(type, row, column) (*(type const *)((const char *)(row) + (column)->offset))

static inline const void *table_row_at(const struct table_schema *schema, const void *rows, size_t index)
{
    return (const char *)rows + index * schema->row_size;
}

/* The text in a column that is not numeric, or NULL for null. The names of a list are joined with " > ". */
const char *cell_text(struct pool *pool, const struct column *column, const void *row);

static inline bool cell_is_null_number(const struct column *column, const void *row)
{
    return (column->type == CELL_TIME && CELL(wide_t, row, column) == TIME_UNKNOWN) ||
           (column->type == CELL_NUMBER && !isfinite(CELL(double, row, column)));
}
