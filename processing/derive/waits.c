#include "processing/derive/waits.h"

#include "processing/derive/input_handoffs.h"
#include "processing/semantics/host/input_stages.h"

/* A thread that loads data in the background is not waiting for that data. So loading counts as a wait only on the
 * main thread and on threads that mark steps, except for the op that takes the next batch, which counts on any
 * thread. */
static void *find_waits(struct pool *pool, const void *context)
{
    const struct host *host = context;
    uint32_t traits = ACTIVITY_BIT(ACTIVITY_INPUT) | ACTIVITY_BIT(ACTIVITY_COMPILE) |
                      (host_devices(host)->runs_operators ? ACTIVITY_BIT(ACTIVITY_COMMUNICATION) : 0);
    struct waits *waits = NEW(pool, struct waits);
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->role != ROLE_THREAD || !(track->stats.traits & traits))
            continue;
        bool is_main = thread_runs_loop(host, track);
        EACH_EVENT (event, events_of(track, traits)) {
            const struct label *label = event.label;
            struct interval window = event_interval(event);
            if (label->activity == ACTIVITY_COMPILE)
                VEC_PUSH(pool, waits->compile, window);
            else if (label->traits & traits & ACTIVITY_BIT(ACTIVITY_COMMUNICATION))
                VEC_PUSH(pool, waits->communication, window);
            else if (label->activity == ACTIVITY_INPUT && (is_main || input_stage_takes_next_batch(label->name)))
                VEC_PUSH(pool, waits->input, window);
        }
    }
    VEC_EACH (handoff, *host_input_handoffs(host))
        VEC_PUSH(pool, waits->input, handoff->window);
    intervals_merge(&waits->input);
    intervals_merge(&waits->compile);
    intervals_merge(&waits->communication);
    const interval_list *lists[] = {&waits->input, &waits->compile, &waits->communication};
    interval_list all = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (wait, *lists[i])
            VEC_PUSH(pool, all, *wait);
    intervals_merge(&all);
    waits->all = interval_index_new(pool, all);
    return waits;
}

const struct waits *host_waits(const struct host *host)
{
    return host_memoize(host, find_waits);
}
