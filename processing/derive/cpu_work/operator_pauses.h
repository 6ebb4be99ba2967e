/* operator_pauses.h - the times in which a thread with operators compiled or loaded input instead of running the model.
 *
 * torch.compile records its passes as operators, and inside them the operators that it only traces. A dataset may call
 * operators too. None of these is the model's work. An operator around such a pause, like a backward function that is
 * compiled at its first call, does no work until the pause ends. A thread of tf.data is one pause from end to end.
 *
 * The table is built on first use, belongs to the host and never changes. */
#pragma once

#include "processing/model/cursor.h"
#include "processing/model/host.h"

#define PAUSE_BITS (ACTIVITY_BIT(ACTIVITY_COMPILE) | ACTIVITY_BIT(ACTIVITY_INPUT) | KIND_BIT(KIND_INPUT_STAGE))

struct thread_pauses {
    struct interval_index compiling;
    struct interval_index all; /* compiling, or loading input */
};

struct operator_pauses {
    struct thread_pauses *by_track; /* by the track's number */

    /* What is left of the operators that pauses interrupted, in order of start. Each piece runs from the end of a pause
     * to the next pause or to the operator's end. Of nested operators, only the outermost has pieces. */
    VEC(struct event) resumed;
};

bool thread_has_pauses(const struct track *thread);

const struct operator_pauses *host_operator_pauses(const struct host *host);

/* The start of the first pause that is not over at `time_ps`, or INT64_MAX. */
int64_t pauses_next_start(const struct interval_index *pauses, int64_t time_ps);

static inline bool pauses_hold(const struct interval_index *pauses, int64_t time_ps)
{
    return pauses->intervals.count && pauses_next_start(pauses, time_ps) <= time_ps;
}
