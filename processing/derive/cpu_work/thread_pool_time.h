/* thread_pool_time.h - when an op on XLA's CPU threads was complete, if that was after its own event had ended.
 *
 * An op that hands its work to the thread pool returns at once, and a later end marker shows when the work was
 * complete. A loop returns as soon as an op of its body does so. Read these times through device_work.h.
 *
 * The table is built on first use, belongs to the host and never changes. */
#pragma once

#include "processing/model/cursor.h"
#include "processing/model/host.h"

struct thread_pool_times {
    struct map by_event;

    /* The time from the end of an op to its late marker, in order of start. The runtime spends that time on the ops
     * that waited, as a loop spends its time on its body. So the label is the op's, but with ACTIVITY_CONTROL, and
     * `ref` is the marker. */
    VEC(struct event) tails;
};

const struct thread_pool_times *host_thread_pool_times(const struct host *host);

static inline uint64_t thread_pool_time_key(struct event_ref event)
{
    return (uint64_t)event.track->number << 32 | event.index;
}

/* How long the op went on after its event. Returns 0 for an op that was complete when its event ended. */
static inline int64_t thread_pool_time_ps(const struct thread_pool_times *pool_times, struct event_ref event)
{
    return (int64_t)map_get(&pool_times->by_event, thread_pool_time_key(event));
}
