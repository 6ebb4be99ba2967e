/* fleet.h - what the overview says of a run on several hosts. It needs only their parts. */
#pragma once

#include "processing/analysis/overview/overview.h"

typedef VEC(struct finding) fleet_findings;

/* Returns findings without their share, and adds notes on clocks and on missing hosts. */
fleet_findings find_fleet_findings(struct pool *pool, const struct selection *selection, text_list *notes);
