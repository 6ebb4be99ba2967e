/* number.h - numbers as they are written around the world: 1234.5, 1,234.5, 1.234,5, 1 234,5 and 1'234.5. */
#pragma once

#include "processing/read/tabular/record.h"

/* The number in a cell of `record`. Returns NaN for a NULL cell, and for a cell such as "N/A" that denies a value.
 * `decimal_mark` is that of the whole file, or 0 if unknown, and settles a text such as "1,234". Fails with ERR_CORRUPT
 * if the text is no number or remains ambiguous. */
double tabular_number(char decimal_mark, const struct tabular_record *record, const struct tabular_cell *cell);

/* '.' or ',' if `text` is a number only when read with that decimal mark; otherwise 0. */
char tabular_decimal_evidence(const char *text);
