/* summary_contents.h - the aggregates that every summary holds, and those that every preview holds. */
#pragma once

#include "processing/aggregate/reduce.h"

/* Ends with NULL. */
extern const struct host_aggregate_type *const summary_contents[];

/* Ends with NULL. A fleet's first picture waits for these, so the list has only what that picture shows. */
extern const struct host_aggregate_type *const preview_contents[];
