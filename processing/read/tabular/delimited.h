/* delimited.h - the records of text whose fields are separated by commas, tabs, semicolons or bars.
 *
 * The delimiter is the one that finds the most known columns in a line near the top. Any line with two known columns is
 * a header for the lines below it. Whatever cannot be read without guessing fails with ERR_CORRUPT. */
#pragma once

#include "processing/read/tabular/record.h"

enum delimited_mode {
    /* The records stay valid as long as the pool. Lines above the first header are titles, and are skipped. */
    DELIMITED_TABLE,
    /* A record is valid only during its visit, so the text may be of any length. A line with a single field, above the
     * header or below, is a record of one cell whose key is "". The last line may end anywhere. */
    DELIMITED_LOG,
};

/* Where reading stands, so that a text can be read in pieces of whole lines. A zeroed position is the text's start. */
struct delimited_position {
    char delimiter;
    size_t lines_read, header_line;
    struct str header; /* the row of the header in force, which points into the piece that had it; or empty */
};

/* Visits the records of text from tabular_decode(), and moves `position` past them. */
void delimited_read(struct pool *pool, struct str text, struct delimited_position *position, enum delimited_mode mode,
                    tabular_known_fn *is_known, tabular_visit_fn *visit, void *context);
