/* cost_span.h - a stretch of time in which a share of one op's cost was worked off. */
#pragma once

#include "processing/base/interval.h"
#include "processing/derive/op_site.h"

struct cost_span {
    const struct op_site *site;
    int64_t start_ps, end_ps; /* in the host's time, and not cut to the window */
    double share;             /* of the site's cost; a run's kernels share it in proportion to their time */
    int64_t drift_ps;         /* what to add to the length to get the length by the device's clock */
    bool computes;            /* false for a memset, even one that a computing op launched */
};

typedef void cost_span_fn(void *context, const struct cost_span *span);
