/* model_work.h - which part of a language model's forward pass an op belongs to. */
#pragma once

#include <stdbool.h>

enum model_work {
    MODEL_WORK_ATTENTION, /* with the writing of the KV cache, without the projections */
    MODEL_WORK_MATMUL,    /* outside the experts */
    MODEL_WORK_EXPERTS,   /* with their routing */
    MODEL_WORK_COMMUNICATION,
    MODEL_WORK_SAMPLING,
    MODEL_WORK_OTHER,
    MODEL_WORK_COUNT
};

/* Texts are "" where unknown. */
struct model_op {
    const char *name, *category, *scope, *program;
    bool has_matrix_flops;
};

/* Never returns MODEL_WORK_COMMUNICATION, which an event's activity tells. */
enum model_work model_work_of(struct model_op op);
