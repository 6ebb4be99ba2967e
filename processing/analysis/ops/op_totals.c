#include "processing/analysis/ops/op_totals.h"

#include "processing/analysis/time/usage.h"

static void code_cost(struct codec *codec, struct cost *cost)
{
    double *figures[] = {&cost->flops, &cost->matrix_flops, &cost->bytes, &cost->link_bytes};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        code_amount(codec, figures[i]);
    for (int level = 0; level < MEMORY_LEVELS; level++)
        code_amount(codec, &cost->level_bytes[level]);
    code_text(codec, &cost->data_type);
    code_text(codec, &cost->basis);
    CODE_BELOW(codec, cost->flops_source, COST_FROM_SHAPES + 1);
    CODE_BELOW(codec, cost->bytes_source, COST_FROM_SHAPES + 1);
    CODE_BELOW(codec, cost->phase, ASYNC_DONE + 1);
    CODE_BOOL(codec, cost->crosses_host);
    CODE_BOOL(codec, cost->convolves);
    CODE_BOOL(codec, cost->is_opaque);
    CODE_BOOL(codec, cost->at_main_rate);
}

/* An operator that is read gets a label with its shapes and types, and nothing else. */
static void code_inputs(struct codec *codec, struct op_site *site)
{
    if (!codec->out) {
        struct label *label = NEW(codec->pool, struct label);
        label->facts = pool_small(codec->pool, FACT_COUNT * sizeof *label->facts);
        site->label = label;
    }
    code_text(codec, (const char **)&site->label->facts[FACT_SHAPES]);
    code_text(codec, (const char **)&site->label->facts[FACT_TYPES]);
}

static void code_site(struct codec *codec, struct op_site *site)
{
    const char **texts[] = {&site->name,  &site->program_id, &site->module,    &site->category,
                            &site->scope, &site->source,     &site->precision, &site->framework_op};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        code_text(codec, texts[i]);
    CODE_BELOW(codec, site->origin, SITE_UNCLAIMED + 1);
    CODE_BELOW(codec, site->activity, ACTIVITY_COUNT);
    CODE_BOOL(codec, site->rematerialized);
    CODE_BOOL(codec, site->in_graph);
    CODE_BOOL(codec, site->from_graph);
    if (codec_pass_below(codec, site->part_of != NULL, 2) && !codec->out)
        site->part_of = site; /* only whether it is a part is kept */
    if (!codec->out)
        site->cost = NEW(codec->pool, struct cost);
    code_cost(codec, (struct cost *)site->cost);
    if (site->origin == SITE_OPERATOR && cost_is_known(site->cost))
        code_inputs(codec, site);
}

typedef VEC(const struct op_site *) site_list;
typedef VEC(uint64_t) key_list;

/* Hosts mostly run the same ops. So a total names its site by a hash, and a host's sites are an aggregate of their own,
 * which is read only if one of them is new. */
struct host_totals {
    bool has_host_ops, has_durations;
    size_t count;

    /* If it was mapped. */
    const struct host *owner;
    site_totals totals;
    site_list sites;

    /* If it was read: the totals, checked but still coded, which takes a tenth of the memory. */
    struct codec rows;
    key_list keys; /* by the site's place */
};

struct keying {
    struct pool *pool;
    const struct attribution *attribution;
    uint64_t *keys;
};

static void hash_sites(void *context, size_t first, size_t end)
{
    const struct keying *keying = context;
    struct buffer bytes = {.pool = pool_new(keying->pool)};
    for (size_t i = first; i < end; i++) {
        bytes.size = 0;
        code_site(&(struct codec){.pool = bytes.pool, .out = &bytes},
                  (struct op_site *)keying->attribution->sites.items[i]);
        keying->keys[i] = hash_bytes(bytes.data, bytes.size, 0);
    }
    pool_free(bytes.pool);
}

static void *build_site_keys(struct pool *pool, const void *host)
{
    const struct attribution *attribution = host_attribution(host);
    struct keying keying = {pool, attribution, NEW_ARRAY(pool, uint64_t, attribution->sites.count)};
    parallel_for_ranges(attribution->sites.count, hash_sites, &keying);
    return keying.keys;
}

/* Only summaries and sessions of several hosts need them. */
static key_list keys_of(struct pool *pool, const struct host_totals *host)
{
    key_list keys = host->keys;
    const uint64_t *by_number = host->owner ? host_memoize(host->owner, build_site_keys) : NULL;
    for (size_t i = 0; by_number && i < host->sites.count; i++)
        VEC_PUSH(pool, keys, by_number[host->sites.items[i]->number]);
    return keys;
}

static void code_total(struct codec *codec, const struct devices *devices, const struct host_totals *host,
                       struct site_total *total)
{
    CODE_BELOW(codec, total->site_place, host->keys.count);
    size_t device = codec_pass_below(codec, total->device ? total->device->number + 1 : 0, devices->all.count + 1);
    if (!codec->out && device)
        total->device = &devices->all.items[device - 1];
    code_tally(codec, &total->count);
    code_tally(codec, &total->working_count);
    code_amount(codec, &total->whole_runs);
    code_amount(codec, &total->working_runs);
    code_wide(codec, &total->self_ps);
    code_wide(codec, &total->total_ps);
    code_wide(codec, &total->costed_ps);
    uint64_t activities = 0;
    for (int activity = 0; codec->out && activity < ACTIVITY_COUNT; activity++)
        activities |= (uint64_t)(total->activity_ps[activity] != 0) << activity;
    for (activities = codec_pass_below(codec, activities, 1 << ACTIVITY_COUNT); activities;
         activities &= activities - 1)
        code_wide(codec, &total->activity_ps[__builtin_ctzll(activities)]);
    if (!host->has_durations)
        return;
    CODE_EACH (codec, duration_ps, total->durations)
        code_integer(codec, duration_ps, INT64_MIN, INT64_MAX);
}

static void code_totals(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct host_totals keyed = *(struct host_totals *)aggregate, *host = codec->out ? &keyed : aggregate;
    keyed.keys = keys_of(codec->pool, &keyed);
    const struct devices *devices = info->devices;
    CODE_BOOL(codec, host->has_host_ops);
    CODE_BOOL(codec, host->has_durations);
    CODE_EACH (codec, key, host->keys)
        code_key(codec, key);
    host->count = code_count(codec, host->count);
    host->rows = *codec;
    for (size_t i = 0; i < host->count; i++)
        code_total(codec, devices, host, codec->out ? &host->totals.items[i] : &(struct site_total){0});
}

static const struct host_aggregate_type timed_totals_aggregates[2];

static void fill_totals(struct aggregator *aggregator, struct host_totals *host, site_totals totals)
{
    host->owner = aggregator->member->host;
    host->totals = totals;
    host->count = totals.count;
    uint32_t *places = NEW_ARRAY(aggregator->pool, uint32_t, host_attribution(aggregator->member->host)->sites.count);
    VEC_EACH (total, host->totals) {
        uint32_t *place = &places[total->site->number];
        if (!*place) {
            VEC_PUSH(aggregator->pool, host->sites, total->site);
            *place = (uint32_t)host->sites.count;
        }
        total->site_place = *place - 1;
    }
    pool_release(aggregator->pool, places);
}

static void map_totals(struct aggregator *aggregator, struct host_totals *host, enum side side, bool with_durations)
{
    const struct host_totals *timed = aggregator_peek(aggregator, &timed_totals_aggregates[side]);
    if (timed)
        *host = *timed;
    else
        fill_totals(aggregator, host, total_by_site(aggregator->pool, &aggregator->selection, side, with_durations));
    host->has_host_ops = selection_has_host_ops(&aggregator->selection);
    host->has_durations = with_durations;
}

static void map_early_totals(struct aggregator *aggregator, void *aggregate)
{
    const struct host_usage *host = aggregator_get(aggregator, &usage_aggregate);
    bool any = false;
    for (size_t i = 0; i < host->device_count; i++)
        any |= host->devices[i].whole.busy_ps > host->devices[i].active.busy_ps;
    if (!any || host->active.start_ps <= host->window.start_ps)
        return;
    struct selection before = aggregator->selection;
    int64_t offset_ps = aggregator->member->offset_ps;
    before.window = (struct interval){host->window.start_ps + offset_ps, host->active.start_ps + offset_ps};
    before.has_window = true;
    fill_totals(aggregator, aggregate, total_by_site(aggregator->pool, &before, SIDE_DEVICE, false));
}

static void map_early_sites(struct aggregator *aggregator, void *aggregate)
{
    *(site_list *)aggregate = ((const struct host_totals *)aggregator_get(aggregator, &early_totals_aggregate))->sites;
}

static void code_sites(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, site, *(site_list *)aggregate) {
        if (!codec->out)
            *site = NEW(codec->pool, struct op_site);
        code_site(codec, (struct op_site *)*site);
    }
}

#define MAP_SIDE(name, side)                                                                                           \
    static void map_##name##_totals(struct aggregator *aggregator, void *aggregate)                                    \
    {                                                                                                                  \
        map_totals(aggregator, aggregate, side, false);                                                                \
    }                                                                                                                  \
    static void map_timed_##name##_totals(struct aggregator *aggregator, void *aggregate)                              \
    {                                                                                                                  \
        map_totals(aggregator, aggregate, side, true);                                                                 \
    }                                                                                                                  \
    static void map_##name##_sites(struct aggregator *aggregator, void *aggregate)                                     \
    {                                                                                                                  \
        *(site_list *)aggregate =                                                                                      \
            ((const struct host_totals *)aggregator_get(aggregator, &totals_aggregates[side]))->sites;                 \
    }

MAP_SIDE(device, SIDE_DEVICE)
MAP_SIDE(host, SIDE_HOST)

const struct host_aggregate_type totals_aggregates[2] = {{.name = "device totals",
                                                          .size = sizeof(struct host_totals),
                                                          .map = map_device_totals,
                                                          .code = code_totals,
                                                          .is_cached = true},
                                                         {.name = "host totals",
                                                          .size = sizeof(struct host_totals),
                                                          .map = map_host_totals,
                                                          .code = code_totals,
                                                          .is_cached = true}};
static const struct host_aggregate_type timed_totals_aggregates[2] = {{.name = "timed device totals",
                                                                       .size = sizeof(struct host_totals),
                                                                       .map = map_timed_device_totals,
                                                                       .code = code_totals},
                                                                      {.name = "timed host totals",
                                                                       .size = sizeof(struct host_totals),
                                                                       .map = map_timed_host_totals,
                                                                       .code = code_totals}};
const struct host_aggregate_type sites_aggregates[2] = {
    {.name = "device sites", .size = sizeof(site_list), .map = map_device_sites, .code = code_sites},
    {.name = "host sites", .size = sizeof(site_list), .map = map_host_sites, .code = code_sites}};
const struct host_aggregate_type early_totals_aggregate = {.name = "early totals",
                                                           .size = sizeof(struct host_totals),
                                                           .map = map_early_totals,
                                                           .code = code_totals,
                                                           .is_cached = true};
const struct host_aggregate_type early_sites_aggregate = {
    .name = "early sites", .size = sizeof(site_list), .map = map_early_sites, .code = code_sites};

site_totals work_totals(struct aggregator *aggregator, enum side side, bool with_durations)
{
    const struct host_totals *host =
        aggregator_get(aggregator, with_durations ? &timed_totals_aggregates[side] : &totals_aggregates[side]);
    return host->totals;
}

site_totals selection_totals(struct pool *pool, const struct selection *selection, enum side side)
{
    if (selection->has_window || selection->device)
        return total_by_site(pool, selection, side, false);
    struct reduction *reduction = reduction_new(pool, selection);
    reduction_prepare(reduction, (const struct host_aggregate_type *[]){&totals_aggregates[side]}, 1);
    site_totals all = {0};
    for (size_t place = 0; place < selection->hosts.count; place++) {
        const struct host_totals *host = reduction_aggregate(reduction, place, &totals_aggregates[side]);
        VEC_RESERVE(pool, all, all.count + host->count);
        VEC_EACH (total, host->totals) {
            VEC_PUSH(pool, all, *total);
            VEC_LAST(all).member = reduction_member(reduction, place);
        }
    }
    return all;
}

struct device_kind {
    const struct ceilings *ceilings;
    uint64_t key; /* equal for devices that no analysis can tell apart */
};

struct merging {
    struct reduction *reduction;
    const struct ceiling_inputs *inputs;
    const struct host_aggregate_type *sites_aggregate;
    struct map sites_by_key, numbers;
    struct merged_totals merged;
};

static struct device_kind kind_of(const struct merging *merging, const struct host_info *info,
                                  const struct device *device)
{
    const struct ceilings *ceilings = device_ceilings(merging->reduction->pool, merging->inputs, info->devices, device);
    uint64_t key = hash_text(ceilings->chip ? ceilings->chip->key : device->model, ceilings->sharers);
    key = hash_pair(key, 4U * ceilings->is_cpu + 2U * ceilings->is_tpu + device->process->is_auxiliary);
    for (size_t i = 0; i < CEILING_COUNT; i++)
        key = hash_bytes(&ceilings->used[i].value, sizeof(double), key);
    return (struct device_kind){ceilings, key};
}

/* The sites of a host, as the first host that had each gave it. */
static const struct op_site **resolve_sites(struct merging *merging, size_t place, const struct host_totals *host)
{
    struct pool *pool = merging->reduction->pool;
    key_list keys = keys_of(pool, host);
    const struct op_site **sites = NEW_ARRAY(pool, const struct op_site *, keys.count);
    const site_list *own = host->sites.count ? &host->sites : NULL;
    for (size_t i = 0; i < keys.count; i++) {
        struct map_slot *slot = map_claim(pool, &merging->sites_by_key, keys.items[i]);
        if (!slot->pointer) {
            own = own ? own : reduction_aggregate(merging->reduction, place, merging->sites_aggregate);
            codec_require(own->count == keys.count);
            slot->pointer = (void *)own->items[i];
        }
        sites[i] = slot->pointer;
    }
    return sites;
}

/* Totals that agree in this add up to the same rating, whether they are added before or after. */
static uint64_t class_of(const struct site_total *total)
{
    const struct verdict *verdict = &total->verdict;
    uint64_t flags = 8U * !isnan(verdict->ideal_ps) + 4U * (total->working_runs > 0) + 2U * (total->costed_ps > 0) +
                     (total->self_ps != 0);
    return flags | (uint64_t)verdict->bound << 8 | (uint64_t)verdict->excess << 16 | (uint64_t)verdict->kind << 24 |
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
    sum->verdict.ideal_ps += total->verdict.ideal_ps;
    if (total->durations.count == 0)
        return;
    VEC_RESERVE(pool, sum->durations, sum->durations.count + total->durations.count);
    memcpy(sum->durations.items + sum->durations.count, total->durations.items,
           total->durations.count * sizeof(int64_t));
    sum->durations.count += total->durations.count;
}

static void merge_total(struct merging *merging, struct site_total *total, uint64_t device_key)
{
    struct pool *pool = merging->reduction->pool;
    site_totals *totals = &merging->merged.totals;
    if (merging->reduction->selection->hosts.count == 1) {
        VEC_PUSH(pool, *totals, *total);
        return;
    }
    size_t number =
        map_number(pool, &merging->numbers, hash_pair((uintptr_t)total->site, device_key + class_of(total)));
    if (number == totals->count) {
        VEC_PUSH(pool, *totals,
                 (struct site_total){.site = total->site,
                                     .member = total->member,
                                     .place = total->place,
                                     .device = total->device,
                                     .ceilings = total->ceilings,
                                     .verdict = total->verdict});
        VEC_LAST(*totals).verdict.ideal_ps = 0;
    }
    add_total(pool, &totals->items[number], total);
}

/* One host's totals on their way into the merged ones. */
struct intake {
    const struct host_totals *host;
    const struct session_host *member;
    uint32_t place;
    struct device_kind *kinds; /* by device */
    struct site_total *copies;
};

static void judge_total(const struct intake *intake, struct site_total *total)
{
    if (!intake->host->has_durations)
        memset(&total->durations, 0, sizeof total->durations);
    total->member = intake->member;
    total->place = intake->place;
    total->verdict = VERDICT_NONE;
    if (total->device)
        site_total_set_verdict(total, intake->kinds[total->device->number].ceilings);
}

static void copy_totals(void *context, size_t first, size_t end)
{
    const struct intake *intake = context;
    for (size_t i = first; i < end; i++) {
        intake->copies[i] = intake->host->totals.items[i];
        judge_total(intake, &intake->copies[i]);
    }
}

static void merge_host(struct merging *merging, const struct intake *intake)
{
    const struct host_totals *host = intake->host;
    const struct devices *devices = member_info(intake->member)->devices;
    const struct op_site **sites = resolve_sites(merging, intake->place, host);
    struct codec rows = host->rows;
    for (size_t i = 0; i < host->count; i++) {
        struct site_total total = host->owner ? host->totals.items[i] : (struct site_total){0};
        if (!host->owner)
            code_total(&rows, devices, host, &total);
        total.site = sites[total.site_place];
        judge_total(intake, &total);
        merge_total(merging, &total, total.device ? intake->kinds[total.device->number].key : 0);
    }
    pool_release(merging->reduction->pool, (void *)sites);
}

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct merging *merging = context;
    struct pool *pool = merging->reduction->pool;
    const struct host_totals *host = aggregate;
    merging->merged.has_host_ops |= host->has_host_ops;
    if (host->count == 0)
        return false;
    const struct session_host *member = reduction_member(merging->reduction, place);
    const struct devices *devices = member_info(member)->devices;
    site_totals *merged = &merging->merged.totals;
    VEC_RESERVE(pool, *merged, host->count);
    struct intake intake = {host, member, (uint32_t)place, NEW_ARRAY(pool, struct device_kind, devices->all.count),
                            merged->items};
    VEC_EACH (device, devices->all)
        intake.kinds[device->number] = kind_of(merging, member_info(member), device);
    bool is_alone = merging->reduction->selection->hosts.count == 1;
    if (is_alone && host->owner)
        parallel_for_ranges(merged->count = host->count, copy_totals, &intake);
    else
        merge_host(merging, &intake);
    pool_release(pool, intake.kinds);
    return host->has_durations && is_alone;
}

struct merged_totals reduce_totals(struct reduction *reduction, const struct ceiling_inputs *inputs, enum side side,
                                   bool with_durations)
{
    struct merging merging = {.reduction = reduction, .inputs = inputs, .sites_aggregate = &sites_aggregates[side]};
    reduce_hosts(reduction, with_durations ? &timed_totals_aggregates[side] : &totals_aggregates[side], add_host,
                 &merging);
    return merging.merged;
}

site_totals reduce_early_totals(struct reduction *reduction, const struct ceiling_inputs *inputs)
{
    struct merging merging = {.reduction = reduction, .inputs = inputs, .sites_aggregate = &early_sites_aggregate};
    reduce_hosts(reduction, &early_totals_aggregate, add_host, &merging);
    return merging.merged.totals;
}
