#include "processing/semantics/ops/collective_shapes.h"

#include <math.h>

/* The tuple that a start returns holds its operands, its output, and a few words of the runtime's own. */
static double output_bytes_of_start(const struct hlo_line *line)
{
    const struct hlo_arrays *in = &line->operands, *out = &line->result;
    if (out->bytes == out->largest_bytes)
        return out->bytes;
    if (in->bytes == in->largest_bytes && out->largest_bytes > in->bytes)
        return out->largest_bytes;
    double rest = out->bytes - in->bytes;
    return rest >= in->bytes ? floor(rest / in->bytes) * in->bytes : rest;
}

struct collective_shapes collective_shapes_of(const struct hlo_line *line, enum collective_type type,
                                              enum async_phase phase)
{
    struct collective_shapes shapes = {type, NAN, NAN};
    if (phase == ASYNC_UPDATE || phase == ASYNC_DONE || type == COLLECTIVE_PLANNING)
        return shapes;
    double in = line->operands.bytes, out = phase == ASYNC_START ? output_bytes_of_start(line) : line->result.bytes;
    /* The margin allows for padding and for the runtime's words. */
    const double least_ratio = 1.9;
    if (type == COLLECTIVE_UNKNOWN && in > 0 && out > 0 && fmax(out / in, in / out) >= least_ratio)
        shapes.type = type = out > in ? COLLECTIVE_ALL_GATHER : COLLECTIVE_REDUCE_SCATTER;
    double bytes = type == COLLECTIVE_ALL_GATHER ? out : type == COLLECTIVE_RECV ? line->result.largest_bytes : in;
    shapes.bytes = bytes > 0 && bytes < 0x1p62 ? bytes : NAN;
    double ratio = type == COLLECTIVE_ALL_GATHER ? out / in : type == COLLECTIVE_REDUCE_SCATTER ? in / out : NAN;
    shapes.group_size = ratio >= least_ratio && isfinite(ratio) ? round(ratio) : NAN;
    return shapes;
}
