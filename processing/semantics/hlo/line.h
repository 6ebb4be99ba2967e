/* line.h - what one line of HLO text says about an op's sizes.
 *
 * A TPU profile stores such a line with each op, even when the program itself is missing:
 *
 *     %add.1 = f32[8]{0} add(f32[8]{0} %a, f32[8]{0:S(1)} %b), metadata={...}
 *
 * Nothing is allocated, and the results point into the text. */
#pragma once

#include "processing/semantics/cost/cost.h"

/* The totals of the arrays in a result or in a list of operands. Sizes leave out padding. */
struct hlo_arrays {
    double bytes, level_bytes[MEMORY_LEVELS];
    double largest_bytes;
    struct str largest_type; /* such as "bf16" */
};

struct hlo_line {
    struct hlo_arrays result, operands;
    struct str opcode;
    struct str last_operand; /* without its '%' */
    const char *attributes;  /* the rest of the line */
};

/* Whether a text begins as a line of HLO does, with the name of an instruction. */
static inline bool hlo_is_line(const char *text)
{
    return text[0] == '%';
}

/* A text that is not a line of HLO gives empty texts and sizes of 0. */
struct hlo_line hlo_line_parse(const char *text);

/* The number of devices in each replica group, or NaN if the line does not say. */
double hlo_line_group_size(const struct hlo_line *line);

/* Whether an op's hlo_category, such as "convolution fusion", shows that the op contains a dot or a convolution. */
bool hlo_category_has_product(const char *category);
