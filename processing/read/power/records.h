/* records.h - the rows of a power log, whether it is delimited text, nvidia-smi's dmon table or JSON. */
#pragma once

#include "processing/read/tabular/record.h"

/* Visits the records of text from tabular_decode(), as delimited_read() does for a log. In JSON, the object of each
 * device is a record, and a line between documents is a record of one cell. Returns the delimiter, or 0 for JSON. */
char power_visit_records(struct pool *pool, struct str text, tabular_visit_fn *visit, void *context);
