/* collective_shapes.h - what the shapes in a line of HLO say about a collective. */
#pragma once

#include "processing/semantics/collective.h"
#include "processing/semantics/hlo/line.h"

struct collective_shapes {
    enum collective_type type;
    double bytes;      /* the larger of one participant's input and output; NaN if unknown */
    double group_size; /* how many times larger one side is than the other, where the type implies it; else NaN */
};

/* `type` is what the op's names say. If that is COLLECTIVE_UNKNOWN, as for an "async-collective-start" fusion, the
 * shapes decide: only an all-gather multiplies its input, and only a reduce-scatter divides it. */
struct collective_shapes collective_shapes_of(const struct hlo_line *line, enum collective_type type,
                                              enum async_phase phase);
