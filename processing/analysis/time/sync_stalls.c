#include "processing/analysis/time/sync_stalls.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/queued_work.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/waits.h"
#include "processing/semantics/host/wait_names.h"

#define BLOCKING_COPY_PS ((int64_t)100000000)

struct sync_caller {
    const char *name, *source;
    wide_t stall_ps;
};

struct sync_scan {
    struct pool *pool;
    const struct host_time_breakdown *breakdown;
    interval_list gaps;
    size_t next_gap;
    struct queued_work_cursor *queue;
    struct map numbers;
    VEC(struct sync_caller) callers;
};

/* Returns the idle time in a window. Windows must come in order of time. With `host_is_late`, the time counts only
 * before work that was not yet queued, and without the waits for input and for the compiler, which have findings of
 * their own. */
static int64_t take_idle(struct sync_scan *scan, struct interval window, bool host_is_late)
{
    const struct waits *waits = host_waits(scan->breakdown->member->host);
    int64_t idle_ps = 0;
    for (; scan->next_gap < scan->gaps.count; scan->next_gap++) {
        struct interval whole = scan->gaps.items[scan->next_gap];
        struct interval part = {MAX(whole.start_ps, window.start_ps), MIN(whole.end_ps, window.end_ps)};
        int64_t part_ps = MAX(part.end_ps - part.start_ps, 0);
        if (!host_is_late)
            idle_ps += part_ps;
        else if (part_ps && whole.end_ps < scan->breakdown->active.end_ps && !gap_was_queued(scan->queue, whole))
            idle_ps += MAX(part_ps - intervals_length_within(waits->input, part) -
                               intervals_length_within(waits->compile, part),
                           0);
        if (whole.end_ps > window.end_ps)
            break;
    }
    return idle_ps;
}

/* Returns the position in `callers` of the call to name for a wait. The runtime's own call tells a user less than
 * the outermost of PyTorch's operators around it. */
static size_t caller_of(struct sync_scan *scan, struct event_ref event)
{
    enum { MAX_CLIMBED = 64 };
    const struct attribution *attribution = host_attribution(scan->breakdown->member->host);
    const struct label *label = event_get(event).label;
    const struct launch *launch = label->kind == KIND_LAUNCH ? attribution_launch(attribution, event) : NULL;
    const struct attributed_run *run = !launch       ? attribution_run(attribution, event)
                                       : launch->run ? &attribution->runs.items[launch->run - 1]
                                                     : NULL;
    for (int climbed = 0; run && run->parent && climbed < MAX_CLIMBED; climbed++) {
        const struct attributed_run *outer = &attribution->runs.items[run->parent - 1];
        if (!operator_is_aten(outer->site->name))
            break;
        run = outer;
    }
    struct sync_caller caller = {run ? run->site->name : label->name, run ? run->site->source : "", 0};
    size_t number = map_number(scan->pool, &scan->numbers, hash_text(caller.name, hash_text(caller.source, 0)));
    if (number == scan->callers.count)
        VEC_PUSH(scan->pool, scan->callers, caller);
    return number;
}

/* Whether a call waits for a device. A copy that may block is taken to have done so if it is slow. */
static bool is_wait(struct event call)
{
    return call.label->activity == ACTIVITY_SYNC ||
           (call.label->kind == KIND_LAUNCH && event_duration(call) >= BLOCKING_COPY_PS &&
            launch_may_block(call.label->name));
}

/* Returns the cursor's next wait that starts at `from_ps` or later. Without one, both times of the result are
 * INT64_MAX. */
static struct event next_wait(struct event_cursor *calls, int64_t from_ps)
{
    for (struct event call; event_cursor_next(calls, &call);)
        if (call.start_ps >= from_ps && is_wait(call))
            return call;
    return (struct event){.start_ps = INT64_MAX, .end_ps = INT64_MAX};
}

/* While the host waits and a device works, the host gives up time by which it could have run ahead: its lead. The
 * idle time until the next wait is charged to that lead. What is left of the lead carries over to the following
 * waits, up to the length of a step. */
static void map_syncs(struct aggregator *aggregator, void *aggregate)
{
    struct sync_stalls *syncs = aggregate;
    const struct host_time_breakdown *breakdown = aggregator_get(aggregator, &time_breakdown_aggregate);
    const track_vec *leads = &host_devices(aggregator->member->host)->lead_threads;
    if (breakdown->lacks_device || !breakdown->device_count || breakdown->devices[0].device->is_cpu || !leads->count ||
        !(leads->items[0]->stats.traits & (ACTIVITY_BIT(ACTIVITY_SYNC) | KIND_BIT(KIND_LAUNCH))))
        return;
    const struct track *thread = leads->items[0];
    struct pool *scratch = pool_new(aggregator->pool);
    struct sync_scan scan = {scratch, breakdown, .gaps = list_gaps(scratch, breakdown, (struct gap_query){0}),
                             .queue = queued_work_cursor_new(scratch, breakdown)};
    struct interval active = breakdown->active;
    int64_t lead_ps = 0;
    struct event_cursor calls = events_of(thread, ANY_TRAITS);
    struct event call = next_wait(&calls, active.start_ps);
    for (struct event next; call.end_ps < active.end_ps; call = next) {
        struct interval wait = event_interval(call);
        next = next_wait(&calls, wait.end_ps);
        syncs->wait_count++;
        int64_t until_ps = MIN(next.start_ps, active.end_ps);
        lead_ps += wait.end_ps - wait.start_ps - take_idle(&scan, wait, false);
        lead_ps = breakdown->median_ps ? (int64_t)MIN(lead_ps, breakdown->median_ps) : lead_ps;
        int64_t idle_ps = lead_ps ? take_idle(&scan, (struct interval){wait.end_ps, until_ps}, true) : 0;
        int64_t stall_ps = MIN(idle_ps, lead_ps);
        if (stall_ps <= 0)
            continue;
        lead_ps -= stall_ps;
        syncs->count++;
        syncs->stall_ps += stall_ps;
        size_t number = caller_of(&scan, call.ref);
        scan.callers.items[number].stall_ps += stall_ps;
    }
    /* No work follows a wait that lasts until the end, but that wait is one of the calls that a search finds. */
    syncs->wait_count += call.start_ps < active.end_ps;
    VEC_EACH (caller, scan.callers)
        if (caller->stall_ps > syncs->call_ps)
            *syncs = (struct sync_stalls){syncs->wait_count, syncs->count,   syncs->stall_ps,
                                          caller->name,      caller->source, caller->stall_ps};
    pool_free(scratch);
}

static void code_syncs(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct sync_stalls *syncs = aggregate;
    code_tally(codec, &syncs->wait_count);
    code_text_or_null(codec, &syncs->call);
    if (!syncs->call)
        return;
    code_text(codec, &syncs->source);
    code_tally(codec, &syncs->count);
    code_wide(codec, &syncs->stall_ps);
    code_wide(codec, &syncs->call_ps);
}

const struct host_aggregate_type sync_stalls_aggregate = {
    .name = "syncs", .size = sizeof(struct sync_stalls), .map = map_syncs, .code = code_syncs, .is_cached = true};

static bool add_syncs(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct sync_stalls *all = context;
    const struct sync_stalls *own = aggregate;
    all->wait_count += own->wait_count;
    all->count += own->count;
    all->stall_ps += own->stall_ps;
    bool is_kept = own->call && (!all->call || own->call_ps > all->call_ps);
    if (is_kept)
        *all = (struct sync_stalls){all->wait_count, all->count, all->stall_ps, own->call, own->source, own->call_ps};
    return is_kept;
}

struct sync_stalls reduce_sync_stalls(struct reduction *reduction)
{
    struct sync_stalls all = {0};
    reduce_hosts(reduction, &sync_stalls_aggregate, add_syncs, &all);
    return all;
}
