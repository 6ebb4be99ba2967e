/* table_catalog.h - every table, by id.
 *
 * A `struct table` names its schema only by an id from tables.def, so a table that is not in the catalog cannot be
 * sorted, filtered or served. */
#pragma once

#include "processing/model/table.h"

enum table_id {
#define TABLE(name, tag) TABLE_##name,
#include "processing/analysis/tables/tables.def"
#undef TABLE
    TABLE_COUNT
};

#define TABLE(name, tag) typedef struct tag name##_table_row;
#include "processing/analysis/tables/tables.def"
#undef TABLE

const struct table_schema *table_schema_of(enum table_id id);

/* The rows of one table. It does not own them. */
struct table {
    enum table_id id;
    const void *rows;
    size_t row_count;
    const char *(*more_text)(struct pool *, const void *row); /* if set, a filter searches this text too */
};

/* These make the table `name` from an array or a VEC. The compiler checks the type of the rows. */
#define TABLE_OF_ARRAY(name, rows, count) ((struct table){TABLE_##name, (const name##_table_row *){rows}, count, NULL})
#define TABLE_OF(name, vec) TABLE_OF_ARRAY(name, (vec).items, (vec).count)
#define TABLE_OF_ROW(name, row) TABLE_OF_ARRAY(name, row, 1)
