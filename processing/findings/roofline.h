/* roofline.h - findings from the roofline. docs/reference/findings.md lists them with their thresholds. */
#pragma once

#include "processing/analysis/overview/overview.h"

typedef VEC(struct finding) roof_findings;

/* Each has its time at stake, in wall time, but no share yet. */
roof_findings roofline_findings(struct pool *pool, const struct overview *overview);
