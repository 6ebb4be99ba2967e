/* lateness.h - the time that late calls cost the other participants.
 *
 * Collectives that are in flight together, such as the buckets of one backward pass, are all late because of one delay,
 * and the others sit through that delay only once. So lateness is summed only over calls whose instances do not overlap
 * in time, and of all such sets the one with the most lateness counts. The sum is never more than the time that passed.
 *
 * This is weighted interval scheduling, and costs a sort of the late calls. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

struct late_call {
    struct interval window; /* in the session's time: from the median participant's start to the instance's first end */
    int64_t late_ps;
    uint32_t call;
};

typedef VEC(struct late_call) late_calls;

/* Adds the call to `calls` if call_late_ps() is above 0. */
void late_calls_add(struct pool *pool, late_calls *calls, const struct fleet *fleet, const struct fleet_host *host,
                    size_t call);

/* Sets `late_ps` to 0 in the calls that do not count, and returns the sum of the rest. The order of `calls` changes. */
int64_t late_calls_total(struct pool *pool, late_calls calls);
