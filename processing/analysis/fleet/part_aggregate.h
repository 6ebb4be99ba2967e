/* part_aggregate.h - a struct fleet_part as an aggregate. */
#pragma once

#include "processing/aggregate/reduce.h"

/* It covers the selected window if there is one, and otherwise the whole host. */
extern const struct host_aggregate_type fleet_aggregate;
