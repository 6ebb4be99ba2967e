/* tabular_text.h - reads a small table in any of the forms in which programs and spreadsheets save one: delimited
 * text, JSON lines, or a JSON array of objects. Whatever cannot be read without guessing fails with ERR_CORRUPT. */
#pragma once

#include "processing/read/tabular/record.h"

struct tabular_text {
    VEC(struct tabular_record) records;
    char decimal_mark; /* '.' or ',', or 0 if the table's numbers do not settle the question */
};

/* Reads all records into `pool`. The nested objects of a JSON record are flattened, and its arrays are left out. */
struct tabular_text tabular_read(struct pool *pool, struct str bytes, tabular_known_fn *is_known);

/* Whether text from tabular_decode() begins like JSON, apart from comments and Markdown fences. */
bool tabular_is_json(struct str text);
