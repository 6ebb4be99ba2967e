/* memory.h - the findings on what allocators did. docs/reference/memory.md lists them with their thresholds. */
#pragma once

#include "processing/analysis/overview/overview.h"

/* Adds at most one of each kind, for the allocator that has it worst. It needs only the overview's scope. */
void overview_add_memory_findings(struct pool *pool, struct overview *overview);

extern const struct host_aggregate_type memory_findings_aggregate;
