#include "processing/analysis/time/costliest_transfer.h"

#include "processing/analysis/time/host_time_breakdown.h"
#include "processing/analysis/timeline/name_totals.h"
#include "processing/derive/devices.h"
#include "processing/semantics/device/kernel_details.h"

struct copy_totals {
    name_totals names; /* first, so that add_names() reads both aggregates */
    wide_t route_ps[COPY_ROUTE_COUNT];
};

static track_list list_transfer_tracks(struct aggregator *aggregator, enum activity activity)
{
    const struct host *host = aggregator->member->host;
    track_list tracks = {0};
    VEC_EACH (device, host_devices(host)->all) {
        if (!selection_has_device(&aggregator->selection, device))
            continue;
        track_vec candidates = device->is_cpu
                                   ? (track_vec){(const struct track **)host->tracks.items, host->tracks.count, 0}
                                   : process_tracks(host, device->process);
        VEC_EACH (track, candidates)
            if ((*track)->role == (device->is_cpu ? ROLE_THREAD : ROLE_STREAM) &&
                (*track)->stats.traits & ACTIVITY_BIT(activity))
                VEC_PUSH(aggregator->pool, tracks, (struct session_track){aggregator->member, *track});
    }
    return tracks;
}

static void map_collectives(struct aggregator *aggregator, void *aggregate)
{
    *(name_totals *)aggregate =
        total_by_name(aggregator->pool, &aggregator->selection,
                      list_transfer_tracks(aggregator, ACTIVITY_COMMUNICATION), ACTIVITY_BIT(ACTIVITY_COMMUNICATION));
}

static void map_copies(struct aggregator *aggregator, void *aggregate)
{
    struct copy_totals *totals = aggregate;
    track_list tracks = list_transfer_tracks(aggregator, ACTIVITY_COPY);
    totals->names = total_by_name(aggregator->pool, &aggregator->selection, tracks, ACTIVITY_BIT(ACTIVITY_COPY));
    const struct host_time_breakdown *breakdown = aggregator_get(aggregator, &time_breakdown_aggregate);
    struct map routes = {0}; /* 1 + the route, by label */
    VEC_EACH (each, tracks)
        if (each->track->role == ROLE_STREAM)
            EACH_EVENT (copy, events_touching(each->track, breakdown->active, ACTIVITY_BIT(ACTIVITY_COPY))) {
                uint64_t *route = &map_claim(aggregator->pool, &routes, (uintptr_t)copy.label)->value;
                if (!*route)
                    *route = 1 + copy_route_from_name(copy.label->name, copy.label->facts[FACT_COPY_DETAILS]);
                totals->route_ps[*route - 1] += interval_overlap(breakdown->active, copy.start_ps, copy.end_ps);
            }
}

static void code_names(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, total, *(name_totals *)aggregate) {
        code_text(codec, &total->name);
        code_wide(codec, &total->total_ps);
    }
}

static void code_copies(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct copy_totals *totals = aggregate;
    code_names(codec, info, &totals->names);
    for (int route = 0; route < COPY_ROUTE_COUNT; route++)
        code_wide(codec, &totals->route_ps[route]);
}

const struct host_aggregate_type collective_names_aggregate = {.name = "collective names",
                                                               .size = sizeof(name_totals),
                                                               .map = map_collectives,
                                                               .code = code_names,
                                                               .is_cached = true};
const struct host_aggregate_type copy_names_aggregate = {.name = "copy names",
                                                         .size = sizeof(struct copy_totals),
                                                         .map = map_copies,
                                                         .code = code_copies,
                                                         .is_cached = true};

struct transfer_name_merger {
    struct pool *pool;
    struct map numbers;
    name_totals totals;
};

static bool add_names(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct transfer_name_merger *merger = context;
    VEC_EACH (total, *(const name_totals *)aggregate) {
        size_t number = map_number(merger->pool, &merger->numbers, hash_text(total->name, 0));
        if (number == merger->totals.count)
            VEC_PUSH(merger->pool, merger->totals,
                     (struct name_total){.name = text_copy(merger->pool, str_of(total->name))});
        merger->totals.items[number].total_ps += total->total_ps;
    }
    return false;
}

const char *costliest_transfer(struct reduction *reduction, enum activity activity)
{
    struct transfer_name_merger merger = {.pool = reduction->pool};
    reduce_hosts(reduction, activity == ACTIVITY_COPY ? &copy_names_aggregate : &collective_names_aggregate, add_names,
                 &merger);
    const struct name_total *top = NULL;
    VEC_EACH (total, merger.totals)
        top = !top || total->total_ps > top->total_ps ? total : top;
    if (!top)
        return NULL;
    if (activity == ACTIVITY_COPY)
        return kernel_name_without_return_type(top->name);
    return text_copy(reduction->pool, kernel_function_name(top->name));
}

static bool add_routes(void *context, size_t place, const void *aggregate)
{
    (void)place;
    for (int route = 0; route < COPY_ROUTE_COUNT; route++)
        ((wide_t *)context)[route] += ((const struct copy_totals *)aggregate)->route_ps[route];
    return false;
}

enum copy_route costliest_copy_route(struct reduction *reduction)
{
    wide_t route_ps[COPY_ROUTE_COUNT] = {0};
    reduce_hosts(reduction, &copy_names_aggregate, add_routes, route_ps);
    enum copy_route top = COPY_ROUTE_UNKNOWN;
    for (enum copy_route route = 0; route < COPY_ROUTE_COUNT; route++)
        top = route_ps[route] > route_ps[top] ? route : top;
    return top;
}
