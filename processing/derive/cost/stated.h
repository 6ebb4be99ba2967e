/* stated.h - the cost that a file states for an XLA op, completed from the op's line of HLO text. */
#pragma once

#include "processing/model/label.h"
#include "processing/semantics/cost/cost.h"

/* The cost is unknown if the label states neither FLOPs nor bytes. `text` is the op's line of HLO, or "". */
struct cost stated_cost(struct pool *pool, const struct label *label, const char *name, const char *text);

/* What a line of HLO says about a collective. Where the line says nothing, a text is empty and a number is NaN. */
struct stated_collective {
    struct str opcode, last_operand;
    double bytes; /* the larger of one participant's input and output */
    double group_size;
    bool has_several_groups;
};

struct stated_collective stated_collective(const char *text);
