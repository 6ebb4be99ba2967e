#include "processing/analysis/compare/trend_metrics.h"

#include "processing/analysis/memory/allocators.h"
#include "processing/findings/memory_plan.h"

static void map_peaks(struct aggregator *aggregator, void *aggregate)
{
    struct peaks *peaks = aggregate;
    *peaks = (struct peaks){NAN, NAN};
    allocator_uses uses = allocators_in_selection(aggregator->pool, &aggregator->selection);
    VEC_EACH (use, uses) {
        double *most = use->allocator->device ? &peaks->device_bytes : &peaks->host_bytes;
        *most = fmax(*most, allocator_value(use->allocator, SERIES_IN_USE, use->peak));
    }
}

static void code_peaks(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct peaks *peaks = aggregate;
    code_double(codec, &peaks->device_bytes);
    code_double(codec, &peaks->host_bytes);
}

const struct host_aggregate_type peaks_aggregate = {
    .name = "peaks", .size = sizeof(struct peaks), .map = map_peaks, .code = code_peaks};

static bool add_peaks(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct peaks *all = context;
    const struct peaks *own = aggregate;
    *all = (struct peaks){fmax(all->device_bytes, own->device_bytes), fmax(all->host_bytes, own->host_bytes)};
    return false;
}

struct peaks reduce_peaks(struct reduction *reduction)
{
    struct peaks all = {NAN, NAN};
    reduce_hosts(reduction, &peaks_aggregate, add_peaks, &all);
    return all;
}

double extent_date_s(const struct host_extent *extent)
{
    const int64_t year_2015 = 1420070400, year_2100 = 4102444800;
    wide_t seconds = (extent->origin_ps + extent->dense_first_ps) / 1000000000000;
    return extent->has_events && seconds > year_2015 && seconds < year_2100 ? (double)seconds : NAN;
}

static const char *find_flaw(struct pool *pool, const struct selection *selection)
{
    size_t all = selection->session->host_count;
    if (selection->hosts.count < all)
        return text_format(pool, "%zu of its %zu files cannot be read.", all - selection->hosts.count, all);
    VEC_EACH (member, selection->hosts)
        if (diagnostics_show_loss(member_info(*member)->diagnostics))
            return text_format(pool, "%s is cut short or damaged.", (*member)->file_name);
    return NULL;
}

struct trend_metrics measure_trend_metrics(struct pool *pool, const struct selection *selection)
{
    struct reduction *reduction = reduction_new(pool, selection);
    const struct usage *usage = reduce_usage(reduction);
    bool runs_on_cpu = true;
    VEC_EACH (device, usage->devices)
        runs_on_cpu &= !device->host->device_count || device->device->is_cpu;
    return (struct trend_metrics){.host_count = (int64_t)selection->hosts.count,
                                  .device_count = (int64_t)usage->device_count,
                                  .step_count = (int64_t)usage->steps.rows.count,
                                  .recorded_s = extent_date_s(&selection->hosts.items[0]->extent),
                                  .step_source = usage->steps.source,
                                  .step_mean_ps = usage->steps.mean_ps,
                                  .step_p50_ps = usage->steps.p50_ps,
                                  .busy_share = active_busy_share(usage),
                                  .peak_bytes = peaks_bytes(reduce_peaks(reduction), runs_on_cpu),
                                  .planned_bytes = reduce_planned_bytes(reduction),
                                  .flaw = find_flaw(pool, selection)};
}
