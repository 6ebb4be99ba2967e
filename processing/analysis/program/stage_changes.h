/* stage_changes.h - what the compiler did between two stages of a program. Names change, so it compares counts. */
#pragma once

#include "processing/model/program.h"

struct stage_change {
    const char *name; /* an opcode, with a custom call's target; or a scope */
    struct stage_side {
        int64_t count, fused_count; /* instructions, and those of them that are inside fusions */
        int64_t result_bytes;       /* of those that are outside fusions and make a result of their own */
    } sides[2];
    int64_t change; /* of the count */
};

typedef VEC(struct stage_change) stage_changes;

/* The greatest change comes first. The parameters of fusions are not counted. */
stage_changes compare_stages(struct pool *pool, const struct program *from, const struct program *to, bool by_scope);
