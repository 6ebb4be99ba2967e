#include "processing/analysis/timeline/operator_work.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/derived_tracks.h"

/* Whether a run is `outer` or lies inside it. Both are 1 + a position in `runs`, in which parents come first. */
static bool run_is_within(const struct attribution *attribution, uint32_t run, uint32_t outer)
{
    while (run > outer)
        run = attribution->runs.items[run - 1].parent;
    return run == outer;
}

/* Returns 1 + the innermost operator that a kernel belongs to, or 0. A kernel whose own run is that of a compiled
 * program's op belongs to the operator around its launch. */
static uint32_t launching_run(const struct attribution *attribution, struct event_ref kernel)
{
    const struct attributed_run *run = attribution_run(attribution, kernel);
    if (run && run->on_host)
        return (uint32_t)(run - attribution->runs.items) + 1;
    const struct launch *launch = attribution_launch(attribution, kernel);
    return launch ? launch->run : 0;
}

static int compare_starts(const void *a, const void *b)
{
    struct event x = event_get(*(const struct event_ref *)a), y = event_get(*(const struct event_ref *)b);
    if (x.start_ps != y.start_ps)
        return COMPARE(x.start_ps, y.start_ps);
    return x.ref.track != y.ref.track ? COMPARE(x.ref.track->number, y.ref.track->number)
                                      : COMPARE(x.ref.index, y.ref.index);
}

struct operator_work operator_work_find(struct pool *pool, const struct host *host, struct event_ref event)
{
    struct operator_work work = {0};
    if (event.track->role != ROLE_THREAD || track_is_computed(host, event.track) ||
        event_get(event).label->kind != KIND_OPERATOR)
        return work;
    const struct attribution *attribution = host_attribution(host);
    const struct attributed_run *run = attribution_run(attribution, event);
    if (!run)
        return work;
    uint32_t outer = (uint32_t)(run - attribution->runs.items) + 1;
    VEC_EACH (track, host->tracks) {
        if ((*track)->role != ROLE_STREAM)
            continue;
        size_t listed = 0;
        EACH_EVENT (kernel, events_of(*track, DEVICE_WORK_BITS)) {
            if (!run_is_within(attribution, launching_run(attribution, kernel.ref), outer))
                continue;
            work.count++;
            work.total_ps += event_duration(kernel);
            if (listed++ < MAX_LISTED_WORK)
                VEC_PUSH(pool, work.first, kernel.ref);
        }
    }
    VEC_SORT(work.first, compare_starts);
    work.first.count = MIN(work.first.count, (size_t)MAX_LISTED_WORK);
    return work;
}
