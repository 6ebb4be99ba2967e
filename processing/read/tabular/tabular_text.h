/* tabular_text.h - records from a small table in any of the forms in which programs and spreadsheets save one:
 * delimited text, JSON lines, or a JSON array of objects. Whatever cannot be read without guessing fails with
 * ERR_CORRUPT. */
#pragma once

#include "processing/base/text.h"

struct tabular_cell {
    const char *key;     /* the column's letters and digits, in lower case */
    const char *heading; /* the column as it is written */
    const char *text;    /* trimmed, and never empty */
};

/* A JSON record's nested objects are flattened. */
struct tabular_record {
    size_t line;
    VEC(struct tabular_cell) cells;
    bool is_unended; /* it is the last, and no line break follows it */
    bool is_short;   /* it has fewer fields than its header */
};

struct tabular_text {
    VEC(struct tabular_record) records;
    char decimal_mark; /* '.' or ',', or 0 if its numbers do not tell */
};

/* `is_known` says of a key whether a header is expected to hold it. Lines above the first header are titles. */
struct tabular_text tabular_read(struct pool *pool, struct str bytes, bool (*is_known)(const char *key));

/* The bytes as padded UTF-8. Fails if they are not text, or are empty. */
struct str tabular_decode(struct pool *pool, struct str bytes);
bool tabular_is_json(struct str text);

/* The record lasts only for the call. Returns whether to go on. */
typedef bool tabular_visit_fn(void *context, const struct tabular_record *record);

/* Walks delimited text of any length, from tabular_decode(). A line of one field, above the header or below it, is a
 * record of one cell whose key is "". Returns the delimiter. */
char tabular_walk(struct pool *pool, struct str text, bool (*is_known)(const char *key), tabular_visit_fn *visit,
                  void *context);

/* Letters and digits alone, in lower case. */
char *tabular_key(struct pool *pool, struct str text);

/* The first cell with this key, or NULL. */
const struct tabular_cell *tabular_find(const struct tabular_record *record, const char *key);

/* NaN for a NULL cell, and for one that says that there is no value. */
double tabular_number(const struct tabular_text *table, const struct tabular_record *record,
                      const struct tabular_cell *cell);

/* '.' or ',' if `text` is a number that shows which of them is its decimal mark, else 0. */
char tabular_decimal_evidence(const char *text);
