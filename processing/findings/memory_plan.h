/* memory_plan.h - what is wrong with the main program's use of memory. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/overview/overview.h"

/* The memory that a program may use on one of the host's accelerators. NaN if unknown. */
double plan_capacity_bytes(struct pool *pool, const struct ceiling_inputs *inputs, const struct host *host);

void overview_add_plan_findings(struct pool *pool, struct overview *overview, const struct ceiling_inputs *inputs);

/* The peak in the plan of the program that ran longest, or NaN. */
double reduce_planned_bytes(struct reduction *reduction);

extern const struct host_aggregate_type plan_findings_aggregate;
