/* summary_contents.h - the aggregates that every summary holds. */
#pragma once

#include "processing/aggregate/reduce.h"

/* Ends with NULL. */
extern const struct host_aggregate_type *const summary_contents[];
