/* power.h - the overview's finding on throttling. docs/reference/findings.md gives its thresholds. */
#pragma once

#include "processing/analysis/overview/overview.h"
#include "processing/analysis/power/placement.h"

/* Puts it among the overview's findings, by its time at stake. */
void overview_add_power_findings(struct pool *pool, struct overview *overview, const struct power_placement *placement);
