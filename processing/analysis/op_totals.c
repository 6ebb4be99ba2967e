#include "processing/analysis/op_totals.h"

#include "processing/analysis/roofline.h"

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
    CODE_BELOW(codec, cost->phase, PHASE_DONE + 1);
    CODE_BOOL(codec, cost->crosses_host);
    CODE_BOOL(codec, cost->convolves);
    CODE_BOOL(codec, cost->is_opaque);
    CODE_BOOL(codec, cost->at_main_rate);
}

/* An operator that is read gets a label with its shapes and types, and nothing else. */
static void code_inputs(struct codec *codec, struct site *site)
{
    if (!codec->out) {
        struct label *label = NEW(codec->pool, struct label);
        label->facts = pool_small(codec->pool, FACT_COUNT * sizeof *label->facts);
        site->label = label;
    }
    code_text(codec, (const char **)&site->label->facts[FACT_SHAPES]);
    code_text(codec, (const char **)&site->label->facts[FACT_TYPES]);
}

static void code_site(struct codec *codec, struct site *site)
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

typedef VEC(const struct site *) site_list;
typedef VEC(uint64_t) key_list;

/* Hosts mostly run the same ops. So a total names its site by a hash, and a host's sites are a digest of their own,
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
                  (struct site *)keying->attribution->sites.items[i]);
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
    const uint64_t *by_number = host->owner ? host_cached(host->owner, build_site_keys) : NULL;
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

static void code_totals(struct codec *codec, const struct host *outline, void *digest)
{
    struct host_totals keyed = *(struct host_totals *)digest, *host = codec->out ? &keyed : digest;
    keyed.keys = keys_of(codec->pool, &keyed);
    const struct devices *devices = host_devices(outline);
    CODE_BOOL(codec, host->has_host_ops);
    CODE_BOOL(codec, host->has_durations);
    CODE_EACH (codec, key, host->keys)
        code_key(codec, key);
    host->count = code_count(codec, host->count);
    host->rows = *codec;
    for (size_t i = 0; i < host->count; i++)
        code_total(codec, devices, host, codec->out ? &host->totals.items[i] : &(struct site_total){0});
}

static const struct digest_type timed_totals_digests[2];

static void fill_totals(struct host_work *work, struct host_totals *host, site_totals totals)
{
    host->owner = work->member->host;
    host->totals = totals;
    host->count = totals.count;
    uint32_t *places = NEW_ARRAY(work->pool, uint32_t, host_attribution(work->member->host)->sites.count);
    VEC_EACH (total, host->totals) {
        uint32_t *place = &places[total->site->number];
        if (!*place) {
            VEC_PUSH(work->pool, host->sites, total->site);
            *place = (uint32_t)host->sites.count;
        }
        total->site_place = *place - 1;
    }
    pool_release(work->pool, places);
}

static void map_totals(struct host_work *work, struct host_totals *host, enum side side, bool with_durations)
{
    const struct host_totals *timed = work_peek(work, &timed_totals_digests[side]);
    if (timed)
        *host = *timed;
    else
        fill_totals(work, host, total_by_site(work->pool, &work->scope, side, with_durations));
    host->has_host_ops = scope_has_host_ops(&work->scope);
    host->has_durations = with_durations;
}

static void map_early_totals(struct host_work *work, void *digest)
{
    const struct host_usage *host = work_digest(work, &usage_digest);
    bool any = false;
    for (size_t i = 0; i < host->device_count; i++)
        any |= host->devices[i].whole.busy_ps > host->devices[i].active.busy_ps;
    if (!any || host->active.start_ps <= host->window.start_ps)
        return;
    struct scope before = work->scope;
    int64_t offset_ps = work->member->offset_ps;
    before.window = (struct window){host->window.start_ps + offset_ps, host->active.start_ps + offset_ps};
    before.has_window = true;
    fill_totals(work, digest, total_by_site(work->pool, &before, SIDE_DEVICE, false));
}

static void map_early_sites(struct host_work *work, void *digest)
{
    *(site_list *)digest = ((const struct host_totals *)work_digest(work, &early_totals_digest))->sites;
}

static void code_sites(struct codec *codec, const struct host *outline, void *digest)
{
    (void)outline;
    CODE_EACH (codec, site, *(site_list *)digest) {
        if (!codec->out)
            *site = NEW(codec->pool, struct site);
        code_site(codec, (struct site *)*site);
    }
}

#define MAP_SIDE(name, side)                                                                                           \
    static void map_##name##_totals(struct host_work *work, void *digest)                                              \
    {                                                                                                                  \
        map_totals(work, digest, side, false);                                                                         \
    }                                                                                                                  \
    static void map_timed_##name##_totals(struct host_work *work, void *digest)                                        \
    {                                                                                                                  \
        map_totals(work, digest, side, true);                                                                          \
    }                                                                                                                  \
    static void map_##name##_sites(struct host_work *work, void *digest)                                               \
    {                                                                                                                  \
        *(site_list *)digest = ((const struct host_totals *)work_digest(work, &totals_digests[side]))->sites;          \
    }

MAP_SIDE(device, SIDE_DEVICE)
MAP_SIDE(host, SIDE_HOST)

const struct digest_type totals_digests[2] = {
    {"device totals", sizeof(struct host_totals), map_device_totals, code_totals},
    {"host totals", sizeof(struct host_totals), map_host_totals, code_totals}};
static const struct digest_type timed_totals_digests[2] = {
    {"timed device totals", sizeof(struct host_totals), map_timed_device_totals, code_totals},
    {"timed host totals", sizeof(struct host_totals), map_timed_host_totals, code_totals}};
const struct digest_type sites_digests[2] = {{"device sites", sizeof(site_list), map_device_sites, code_sites},
                                             {"host sites", sizeof(site_list), map_host_sites, code_sites}};
const struct digest_type early_totals_digest = {"early totals", sizeof(struct host_totals), map_early_totals,
                                                code_totals};
const struct digest_type early_sites_digest = {"early sites", sizeof(site_list), map_early_sites, code_sites};

site_totals work_totals(struct host_work *work, enum side side, bool with_durations)
{
    const struct host_totals *host =
        work_digest(work, with_durations ? &timed_totals_digests[side] : &totals_digests[side]);
    return host->totals;
}

site_totals scope_totals(struct pool *pool, const struct scope *scope, enum side side)
{
    if (scope->has_window || scope->device)
        return total_by_site(pool, scope, side, false);
    struct reduction *reduction = reduction_new(pool, scope);
    reduction_prepare(reduction, (const struct digest_type *[]){&totals_digests[side]}, 1);
    site_totals all = {0};
    for (size_t place = 0; place < scope->hosts.count; place++) {
        const struct host_totals *host = reduction_digest(reduction, place, &totals_digests[side]);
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
    const struct digest_type *sites_digest;
    struct map sites_by_key, numbers;
    struct merged_totals merged;
};

static struct device_kind kind_of(const struct merging *merging, const struct host *outline,
                                  const struct device *device)
{
    const struct ceilings *ceilings = device_ceilings(merging->reduction->pool, merging->inputs, outline, device);
    uint64_t key = hash_text(ceilings->chip ? ceilings->chip->key : device->model, ceilings->sharers);
    key = hash_pair(key, 4U * ceilings->is_cpu + 2U * ceilings->is_tpu + device->process->is_auxiliary);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        key = hash_bytes(&ceilings->used[i].value, sizeof(double), key);
    return (struct device_kind){ceilings, key};
}

/* The sites of a host, as the first host that had each gave it. */
static const struct site **resolve_sites(struct merging *merging, size_t place, const struct host_totals *host)
{
    struct pool *pool = merging->reduction->pool;
    key_list keys = keys_of(pool, host);
    const struct site **sites = NEW_ARRAY(pool, const struct site *, keys.count);
    const site_list *own = host->sites.count ? &host->sites : NULL;
    for (size_t i = 0; i < keys.count; i++) {
        struct map_slot *slot = map_claim(pool, &merging->sites_by_key, keys.items[i]);
        if (!slot->pointer) {
            own = own ? own : reduction_digest(merging->reduction, place, merging->sites_digest);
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
    return flags | (uint64_t)verdict->bound << 8 | (uint64_t)verdict->excess << 16 | (uint64_t)verdict->figure << 24 |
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
    if (merging->reduction->scope->hosts.count == 1) {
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
        total_judge(total, intake->kinds[total->device->number].ceilings);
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
    const struct devices *devices = host_devices(member_outline(intake->member));
    const struct site **sites = resolve_sites(merging, intake->place, host);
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

static bool add_host(void *context, size_t place, const void *digest)
{
    struct merging *merging = context;
    struct pool *pool = merging->reduction->pool;
    const struct host_totals *host = digest;
    merging->merged.has_host_ops |= host->has_host_ops;
    if (host->count == 0)
        return false;
    const struct session_host *member = reduction_member(merging->reduction, place);
    const struct devices *devices = host_devices(member_outline(member));
    site_totals *merged = &merging->merged.totals;
    VEC_RESERVE(pool, *merged, host->count);
    struct intake intake = {host, member, (uint32_t)place, NEW_ARRAY(pool, struct device_kind, devices->all.count),
                            merged->items};
    VEC_EACH (device, devices->all)
        intake.kinds[device->number] = kind_of(merging, member_outline(member), device);
    bool is_alone = merging->reduction->scope->hosts.count == 1;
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
    struct merging merging = {.reduction = reduction, .inputs = inputs, .sites_digest = &sites_digests[side]};
    reduce_hosts(reduction, with_durations ? &timed_totals_digests[side] : &totals_digests[side], add_host, &merging);
    return merging.merged;
}

site_totals reduce_early_totals(struct reduction *reduction, const struct ceiling_inputs *inputs)
{
    struct merging merging = {.reduction = reduction, .inputs = inputs, .sites_digest = &early_sites_digest};
    reduce_hosts(reduction, &early_totals_digest, add_host, &merging);
    return merging.merged.totals;
}
