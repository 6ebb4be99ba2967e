#include "processing/analysis/ceilings/ceiling_set.h"

static enum ceiling_kind first_known(const struct ceilings *ceilings, const enum ceiling_kind *kinds)
{
    while (*kinds != CEILING_NONE && !ceilings->used[*kinds].origin)
        kinds++;
    return *kinds;
}

enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted)
{
    static const enum ceiling_kind for_cpu[] = {CEILING_FP32, CEILING_BF16, CEILING_FP16, CEILING_FP64,
                                                CEILING_FP8,  CEILING_INT8, CEILING_NONE};
    static const enum ceiling_kind for_accelerator[] = {CEILING_BF16, CEILING_FP16, CEILING_TF32, CEILING_FP32,
                                                        CEILING_FP8,  CEILING_INT8, CEILING_FP64, CEILING_NONE};
    static const enum ceiling_kind fallbacks[DENSE_CEILING_COUNT][4] = {
        [CEILING_FP64] = {CEILING_NONE},
        [CEILING_FP32] = {CEILING_NONE},
        [CEILING_TF32] = {CEILING_FP32, CEILING_NONE},
        [CEILING_BF16] = {CEILING_FP16, CEILING_NONE},
        [CEILING_FP16] = {CEILING_BF16, CEILING_NONE},
        [CEILING_FP8] = {CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_INT8] = {CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_FP4] = {CEILING_FP8, CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_INT4] = {CEILING_INT8, CEILING_BF16, CEILING_FP16, CEILING_NONE},
    };
    bool is_dense = (int)wanted < DENSE_CEILING_COUNT;
    if (wanted != CEILING_NONE && ceilings->used[wanted].origin)
        return wanted;
    const enum ceiling_kind *choices = ceilings->is_cpu                ? for_cpu
                                       : is_dense && !ceilings->is_tpu ? fallbacks[wanted]
                                                                       : for_accelerator;
    enum ceiling_kind found = first_known(ceilings, choices);
    return found != CEILING_NONE ? found : is_dense ? wanted : choices[0];
}

enum link_reach ceilings_reach_of_group(const struct ceilings *ceilings, double group_size)
{
    if (ceilings->is_tpu || ceilings->is_cpu)
        return REACH_ONE_NODE;
    return group_size > chip_node_size(ceilings->chip) ? REACH_SEVERAL_NODES : REACH_UNKNOWN;
}

struct ceiling ceilings_link(const struct ceilings *ceilings, enum link_reach reach)
{
    struct ceiling inner = ceilings->used[CEILING_INTERCONNECT], outer = ceilings->used[CEILING_DCN];
    /* A user who gives a GPU only one rate for its links means the link that the job uses. */
    if (inner.origin == ORIGIN_OVERRIDE && !outer.origin && !ceilings->is_tpu)
        return inner;
    inner.is_upper_bound |= reach == REACH_UNKNOWN;
    return reach == REACH_SEVERAL_NODES ? outer : inner;
}

const char *origin_name(enum ceiling_origin origin)
{
    static const char *const names[] = {NULL, "override", "file", "table", "estimate", "measured"};
    return names[origin];
}
