/* program_order.h - a program's schedule as one list, with each loop's or call's instructions before the caller. */
#pragma once

#include "processing/model/program.h"

#define NOT_SCHEDULED UINT32_MAX

struct program_order {
    instruction_list instructions;
    /* Both arrays are indexed by instruction.index. An instruction in a fusion or a reducer has no position. */
    uint32_t *positions; /* in `instructions`, or NOT_SCHEDULED */
    uint32_t *last_uses; /* the last position that reads the result, directly or through tuples and bitcasts */
};

/* A computation with several callers is listed once, at the first of them. */
struct program_order program_order_new(struct pool *pool, const struct program *program);
