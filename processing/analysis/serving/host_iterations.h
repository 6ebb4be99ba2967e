/* host_iterations.h - the times of one host's iterations. This is the aggregate that iteration_rows.h merges.
 *
 * It lists every iteration and marks those that are selected, because ranks are matched by their whole sequences, and a
 * gap depends on the iteration before. It takes one pass over the work of a serving host's devices. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/semantics/serving_phase.h"

enum iteration_time {
    ITERATION_DURATION,  /* from its first work to its last */
    ITERATION_BUSY,      /* the union of that work, as a mean over the devices */
    ITERATION_GAP,       /* from the end of the iteration before */
    ITERATION_STALL,     /* how long its prompts held up requests that were decoding */
    ITERATION_TOKEN_GAP, /* from the end of the last iteration that decoded, if its requests go on */
    ITERATION_TIME_COUNT
};

struct timed_iteration {
    struct serving_batch batch;
    uint64_t key;
    int64_t start_ps;                      /* in the host's time */
    double times_ps[ITERATION_TIME_COUNT]; /* NaN where unknown */
    bool is_selected;
};

struct timed_loop {
    const char *engine, *basis; /* the engine may be NULL */
    bool are_steps;             /* the iterations are the host's steps, by the same numbers */
    VEC(struct timed_iteration) all;
};

typedef VEC(struct timed_loop) timed_loops;

extern const struct host_aggregate_type iterations_aggregate; /* a timed_loops */

static inline bool phase_decodes(enum serving_phase phase)
{
    return phase == SERVING_DECODE || phase == SERVING_MIXED;
}
