/* findings.h - runs every rule on a run's figures, and ranks what the rules find. */
#pragma once

#include "processing/analysis/overview/overview.h"
#include "processing/analysis/power/alignment.h"
#include "processing/findings/finding.h"

/* Returns the findings in the order in which they are shown: wasted time, costliest first, then the hot op, then
 * memory. Rules may ask `overview->reduction` for further aggregates, so no other thread may use it meanwhile. */
finding_list findings_build(struct pool *pool, const struct overview *overview, const struct power_alignment *power);
