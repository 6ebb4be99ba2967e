/* input_pipeline.h - the stages of the input pipeline: tf.data's iterators, Grain's stages, a DataLoader's calls,
 * or the user's own loader. */
#pragma once

#include "processing/analysis/timeline/name_totals.h"

struct input_stage {
    struct name_total sums;
    const char *pipeline;
    wide_t mean_ps;
    double share; /* of the self time of all stages */
};

struct input_table {
    VEC(struct input_stage) rows;
    const struct input_stage *slowest; /* or NULL */
    const char *slowest_function;      /* the Python frame in which the slowest stage spends its longest run, or NULL */
    wide_t wait_ps;                    /* how long the hosts waited for input, summed */
};

struct input_table total_input(struct pool *pool, const struct selection *selection);
