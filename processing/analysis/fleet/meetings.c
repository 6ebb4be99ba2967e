#include "processing/analysis/fleet/meetings.h"

#include <assert.h>

#include "processing/analysis/fleet/part_aggregate.h"
#include "processing/base/sort.h"

/* How far apart the ends of one collective's members may lie, beyond what their clocks account for. */
#define END_SLACK_PS ((int64_t)20000000)

/* The calls of one key, on all hosts. */
struct batch {
    size_t first, count;
    VEC(struct collective_instance) meetings;
};

struct gathering {
    struct pool *pool;
    struct fleet *fleet;
    VEC(struct batch) batches;
    uint32_t **batch_numbers; /* by host and collective */
};

struct ending {
    int64_t end_ps; /* by the best estimate of the host's clock, whether or not that is applied */
    struct attendee attendee;
};

static bool ends_sooner(const void *endings, uint32_t a, uint32_t b)
{
    return ((const struct ending *)endings)[a].end_ps < ((const struct ending *)endings)[b].end_ps;
}

static void take_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct gathering *gathering = context;
    const struct selection *selection = gathering->fleet->selection;
    struct fleet_host *host = &gathering->fleet->hosts.items[index];
    const struct session_host *member = host->member;
    host->window = selection->has_window
                       ? selection_chosen_window(selection, member)
                       : (struct interval){member->extent.dense_first_ps, member->extent.dense_last_ps + 1};
    if (!selection->has_window)
        host->part = member_fleet_part(member);
    assert(host->part);
    host->meeting_numbers = NEW_ARRAY(gathering->pool, uint32_t, host->part->log.count);
}

static bool keep_part(void *context, size_t place, const void *aggregate)
{
    ((struct fleet *)context)->hosts.items[place].part = aggregate;
    return true;
}

/* No summary has the part of a window, so hosts that are not loaded are read again, a few at a time. */
static void cut_parts_to_window(struct pool *pool, struct fleet *fleet)
{
    struct selection all = {
        .session = fleet->selection->session, .window = fleet->selection->window, .has_window = true};
    VEC_EACH (host, fleet->hosts)
        VEC_PUSH(pool, all.hosts, host->member);
    struct reduction *reduction = reduction_new(pool, &all);
    reduction->has_one_question = true;
    reduce_hosts(reduction, &fleet_aggregate, keep_part, fleet);
}

static void sort_into_batches(struct pool *scratch, struct gathering *gathering)
{
    struct fleet *fleet = gathering->fleet;
    struct map numbers = {0};
    size_t total = 0;
    gathering->batch_numbers = NEW_ARRAY(scratch, uint32_t *, fleet->hosts.count);
    for (size_t h = 0; h < fleet->hosts.count; h++) {
        const struct collective_log *log = &fleet->hosts.items[h].part->log;
        uint32_t *batch_of = gathering->batch_numbers[h] = NEW_ARRAY(scratch, uint32_t, log->collectives.count);
        for (size_t i = 0; i < log->collectives.count; i++) {
            const struct collective *collective = &log->collectives.items[i];
            uint64_t key = hash_pair(collective->key, collective->flags & COLLECTIVE_LOCAL ? h + 1 : 0);
            batch_of[i] = (uint32_t)map_number(scratch, &numbers, key);
            if (batch_of[i] >= gathering->batches.count)
                VEC_PUSH(scratch, gathering->batches, (struct batch){0});
        }
        for (size_t i = 0; i < log->count; i++)
            gathering->batches.items[batch_of[log->collective_numbers[i]]].count++;
        total += log->count;
    }
    if (total >= UINT32_MAX)
        fail(ERR_LIMIT, "these files hold more than 4 billion collectives. Open fewer of them together");
    fleet->attendees = NEW_ARRAY(gathering->pool, struct attendee, total);
    total = 0;
    VEC_EACH (batch, gathering->batches) {
        batch->first = total;
        total += batch->count;
        batch->count = 0;
    }
    for (uint32_t h = 0; h < fleet->hosts.count; h++) {
        const struct collective_log *log = &fleet->hosts.items[h].part->log;
        for (uint32_t i = 0; i < log->count; i++) {
            struct batch *batch = &gathering->batches.items[gathering->batch_numbers[h][log->collective_numbers[i]]];
            fleet->attendees[batch->first + batch->count++] = (struct attendee){h, i};
        }
    }
}

/* Members are all in the collective at one moment. Where several groups may be at it, they must also end together. */
static bool belongs(const struct fleet *fleet, const struct ending *first, const struct ending *next)
{
    const struct fleet_host *host = &fleet->hosts.items[next->attendee.host];
    const struct fleet_host *first_host = &fleet->hosts.items[first->attendee.host];
    int64_t duration_ps = host->part->log.durations[next->attendee.call];
    int64_t slack_ps = END_SLACK_PS + host->member->clock.uncertainty_ps + first_host->member->clock.uncertainty_ps;
    bool may_be_split = call_collective(host, next->attendee.call)->flags & (COLLECTIVE_SPLIT | COLLECTIVE_MAYBE_SPLIT);
    int64_t shorter_ps = MIN(duration_ps, first_host->part->log.durations[first->attendee.call]);
    return next->end_ps - first->end_ps <= (may_be_split ? slack_ps + shorter_ps / 20 : MAX(slack_ps, duration_ps));
}

static struct collective_instance summarise(const struct fleet *fleet, size_t first, uint32_t count, int64_t *starts)
{
    const struct attendee *attendees = fleet->attendees + first;
    struct collective_instance instance = {INT64_MAX, 0, INT64_MIN, INT64_MIN, 0, first, count, attendees[0], false};
    for (uint32_t i = 0; i < count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[attendees[i].host];
        starts[i] = call_start_ps(host, attendees[i].call);
        instance.first_start_ps = MIN(instance.first_start_ps, starts[i]);
        instance.end_ps = MAX(instance.end_ps, starts[i] + host->part->log.durations[attendees[i].call]);
        instance.spans_hosts |= attendees[i].host != attendees[0].host;
        if (starts[i] > instance.last_start_ps) {
            instance.last_start_ps = starts[i];
            instance.last = attendees[i];
        }
    }
    instance.median_start_ps = quantile(starts, count, 0.5);
    for (uint32_t i = 0; i < count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[attendees[i].host];
        if (call_start_ps(host, attendees[i].call) == instance.median_start_ps)
            instance.median_exposed_ps = host->part->log.exposed[attendees[i].call];
    }
    return instance;
}

/* In the order of their ends, calls join a meeting until one comes whose device is in it already, or that does not
 * belong. So a call that a collector dropped disturbs only its own meeting. */
static void match_batch(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct gathering *gathering = context;
    const struct fleet *fleet = gathering->fleet;
    struct batch *batch = &gathering->batches.items[index];
    struct pool *pool = pool_new(gathering->pool);
    struct attendee *attendees = fleet->attendees + batch->first;
    struct ending *endings = NEW_ARRAY(pool, struct ending, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[attendees[i].host];
        int64_t unapplied_ps =
            host->member->clock.offset_ps - session_correction_ps(fleet->selection->session, host->member);
        endings[i] = (struct ending){call_start_ps(host, attendees[i].call) +
                                         host->part->log.durations[attendees[i].call] + unapplied_ps,
                                     attendees[i]};
    }
    const uint32_t *order = sorted_order(pool, batch->count, ends_sooner, endings);
    for (size_t i = 0; i < batch->count; i++)
        attendees[i] = endings[order[i]].attendee;

    int64_t *starts = NEW_ARRAY(pool, int64_t, MIN(batch->count, fleet->device_count));
    struct map seen_in = {0}; /* by device: 1 + where the last meeting that it was in begins */
    for (size_t from = 0, to = 0; from < batch->count; from = to) {
        for (; to < batch->count; to++) {
            const struct fleet_host *host = &fleet->hosts.items[attendees[to].host];
            size_t device = host->first_device + host->part->log.device_numbers[attendees[to].call];
            if (to > from &&
                (map_get(&seen_in, device) == from + 1 || !belongs(fleet, &endings[order[from]], &endings[order[to]])))
                break;
            map_claim(pool, &seen_in, device)->value = from + 1;
        }
        VEC_PUSH(gathering->pool, batch->meetings,
                 summarise(fleet, batch->first + from, (uint32_t)(to - from), starts));
    }
    pool_free(pool);
}

struct fleet *fleet_gather(struct pool *pool, const struct selection *selection)
{
    struct pool *scratch = pool_new(pool);
    struct fleet *fleet = NEW(pool, struct fleet);
    struct gathering gathering = {.pool = pool, .fleet = fleet};
    const struct session *session = selection->session;
    fleet->selection = selection;
    bool *is_chosen = NEW_ARRAY(scratch, bool, session->host_count);
    VEC_EACH (member, selection->hosts)
        is_chosen[(*member)->number] = true;
    for (size_t i = 0; i < session->host_count; i++)
        if (session->hosts[i].host || session->hosts[i].fleet_part)
            VEC_PUSH(pool, fleet->hosts, (struct fleet_host){.member = &session->hosts[i], .is_chosen = is_chosen[i]});
    if (selection->has_window)
        cut_parts_to_window(pool, fleet);
    parallel_for(fleet->hosts.count, take_part, &gathering);
    VEC_EACH (host, fleet->hosts) {
        host->first_device = fleet->device_count;
        fleet->device_count += host->part->devices.count;
    }
    sort_into_batches(scratch, &gathering);
    parallel_for(gathering.batches.count, match_batch, &gathering);
    VEC_EACH (batch, gathering.batches) {
        VEC_EACH (meeting, batch->meetings) {
            for (size_t i = meeting->first; i < meeting->first + meeting->count; i++)
                fleet->hosts.items[fleet->attendees[i].host].meeting_numbers[fleet->attendees[i].call] =
                    (uint32_t)fleet->meetings.count;
            VEC_PUSH(pool, fleet->meetings, *meeting);
        }
        pool_release(pool, batch->meetings.items);
    }
    pool_free(scratch);
    return fleet;
}

const bool *fleet_chosen_devices(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host)
{
    bool *chosen = NEW_ARRAY(pool, bool, host->part->devices.count);
    const char *name = fleet->selection->device;
    for (size_t i = 0; host->is_chosen && i < host->part->devices.count; i++)
        chosen[i] = !name || text_is(name, host->part->devices.items[i].name);
    return chosen;
}

ptrdiff_t fleet_step_at(const struct fleet_part *part, int64_t time_ps)
{
    return VEC_FIND_INTERVAL(part->steps, time_ps);
}
