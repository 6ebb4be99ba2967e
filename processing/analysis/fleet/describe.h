/* describe.h - which collective an op or a kernel is: its type, its size and its group. */
#pragma once

#include "processing/analysis/fleet/part.h"
#include "processing/derive/attribution/attribution.h"

struct description {
    struct collective collective;
    enum cost_phase phase;
    const char *opener; /* of a PHASE_DONE: the name of its operand, or "" */
    uint32_t number;    /* for the caller; 0 at first */
};

/* Set the first three and zero the rest. Texts go to `pool`, and everything else to `scratch`. */
struct describer {
    struct pool *pool, *scratch;
    const struct host *host;
    struct map known;
};

/* Events that agree in everything get the same description. */
struct description *describe_collective(struct describer *describer, struct event_ref event);
