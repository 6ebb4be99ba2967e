/* work_order.h - tells from the order of a device's work which turn launched it, in a capture that has neither launches
 * nor programs.
 *
 * A loop launches the same kernels in every turn. So the rarest name on the busiest track that occurs at least once for
 * each turn cuts that track into turns. The cut is accepted only if most turns then have equally many events, no work
 * precedes its turn, and the device never rests while work is supposed to be queued.
 *
 * A host that waits for its device costs one search for each turn. Any other costs a few passes over the work. */
#pragma once

#include "processing/derive/steps/marks.h"

struct work_order {
    /* For each of the first `turn_count` turns, the index of its first event on the busiest track, and then the end of
     * the last. NULL if the host waits for the device, or the order tells nothing. */
    size_t *firsts;
    size_t turn_count;
    int64_t last_end_ps; /* without `firsts`: work that starts before this time still belongs to the last turn */
    bool is_lost;        /* the device is far behind the host, and the order tells nothing */
};

/* `thread` runs the loop, and `turns` holds the loop's turns on that thread. The result lives in the scratch pool. */
struct work_order work_order_find(const struct step_finder *finder, const struct device *device,
                                  const struct track *busiest, const struct track *thread,
                                  const struct step_marks *turns);
