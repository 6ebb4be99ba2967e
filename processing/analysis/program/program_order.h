/* program_order.h - a program's schedule as one list, with each loop's or call's instructions before the caller. */
#pragma once

#include "processing/model/program.h"

#define NOT_SCHEDULED UINT32_MAX

struct program_order {
    instruction_list instructions;
    /* By instruction.index. Those inside fusions and reducers are NOT_SCHEDULED. */
    uint32_t *positions;
    uint32_t *last_uses; /* the last position that reads its result, also through tuples and bitcasts */
};

struct program_order order_program(struct pool *pool, const struct program *program);
