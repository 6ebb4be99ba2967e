#include "processing/analysis/ops/host_op_totals.h"

#include "processing/analysis/ops/site_codec.h"
#include "processing/analysis/time/host_time_breakdown.h"

/* The keys are computed on demand, because only stored aggregates and sessions of several hosts need them. */
site_keys host_op_totals_keys(struct pool *pool, const struct host_op_totals *host)
{
    site_keys keys = host->keys;
    const uint64_t *by_number = host->owner ? host_site_keys(host->owner) : NULL;
    for (size_t i = 0; by_number && i < host->sites.count; i++)
        VEC_PUSH(pool, keys, by_number[host->sites.items[i]->number]);
    return keys;
}

void code_site_total(struct codec *codec, const struct devices *devices, const struct host_op_totals *host,
                     struct site_total *total)
{
    CODE_BELOW(codec, total->site_place, host->keys.count);
    size_t device = codec_pass_below(codec, total->device ? total->device->number + 1 : 0, devices->all.count + 1);
    if (!codec->out && device)
        total->device = &devices->all.items[device - 1];
    CODE_BOOL(codec, total->holds_ops);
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
    struct host_op_totals keyed = *(struct host_op_totals *)aggregate, *host = codec->out ? &keyed : aggregate;
    keyed.keys = host_op_totals_keys(codec->pool, &keyed);
    const struct devices *devices = info->devices;
    CODE_BOOL(codec, host->has_host_ops);
    CODE_BOOL(codec, host->has_durations);
    CODE_EACH (codec, key, host->keys)
        code_key(codec, key);
    host->count = code_count(codec, host->count);
    host->rows = *codec;
    for (size_t i = 0; i < host->count; i++)
        code_site_total(codec, devices, host, codec->out ? &host->totals.items[i] : &(struct site_total){0});
}

static void fill_totals(struct aggregator *aggregator, struct host_op_totals *host, site_totals totals)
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

/* Totals with durations serve too, if they have been computed already. */
static void map_totals(struct aggregator *aggregator, struct host_op_totals *host, enum side side, bool with_durations)
{
    const struct host_op_totals *timed = aggregator_peek(aggregator, &timed_totals_aggregates[side]);
    if (timed)
        *host = *timed;
    else
        fill_totals(aggregator, host, total_by_site(aggregator->pool, &aggregator->selection, side, with_durations));
    host->has_host_ops = selection_has_host_ops(&aggregator->selection);
    host->has_durations = with_durations;
}

static void map_early_totals(struct aggregator *aggregator, void *aggregate)
{
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    bool any = false;
    for (size_t i = 0; i < host->device_count; i++)
        any |= host->devices[i].whole.busy_ps > host->devices[i].active.busy_ps;
    if (!any || host->active.start_ps <= host->window.start_ps)
        return;
    struct selection before = selection_with_window(
        aggregator->selection,
        member_session_interval(aggregator->member, (struct interval){host->window.start_ps, host->active.start_ps}));
    fill_totals(aggregator, aggregate, total_by_site(aggregator->pool, &before, SIDE_DEVICE, false));
}

static void map_early_sites(struct aggregator *aggregator, void *aggregate)
{
    *(site_list *)aggregate =
        ((const struct host_op_totals *)aggregator_get(aggregator, &early_totals_aggregate))->sites;
}

static void code_sites(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, site, *(site_list *)aggregate) {
        if (!codec->out)
            *site = NEW(codec->pool, struct op_site);
        code_op_site(codec, (struct op_site *)*site);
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
            ((const struct host_op_totals *)aggregator_get(aggregator, &totals_aggregates[side]))->sites;              \
    }

MAP_SIDE(device, SIDE_DEVICE)
MAP_SIDE(host, SIDE_HOST)

const struct host_aggregate_type totals_aggregates[2] = {{.name = "device totals",
                                                          .size = sizeof(struct host_op_totals),
                                                          .map = map_device_totals,
                                                          .code = code_totals,
                                                          .is_cached = true},
                                                         {.name = "host totals",
                                                          .size = sizeof(struct host_op_totals),
                                                          .map = map_host_totals,
                                                          .code = code_totals,
                                                          .is_cached = true}};
const struct host_aggregate_type timed_totals_aggregates[2] = {{.name = "timed device totals",
                                                                .size = sizeof(struct host_op_totals),
                                                                .map = map_timed_device_totals,
                                                                .code = code_totals},
                                                               {.name = "timed host totals",
                                                                .size = sizeof(struct host_op_totals),
                                                                .map = map_timed_host_totals,
                                                                .code = code_totals}};
const struct host_aggregate_type sites_aggregates[2] = {
    {.name = "device sites", .size = sizeof(site_list), .map = map_device_sites, .code = code_sites},
    {.name = "host sites", .size = sizeof(site_list), .map = map_host_sites, .code = code_sites}};
const struct host_aggregate_type early_totals_aggregate = {.name = "early totals",
                                                           .size = sizeof(struct host_op_totals),
                                                           .map = map_early_totals,
                                                           .code = code_totals,
                                                           .is_cached = true};
const struct host_aggregate_type early_sites_aggregate = {
    .name = "early sites", .size = sizeof(site_list), .map = map_early_sites, .code = code_sites};

site_totals aggregator_site_totals(struct aggregator *aggregator, enum side side, bool with_durations)
{
    const struct host_op_totals *host =
        aggregator_get(aggregator, with_durations ? &timed_totals_aggregates[side] : &totals_aggregates[side]);
    return host->totals;
}

site_totals selection_site_totals(struct pool *pool, const struct selection *selection, enum side side)
{
    if (!selection_is_whole(selection))
        return total_by_site(pool, selection, side, false);
    struct reduction *reduction = reduction_new(pool, selection);
    reduction_prepare(reduction, (const struct host_aggregate_type *[]){&totals_aggregates[side]}, 1);
    site_totals all = {0};
    for (size_t place = 0; place < selection->hosts.count; place++) {
        const struct host_op_totals *host = reduction_aggregate(reduction, place, &totals_aggregates[side]);
        VEC_RESERVE(pool, all, all.count + host->count);
        VEC_EACH (total, host->totals) {
            VEC_PUSH(pool, all, *total);
            VEC_LAST(all).member = reduction_member(reduction, place);
        }
    }
    return all;
}
