/* power.h - the rules for findings on throttled devices. */
#pragma once

#include "processing/findings/context.h"

finding_check check_throttling;

/* OLD */
finding_list findings_build(struct pool *pool, const struct overview *overview, const struct power_placement *power);
static inline void overview_add_power_findings(struct pool *pool, struct overview *overview,
                                               const struct power_placement *power)
{
    finding_list findings = findings_build(pool, overview, power);
    overview->findings.items = findings.items;
    overview->findings.count = findings.count;
}
