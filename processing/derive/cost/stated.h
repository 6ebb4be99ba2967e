/* stated.h - the cost that a file states for an XLA op, completed from the op's line of HLO. */
#pragma once

#include "processing/derive/cost/cost.h"

/* Unknown if the file states none. `text` is the op's HLO text, or "". */
struct cost stated_cost(struct pool *pool, const struct label *label, const char *name, const char *text);

/* What a line of HLO says of a collective. Texts are empty, and numbers NaN, where it says nothing. */
struct stated_collective {
    struct str opcode, last_operand;
    double bytes; /* the larger of a member's input and output */
    double group_size;
    bool has_several_groups;
};

struct stated_collective stated_collective(const char *text);
