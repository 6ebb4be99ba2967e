/* table.h - rows of structs as a JSON or CSV table: filtered, sorted and paged by the request's parameters. */
#pragma once

#include <stddef.h>

#include "handlers/request.h"

enum cell_type {
    CELL_TEXT,     /* const char *; NULL and "" are null */
    CELL_NAME,     /* const char *, never null; `q` looks in these */
    CELL_SEARCHED, /* as CELL_TEXT, and `q` looks in it too */
    CELL_NAMES,    /* a NULL-terminated array of them */
    CELL_COUNT,    /* int64_t */
    CELL_TIME,     /* wide_t picoseconds; TIME_UNKNOWN is null */
    CELL_NUMBER,   /* double; NaN is null */
    CELL_ACTIVITY, /* enum activity */
    CELL_EVENT,    /* struct session_event, written as its id */
};

struct column {
    const char *key;
    enum cell_type type;
    size_t offset;
};

struct table {
    const struct column *columns;
    size_t column_count;
    const void *rows;
    size_t row_count, row_size;
    const char *default_sort; /* NULL keeps the order of the rows, which also settles ties */
    const char *(*more_text)(struct pool *, const void *row); /* if set, `q` looks in this too */
};

#define TABLE_OF(columns, vec, default_sort)                                                                           \
    (&(struct table){(columns), COUNT_OF(columns), (vec).items, (vec).count, sizeof *(vec).items, (default_sort), NULL})

struct paging {
    size_t offset, limit;
    bool as_csv;
};

struct paging table_paging(const struct request *request);

/* Writes CSV as the whole body and returns false, or opens the JSON answer, writes `total` and `rows`, and returns
 * true so that the caller adds what it has and closes it. */
bool table_begin(struct request *request, const char *name, const struct table *table);

/* The same for rows that are already sorted and paged, out of `total`. */
bool table_begin_paged(struct request *request, const char *name, const struct table *table, uint64_t total);

/* The cells of one row, as members of the open object. */
void table_write_cells(struct buffer *out, const struct column *columns, size_t column_count, const void *row);

/* The first `limit` rows as they stand, as an array. */
void table_write_rows(struct buffer *out, const char *key, const struct table *table, size_t limit);
