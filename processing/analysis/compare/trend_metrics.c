#include "processing/analysis/compare/trend_metrics.h"

#include "processing/analysis/compare/phases/served_phases.h"
#include "processing/analysis/memory/allocator_peaks.h"
#include "processing/analysis/memory/main_plan.h"
#include "processing/analysis/time/busy_share.h"

double extent_date_s(const struct host_extent *extent)
{
    const int64_t year_2015 = 1420070400, year_2100 = 4102444800;
    wide_t seconds = (extent->origin_ps + extent->dense_first_ps) / 1000000000000;
    return extent->has_events && seconds > year_2015 && seconds < year_2100 ? (double)seconds : NAN;
}

static const char *describe_missing_data(struct pool *pool, const struct selection *selection)
{
    size_t all = selection->session->host_count, unreadable = 0;
    for (size_t i = 0; i < all; i++)
        unreadable += !member_is_readable(&selection->session->hosts[i]);
    if (unreadable)
        return text_format(pool, "%zu of its %zu files cannot be read.", unreadable, all);
    if (selection->session->is_mixed)
        return "Its files were not all recorded together.";
    VEC_EACH (member, selection->hosts)
        if (diagnostics_show_loss(member_info(*member)->diagnostics))
            return text_format(pool, "%s is cut short or damaged.", (*member)->file_name);
    return NULL;
}

struct trend_metrics measure_trend_metrics(struct pool *pool, const struct selection *selection)
{
    struct reduction *reduction = reduction_new(pool, selection);
    struct iteration_table iterations = reduce_iterations(reduction);
    struct selection of_steps = served_selection(*selection, &iterations, served_main_phase(&iterations, SERVING_ALL));
    const struct time_breakdown *breakdown =
        reduce_time_breakdown(of_steps.phase ? reduction_new(pool, &of_steps) : reduction);
    bool runs_on_cpu = true;
    VEC_EACH (device, breakdown->devices)
        runs_on_cpu &= !device->host->device_count || device->device->is_cpu;
    struct allocator_peaks peaks = reduce_allocator_peaks(reduction);
    return (struct trend_metrics){.host_count = (int64_t)selection->hosts.count,
                                  .device_count = (int64_t)breakdown->device_count,
                                  .step_count = (int64_t)breakdown->steps.rows.count,
                                  .recorded_s = extent_date_s(&selection->hosts.items[0]->extent),
                                  .step_source = breakdown->steps.source,
                                  .step_mean_ps = breakdown->steps.mean_ps,
                                  .step_p50_ps = breakdown->steps.p50_ps,
                                  .busy_share = busy_share_of_active_time(breakdown),
                                  .peak_bytes = allocator_peaks_bytes(peaks, runs_on_cpu),
                                  .peak_is_lower_bound = allocator_peaks_lower_bound(peaks, runs_on_cpu),
                                  .planned_bytes = reduce_planned_bytes(reduction),
                                  .flaw = describe_missing_data(pool, selection)};
}
