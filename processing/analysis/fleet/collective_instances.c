#include "processing/analysis/fleet/collective_instances.h"

#include <assert.h>

#include "processing/aggregate/host_info.h"
#include "processing/aggregate/host_labels.h"
#include "processing/analysis/fleet/host_collectives_aggregate.h"
#include "processing/base/sort.h"
#include "processing/semantics/ops/replica_groups.h"

/* The ends of an instance's participants may lie this far apart, beyond the uncertainty of their clocks. */
#define END_SLACK_PS ((int64_t)20000000)

/* The calls of one collective key on all hosts: a range of the fleet's `participants`. */
struct key_calls {
    size_t first, count;
    VEC(struct collective_instance) instances;
};

struct instance_matcher {
    struct pool *pool;
    struct fleet *fleet;
    VEC(struct key_calls) keys;
    uint32_t **key_numbers; /* by host and collective: positions in `keys` */
};

struct call_end {
    int64_t end_ps; /* by the best estimate of the host's clock, even if the session does not apply it */
    struct collective_participant participant;
    uint32_t device; /* its position among the devices that have calls of the key */
    uint32_t group;  /* its replica group; 0 if those are unknown */
};

static bool ends_sooner(const void *ends, uint32_t a, uint32_t b)
{
    const struct call_end *x = (const struct call_end *)ends + a, *y = (const struct call_end *)ends + b;
    return x->group != y->group ? x->group < y->group : x->end_ps < y->end_ps;
}

static void prepare_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct instance_matcher *matcher = context;
    const struct selection *selection = matcher->fleet->selection;
    struct fleet_host *host = &matcher->fleet->hosts.items[index];
    const struct session_host *member = host->member;
    host->window = selection->has_window
                       ? selection_chosen_window(selection, member)
                       : (struct interval){member->extent.dense_first_ps, member->extent.dense_last_ps + 1};
    if (!selection->has_window)
        host->collectives = member_collectives(member);
    assert(host->collectives);
    host->instance_numbers = NEW_ARRAY(matcher->pool, uint32_t, host->collectives->calls.count);
}

static bool keep_collectives(void *context, size_t place, const void *aggregate)
{
    ((struct fleet *)context)->hosts.items[place].collectives = aggregate;
    return true;
}

/* A summary covers only the whole host, so for a window the hosts are loaded again, a few at a time. */
static void reduce_within_window(struct pool *pool, struct fleet *fleet)
{
    struct selection all = {.session = fleet->selection->session,
                            .steps = fleet->selection->steps,
                            .window = fleet->selection->window,
                            .phase = fleet->selection->phase,
                            .has_window = true};
    VEC_EACH (host, fleet->hosts)
        VEC_PUSH(pool, all.hosts, host->member);
    struct reduction *reduction = reduction_new(pool, &all);
    reduction->has_one_question = true;
    reduce_hosts(reduction, &host_collectives_aggregate, keep_collectives, fleet);
}

static void group_calls_by_key(struct pool *scratch, struct instance_matcher *matcher)
{
    struct fleet *fleet = matcher->fleet;
    struct map numbers = {0};
    size_t total = 0;
    matcher->key_numbers = NEW_ARRAY(scratch, uint32_t *, fleet->hosts.count);
    for (size_t h = 0; h < fleet->hosts.count; h++) {
        const struct collective_calls *calls = &fleet->hosts.items[h].collectives->calls;
        uint32_t *key_of = matcher->key_numbers[h] = NEW_ARRAY(scratch, uint32_t, calls->collectives.count);
        for (size_t i = 0; i < calls->collectives.count; i++) {
            const struct collective *collective = &calls->collectives.items[i];
            bool is_local = collective->flags & COLLECTIVE_LOCAL || fleet->selection->session->is_mixed;
            uint64_t key = hash_pair(collective->key, is_local ? h + 1 : 0);
            key = collective->groups_number ? hash_text(collective->group, key) : key;
            key_of[i] = (uint32_t)map_number(scratch, &numbers, key);
            if (key_of[i] >= matcher->keys.count)
                VEC_PUSH(scratch, matcher->keys, (struct key_calls){0});
        }
        for (size_t i = 0; i < calls->count; i++)
            matcher->keys.items[key_of[calls->collective_numbers[i]]].count++;
        total += calls->count;
    }
    if (total >= UINT32_MAX)
        fail(ERR_LIMIT, "these files hold more than 4 billion collectives. Open fewer of them together");
    fleet->participants = NEW_ARRAY(matcher->pool, struct collective_participant, total);
    total = 0;
    VEC_EACH (same_key, matcher->keys) {
        same_key->first = total;
        total += same_key->count;
        same_key->count = 0;
    }
    for (uint32_t h = 0; h < fleet->hosts.count; h++) {
        const struct collective_calls *calls = &fleet->hosts.items[h].collectives->calls;
        for (uint32_t i = 0; i < calls->count; i++) {
            struct key_calls *same_key = &matcher->keys.items[matcher->key_numbers[h][calls->collective_numbers[i]]];
            fleet->participants[same_key->first + same_key->count++] = (struct collective_participant){h, i};
        }
    }
}

/* All participants are inside the collective at one moment, so `next` must have started before `first` ended. If
 * several groups may be running the collective side by side, that is too weak a test, and the two must end together. */
static bool ends_close_enough(const struct fleet *fleet, const struct call_end *first, const struct call_end *next,
                              bool may_be_split)
{
    const struct fleet_host *host = &fleet->hosts.items[next->participant.host];
    const struct fleet_host *first_host = &fleet->hosts.items[first->participant.host];
    int64_t duration_ps = host->collectives->calls.durations_ps[next->participant.call];
    int64_t slack_ps = END_SLACK_PS + host->member->clock.uncertainty_ps + first_host->member->clock.uncertainty_ps;
    int64_t shorter_ps = MIN(duration_ps, first_host->collectives->calls.durations_ps[first->participant.call]);
    return next->end_ps - first->end_ps <= (may_be_split ? slack_ps + shorter_ps / 20 : MAX(slack_ps, duration_ps));
}

static struct collective_instance measure_instance(const struct fleet *fleet, size_t first, uint32_t count,
                                                   int64_t *starts)
{
    const struct collective_participant *participants = fleet->participants + first;
    struct collective_instance instance = {.first_start_ps = INT64_MAX,
                                           .last_start_ps = INT64_MIN,
                                           .first_end_ps = INT64_MAX,
                                           .end_ps = INT64_MIN,
                                           .first = first,
                                           .count = count,
                                           .last = participants[0]};
    for (uint32_t i = 0; i < count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[participants[i].host];
        starts[i] = call_start_ps(host, participants[i].call);
        instance.first_start_ps = MIN(instance.first_start_ps, starts[i]);
        int64_t end_ps = starts[i] + host->collectives->calls.durations_ps[participants[i].call];
        instance.first_end_ps = MIN(instance.first_end_ps, end_ps);
        instance.end_ps = MAX(instance.end_ps, end_ps);
        instance.spans_hosts |= participants[i].host != participants[0].host;
        if (starts[i] > instance.last_start_ps) {
            instance.last_start_ps = starts[i];
            instance.last = participants[i];
        }
    }
    instance.median_start_ps = quantile(starts, count, 0.5);
    for (uint32_t i = 0; i < count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[participants[i].host];
        if (call_start_ps(host, participants[i].call) == instance.median_start_ps)
            instance.median_exposed_ps = host->collectives->calls.exposed_ps[participants[i].call];
    }
    return instance;
}

/* The calls of one key, with what is known of their groups. */
struct key_ends {
    struct call_end *ends;
    size_t count;
    uint32_t device_count;
    uint32_t most_members; /* of an instance */
    bool is_paired;        /* see COLLECTIVE_PAIRED */
};

/* One way to cut the calls of a key into instances. */
struct call_partition {
    const uint32_t *order; /* positions in `ends`, instance after instance */
    VEC(uint32_t) sizes;   /* of the instances */
};

static struct key_ends list_ends(struct pool *pool, const struct fleet *fleet, const struct key_calls *same_key)
{
    struct key_ends key = {NEW_ARRAY(pool, struct call_end, same_key->count), same_key->count, 0, UINT32_MAX, false};
    size_t last_device = SIZE_MAX;
    for (size_t i = 0; i < key.count; i++) {
        struct collective_participant participant = fleet->participants[same_key->first + i];
        const struct fleet_host *host = &fleet->hosts.items[participant.host];
        const struct collective_calls *calls = &host->collectives->calls;
        size_t device = host->first_device + calls->device_numbers[participant.call];
        key.device_count += device != last_device;
        last_device = device;
        /* Ends are paired by the estimated clock, whether or not the session applies it. */
        const struct session_host *member = host->member;
        int64_t own_ps = calls->starts_ps[participant.call] + calls->durations_ps[participant.call];
        int64_t unapplied_ps = member->clock.offset_ps - session_correction_ps(fleet->selection->session, member);
        int64_t end_ps = own_ps + member->offset_ps + unapplied_ps +
                         drift_shift_ps(member->clock.drift, member->clock.pivot_ps, own_ps);
        key.ends[i] = (struct call_end){end_ps, participant, key.device_count - 1, 0};
    }
    return key;
}

/* Whether the call at `position` ends nearer to the next call, on another device, than to the one before it. */
static bool pairs_with_next(const struct key_ends *key, const uint32_t *order, size_t position)
{
    if (position + 1 == key->count)
        return false;
    const struct call_end *own = &key->ends[order[position]], *next = &key->ends[order[position + 1]];
    return next->device != own->device &&
           next->end_ps - own->end_ps < own->end_ps - key->ends[order[position - 1]].end_ps;
}

static struct call_partition cut_calls(struct pool *pool, const struct fleet *fleet, const struct key_ends *key,
                                       const uint32_t *order, bool may_be_split)
{
    struct call_partition partition = {.order = order};
    /* By device: 1 + the first position of the last instance that the device joined. */
    size_t *joined = NEW_ARRAY(pool, size_t, key->device_count);
    for (size_t from = 0, to = 0; from < key->count; from = to) {
        const struct call_end *first = &key->ends[order[from]];
        for (; to < key->count && to - from < key->most_members; to++) {
            const struct call_end *next = &key->ends[order[to]];
            if (to > from && (joined[next->device] == from + 1 || next->group != first->group ||
                              !ends_close_enough(fleet, first, next, may_be_split) ||
                              (key->is_paired && pairs_with_next(key, order, to))))
                break;
            joined[next->device] = from + 1;
        }
        VEC_PUSH(pool, partition.sizes, (uint32_t)(to - from));
    }
    return partition;
}

/* Replaces `partition`, in which calls that end together form an instance, with one by the stated groups. That is left
 * undone if the groups match fewer calls, or if they match no more and their members mostly do not end together. Slices
 * of a TPU job run one program, so the devices' numbers may repeat. */
static void cut_by_groups(struct pool *pool, const struct fleet *fleet, struct key_ends *key,
                          struct replica_groups groups, struct call_partition *partition)
{
    for (struct call_end *end = key->ends; end < key->ends + key->count; end++) {
        uint32_t group = groups.group_numbers[end->device % groups.device_count];
        end->group = group == NO_REPLICA_GROUP ? UINT32_MAX - end->device
                                               : end->device / groups.device_count * groups.count + group;
    }
    const uint32_t *order = sorted_order(pool, key->count, ends_sooner, key->ends);
    struct call_partition stated = cut_calls(pool, fleet, key, order, false);
    size_t matched_by_ends = key->count - partition->sizes.count, matched = key->count - stated.sizes.count;
    size_t matched_by_both = key->count - cut_calls(pool, fleet, key, order, true).sizes.count;
    bool is_contradicted = matched_by_ends * 10 > matched * 11 ||
                           (matched_by_ends * 10 >= matched * 9 && matched_by_ends > 2 * matched_by_both);
    if (!is_contradicted)
        *partition = stated;
}

/* Cuts the calls of one key into instances, as the header describes. */
static void match_calls(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct instance_matcher *matcher = context;
    const struct fleet *fleet = matcher->fleet;
    struct key_calls *same_key = &matcher->keys.items[index];
    if (same_key->count == 0)
        return;
    struct pool *pool = pool_new(matcher->pool);
    struct collective_participant *participants = fleet->participants + same_key->first;
    const struct fleet_host *host = &fleet->hosts.items[participants[0].host];
    const struct collective *collective = call_collective(host, participants[0].call);
    struct replica_groups groups = {0};
    if (collective->groups_number)
        groups = replica_groups_parse(pool, host->collectives->calls.group_texts.items[collective->groups_number - 1],
                                      collective->type == COLLECTIVE_PERMUTE);
    struct key_ends key = list_ends(pool, fleet, same_key);
    key.is_paired = collective->flags & COLLECTIVE_PAIRED;
    key.most_members = groups.count ? groups.size : key.is_paired ? 2 : UINT32_MAX;
    struct call_partition partition =
        cut_calls(pool, fleet, &key, sorted_order(pool, key.count, ends_sooner, key.ends),
                  !key.is_paired && collective->flags & (COLLECTIVE_SPLIT | COLLECTIVE_MAYBE_SPLIT));
    if (groups.count)
        cut_by_groups(pool, fleet, &key, groups, &partition);
    for (size_t i = 0; i < key.count; i++)
        participants[i] = key.ends[partition.order[i]].participant;

    int64_t *starts = NEW_ARRAY(pool, int64_t, key.device_count);
    uint32_t stated_devices = groups.count ? groups.device_count : *collective->program_id ? collective->group_size : 0;
    size_t first = same_key->first;
    VEC_EACH (size, partition.sizes) {
        VEC_PUSH(matcher->pool, same_key->instances, measure_instance(fleet, first, *size, starts));
        VEC_LAST(same_key->instances).has_whole_group = stated_devices && key.device_count >= stated_devices;
        first += *size;
    }
    pool_free(pool);
}

struct fleet *fleet_gather(struct pool *pool, const struct selection *selection)
{
    struct pool *scratch = pool_new(pool);
    struct fleet *fleet = NEW(pool, struct fleet);
    struct instance_matcher matcher = {.pool = pool, .fleet = fleet};
    const struct session *session = selection->session;
    fleet->selection = selection;
    bool *is_chosen = NEW_ARRAY(scratch, bool, session->host_count);
    VEC_EACH (member, selection->hosts)
        is_chosen[(*member)->number] = true;
    const char *const *labels = session_host_labels(pool, session);
    for (size_t i = 0; i < session->host_count; i++)
        if ((session->hosts[i].host || session->hosts[i].collectives) &&
            (!session->hosts[i].is_auxiliary || is_chosen[i]))
            VEC_PUSH(pool, fleet->hosts,
                     (struct fleet_host){.member = &session->hosts[i], .label = labels[i], .is_chosen = is_chosen[i]});
    if (selection->has_window)
        reduce_within_window(pool, fleet);
    parallel_for(fleet->hosts.count, prepare_host, &matcher);
    VEC_EACH (host, fleet->hosts) {
        host->first_device = fleet->device_count;
        fleet->device_count += host->collectives->devices.count;
    }
    group_calls_by_key(scratch, &matcher);
    parallel_for(matcher.keys.count, match_calls, &matcher);
    VEC_EACH (same_key, matcher.keys) {
        VEC_EACH (instance, same_key->instances) {
            for (size_t i = instance->first; i < instance->first + instance->count; i++)
                fleet->hosts.items[fleet->participants[i].host].instance_numbers[fleet->participants[i].call] =
                    (uint32_t)fleet->instances.count;
            VEC_PUSH(pool, fleet->instances, *instance);
        }
        pool_release(pool, same_key->instances.items);
    }
    pool_free(scratch);
    return fleet;
}

const bool *fleet_chosen_devices(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host)
{
    bool *chosen = NEW_ARRAY(pool, bool, host->collectives->devices.count);
    bool has_all = !selection_narrows_devices(fleet->selection);
    for (size_t i = 0; host->is_chosen && i < host->collectives->devices.count; i++)
        chosen[i] =
            has_all || selection_has_device(fleet->selection, &member_info(host->member)->devices->all.items[i]);
    return chosen;
}

const char *fleet_compared_device(const struct fleet *fleet)
{
    const char *name = fleet->selection->device;
    VEC_EACH (host, fleet->hosts) {
        bool has_device = false;
        VEC_EACH (device, host->collectives->devices)
            has_device |= name && text_is(device->name, name);
        if (!has_device && host->collectives->calls.count)
            return NULL;
    }
    return name;
}
