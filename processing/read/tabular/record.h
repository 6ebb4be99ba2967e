/* record.h - one row of a table of text, whatever the form of its file. */
#pragma once

#include "processing/base/text.h"

struct tabular_cell {
    const char *key;     /* the heading as tabular_key() gives it */
    const char *heading; /* the name of the column as it is written */
    const char *text;    /* trimmed, and never empty */
};

struct tabular_record {
    size_t line;
    VEC(struct tabular_cell) cells;
    bool is_unended; /* the record is the file's last, and no line break follows it */
    bool is_short;   /* the record has fewer fields than its header */
};

/* Whether a key belongs to a column that the caller knows. Known columns tell a header from the titles above it. */
typedef bool tabular_known_fn(const char *key);

/* Receives one record, and returns whether to go on reading. */
typedef bool tabular_visit_fn(void *context, const struct tabular_record *record);

/* The letters and digits of `text`, in lower case, so that "Power (W)" and "power_w" have one key. */
char *tabular_key(struct pool *pool, struct str text);

/* A field without the white space around it, and without the marks that make a spreadsheet keep it as text: 'x and
 * ="x". */
const char *tabular_cell_text(struct pool *pool, struct str text);

/* Adds a cell. The texts are not copied. */
void tabular_add_cell(struct pool *pool, struct tabular_record *record, const char *heading, const char *text);

/* The first cell with this key, or NULL. */
const struct tabular_cell *tabular_find(const struct tabular_record *record, const char *key);
