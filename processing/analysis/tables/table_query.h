/* table_query.h - filters, sorts and pages any table. */
#pragma once

#include "processing/analysis/tables/table_catalog.h"

struct table_query {
    const char *filter;               /* keeps the rows with this text, in any case, in a searched column; or NULL */
    const char *key;                  /* keeps the row with this value in the key column; or NULL */
    const struct column *sort_column; /* NULL keeps the order of the rows */
    bool is_descending;
    size_t offset, limit;
};

struct table_page {
    const uint32_t *order; /* the indices of the page's rows */
    size_t count;
    size_t total; /* of the rows that pass the filter and have the key */
};

/* Nulls come last in either direction, texts are in natural order, and equal rows keep their order. */
struct table_page table_query_run(struct pool *pool, struct table table, struct table_query query);
