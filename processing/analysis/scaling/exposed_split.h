/* exposed_split.h - divides the exposed communication of each step among the types of collective.
 *
 * The time breakdown says how much communication a step exposes, and that figure stands. The step's calls only give the
 * proportions, so the pieces add up to the figure even where calls overlap or cross the edge of a step.
 *
 * A call that waits for its last participant would have ended that much sooner without the wait. So the wait costs as
 * much of the call's exposed time as the wait is long, and the rest of the exposed time is for moving data. */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/analysis/fleet/collective_instances.h"

/* By enum collective_type. COLLECTIVE_PLANNING counts as COLLECTIVE_UNKNOWN. */
struct exposed_times {
    double waiting_ns[COLLECTIVE_TYPE_COUNT], moving_ns[COLLECTIVE_TYPE_COUNT];
};

struct exposed_split {
    struct exposed_times *steps; /* for each step of the series */
    bool has_calls;
    bool knows_waits; /* some call was matched with another participant */
};

/* The result lives in `pool`. The cost is one pass over the calls. */
struct exposed_split exposed_split_measure(struct pool *pool, const struct fleet *fleet,
                                           const struct step_series *series);
