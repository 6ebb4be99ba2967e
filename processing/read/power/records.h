/* records.h - the rows of a power log, whether it is delimited text, nvidia-smi's dmon table or JSON. */
#pragma once

#include "processing/read/tabular/tabular_text.h"

/* As tabular_walk(). In JSON each device's object is a record, and a line between documents is a lone cell. Returns the
 * delimiter, or 0 for JSON. */
char power_walk(struct pool *pool, struct str text, tabular_visit_fn *visit, void *context);
