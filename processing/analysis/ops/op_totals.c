#include "processing/analysis/ops/op_totals.h"

struct device_kind {
    const struct ceilings *ceilings;
    uint64_t key; /* equal for devices that no analysis can tell apart */
};

struct op_totals_merger {
    struct reduction *reduction;
    const struct ceiling_inputs *inputs;
    const struct host_aggregate_type *sites_type;
    struct map sites_by_key, numbers;
    struct merged_totals merged;
};

static struct device_kind device_kind_of(const struct op_totals_merger *merger, const struct host_info *info,
                                         const struct device *device)
{
    const struct ceilings *ceilings = device_ceilings(merger->reduction->pool, merger->inputs, info->devices, device);
    uint64_t key = hash_text(ceilings->chip ? ceilings->chip->key : device->model, ceilings->sharers);
    key = hash_pair(key, device->process->kind == PROCESS_SPARSE_CORE);
    key = hash_pair(key, 4U * ceilings->is_cpu + 2U * ceilings->is_tpu + device->process->is_auxiliary);
    for (size_t i = 0; i < CEILING_COUNT; i++)
        key = hash_bytes(&ceilings->used[i].value, sizeof(double), key);
    return (struct device_kind){ceilings, key};
}

/* Returns a host's sites by `site_place`. Equal sites of different hosts are one object, that of the first host. */
static const struct op_site **resolve_sites(struct op_totals_merger *merger, size_t place,
                                            const struct host_op_totals *host)
{
    struct pool *pool = merger->reduction->pool;
    site_keys keys = host_op_totals_keys(pool, host);
    const struct op_site **sites = NEW_ARRAY(pool, const struct op_site *, keys.count);
    const site_list *own = host->sites.count ? &host->sites : NULL;
    for (size_t i = 0; i < keys.count; i++) {
        struct map_slot *slot = map_claim(pool, &merger->sites_by_key, keys.items[i]);
        if (!slot->pointer) {
            own = own ? own : reduction_aggregate(merger->reduction, place, merger->sites_type);
            codec_require(own->count == keys.count);
            slot->pointer = (void *)own->items[i];
        }
        sites[i] = slot->pointer;
    }
    return sites;
}

/* Totals of one class give the same rating whether they are summed before or after they are rated. */
static uint64_t limit_class(const struct site_total *total)
{
    const struct roof_limit *limit = &total->limit;
    uint64_t flags = 16U * total->holds_ops + 8U * !isnan(limit->ideal_ps) + 4U * (total->working_runs > 0) +
                     2U * (total->costed_ps > 0) + (total->self_ps != 0);
    return flags | (uint64_t)limit->bound << 8 | (uint64_t)limit->excess << 16 | (uint64_t)limit->kind << 24 |
           (uint64_t)main_activity(total->activity_ps) << 40;
}

static void add_total(struct pool *pool, struct site_total *sum, const struct site_total *total)
{
    sum->count = saturating_add(sum->count, total->count);
    sum->working_count = saturating_add(sum->working_count, total->working_count);
    sum->total_ps += total->total_ps;
    sum->self_ps += total->self_ps;
    sum->costed_ps += total->costed_ps;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        sum->activity_ps[activity] += total->activity_ps[activity];
    sum->whole_runs += total->whole_runs;
    sum->working_runs += total->working_runs;
    sum->limit.ideal_ps += total->limit.ideal_ps;
    if (total->durations.count == 0)
        return;
    VEC_RESERVE(pool, sum->durations, sum->durations.count + total->durations.count);
    memcpy(sum->durations.items + sum->durations.count, total->durations.items,
           total->durations.count * sizeof(int64_t));
    sum->durations.count += total->durations.count;
}

static void merge_total(struct op_totals_merger *merger, struct site_total *total, uint64_t device_key)
{
    struct pool *pool = merger->reduction->pool;
    site_totals *totals = &merger->merged.totals;
    if (merger->reduction->selection->hosts.count == 1) {
        VEC_PUSH(pool, *totals, *total);
        return;
    }
    size_t number =
        map_number(pool, &merger->numbers, hash_pair((uintptr_t)total->site, device_key + limit_class(total)));
    if (number == totals->count) {
        VEC_PUSH(pool, *totals,
                 (struct site_total){.site = total->site,
                                     .member = total->member,
                                     .place = total->place,
                                     .holds_ops = total->holds_ops,
                                     .device = total->device,
                                     .ceilings = total->ceilings,
                                     .limit = total->limit});
        VEC_LAST(*totals).limit.ideal_ps = 0;
    }
    add_total(pool, &totals->items[number], total);
}

/* One host's totals while they are being merged. */
struct incoming_totals {
    const struct host_op_totals *host;
    const struct session_host *member;
    uint32_t place;
    struct device_kind *kinds; /* by device */
    struct site_total *copies;
};

static void prepare_total(const struct incoming_totals *incoming, struct site_total *total)
{
    if (!incoming->host->has_durations)
        memset(&total->durations, 0, sizeof total->durations);
    total->member = incoming->member;
    total->place = incoming->place;
    total->limit = ROOF_LIMIT_NONE;
    if (total->device)
        site_total_set_limit(total, incoming->kinds[total->device->number].ceilings);
}

static void copy_totals(void *context, size_t first, size_t end)
{
    const struct incoming_totals *incoming = context;
    for (size_t i = first; i < end; i++) {
        incoming->copies[i] = incoming->host->totals.items[i];
        prepare_total(incoming, &incoming->copies[i]);
    }
}

static void merge_host(struct op_totals_merger *merger, const struct incoming_totals *incoming)
{
    const struct host_op_totals *host = incoming->host;
    const struct devices *devices = member_info(incoming->member)->devices;
    const struct op_site **sites = resolve_sites(merger, incoming->place, host);
    struct codec rows = host->rows;
    for (size_t i = 0; i < host->count; i++) {
        struct site_total total = host->owner ? host->totals.items[i] : (struct site_total){0};
        if (!host->owner)
            code_site_total(&rows, devices, host, &total);
        total.site = sites[total.site_place];
        prepare_total(incoming, &total);
        merge_total(merger, &total, total.device ? incoming->kinds[total.device->number].key : 0);
    }
    pool_release(merger->reduction->pool, (void *)sites);
}

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct op_totals_merger *merger = context;
    struct pool *pool = merger->reduction->pool;
    const struct host_op_totals *host = aggregate;
    merger->merged.has_host_ops |= host->has_host_ops;
    if (host->count == 0)
        return false;
    const struct session_host *member = reduction_member(merger->reduction, place);
    const struct devices *devices = member_info(member)->devices;
    site_totals *merged = &merger->merged.totals;
    VEC_RESERVE(pool, *merged, host->count);
    struct incoming_totals incoming = {host, member, (uint32_t)place,
                                       NEW_ARRAY(pool, struct device_kind, devices->all.count), merged->items};
    VEC_EACH (device, devices->all)
        incoming.kinds[device->number] = device_kind_of(merger, member_info(member), device);
    bool is_alone = merger->reduction->selection->hosts.count == 1;
    if (is_alone && host->owner)
        parallel_for_ranges(merged->count = host->count, copy_totals, &incoming);
    else
        merge_host(merger, &incoming);
    pool_release(pool, incoming.kinds);
    return host->has_durations && is_alone;
}

struct merged_totals reduce_op_totals(struct reduction *reduction, const struct ceiling_inputs *inputs, enum side side,
                                      bool with_durations)
{
    struct op_totals_merger merger = {.reduction = reduction, .inputs = inputs, .sites_type = &sites_aggregates[side]};
    reduce_hosts(reduction, with_durations ? &timed_totals_aggregates[side] : &totals_aggregates[side], add_host,
                 &merger);
    merger.merged.sparse_core_totals = site_totals_take_sparse_cores(reduction->pool, &merger.merged.totals);
    return merger.merged;
}

site_totals reduce_early_totals(struct reduction *reduction, const struct ceiling_inputs *inputs)
{
    struct op_totals_merger merger = {.reduction = reduction, .inputs = inputs, .sites_type = &early_sites_aggregate};
    reduce_hosts(reduction, &early_totals_aggregate, add_host, &merger);
    return merger.merged.totals;
}
