/* memory_space.h - the two ways in which XLA numbers a device's memories. */
#pragma once

#include "processing/semantics/cost/cost.h"

/* From the number in a layout's S(...). The small memories for flags and scalars give MEMORY_LEVELS. */
enum memory_level hlo_memory_level(int64_t memory_space);

/* Adds an op's memory breakdown, written as "space:read:written,...", to `level_bytes`. Returns the total of the
 * breakdown, which includes any memories that have no level. */
double hlo_read_memory_breakdown(const char *breakdown, double level_bytes[MEMORY_LEVELS]);
