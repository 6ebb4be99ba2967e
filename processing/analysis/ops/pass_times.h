/* pass_times.h - self time divided into the forward pass, the backward pass and recomputation. */
#pragma once

#include "processing/analysis/ops/site_totals.h"

/* It starts zeroed. No time is in more than one of the first three members. */
struct pass_times {
    wide_t forward_ps, backward_ps, rematerialized_ps;
    wide_t unknown_pass_ps, unknown_recomputation_ps; /* the time of which the capture does not tell these */
};

static inline void pass_times_add(struct pass_times *times, const struct site_total *total)
{
    const struct op_site *site = total->site;
    if (site->rematerialized) {
        times->rematerialized_ps += total->self_ps;
        return;
    }
    times->forward_ps += site->pass == PASS_FORWARD ? total->self_ps : 0;
    times->backward_ps += site->pass == PASS_BACKWARD ? total->self_ps : 0;
    times->unknown_pass_ps += site->pass == PASS_UNKNOWN ? total->self_ps : 0;
    times->unknown_recomputation_ps += site->hides_recomputation ? total->self_ps : 0;
}

/* Sets a figure to TIME_UNKNOWN if the capture cannot tell it for most of `self_ps`. Recomputation that was seen
 * stays. */
static inline void pass_times_finish(struct pass_times *times, wide_t self_ps)
{
    if (times->unknown_pass_ps > self_ps / 2)
        times->forward_ps = times->backward_ps = TIME_UNKNOWN;
    if (times->unknown_recomputation_ps > self_ps / 2 && times->rematerialized_ps == 0)
        times->rematerialized_ps = TIME_UNKNOWN;
}
