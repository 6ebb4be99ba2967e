#include "processing/loader/summary_contents.h"

#include "processing/aggregate/host_info_aggregate.h"
#include "processing/analysis/fleet/host_collectives_aggregate.h"
#include "processing/analysis/memory/allocator_peaks.h"
#include "processing/analysis/memory/allocator_problems.h"
#include "processing/analysis/memory/main_plan.h"
#include "processing/analysis/ops/fusions.h"
#include "processing/analysis/ops/op_durations.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/ops/precision.h"
#include "processing/analysis/program/added_work.h"
#include "processing/analysis/program/modules.h"
#include "processing/analysis/program/recompilation.h"
#include "processing/analysis/roofline/roofline_steps.h"
#include "processing/analysis/serving/phase_work.h"
#include "processing/analysis/time/costliest_transfer.h"
#include "processing/analysis/time/idle_summary.h"
#include "processing/analysis/time/slow_steps.h"
#include "processing/analysis/time/sync_stalls.h"
#include "processing/analysis/timeline/busy_curve.h"

/* The order matters for speed: the fleet's aggregate reuses the usage, and the totals reuse the durations. */
const struct host_aggregate_type *const summary_contents[] = {
    &host_info_aggregate,
    &time_breakdown_aggregate,
    &host_collectives_aggregate,
    &durations_aggregates[SIDE_DEVICE],
    &durations_aggregates[SIDE_HOST],
    &totals_aggregates[SIDE_DEVICE],
    &totals_aggregates[SIDE_HOST],
    &sites_aggregates[SIDE_DEVICE],
    &sites_aggregates[SIDE_HOST],
    &early_totals_aggregate,
    &early_sites_aggregate,
    &fusions_aggregate,
    &precision_aggregate,
    &roofline_steps_aggregate,
    &idle_summary_aggregate,
    &sync_stalls_aggregate,
    &slow_cause_aggregate,
    &collective_names_aggregate,
    &copy_names_aggregate,
    &allocator_problems_aggregate,
    &main_plan_aggregate,
    &added_work_aggregate,
    &recompilation_aggregate,
    &allocator_peaks_aggregate,
    &busy_curve_aggregate,
    &program_list_aggregate,
    &iterations_aggregate,
    &phase_work_aggregate,
    NULL,
};

const struct host_aggregate_type *const preview_contents[] = {
    &host_info_aggregate,
    &collective_times_aggregate,
    &busy_curve_aggregate,
    NULL,
};

_Static_assert(COUNT_OF(summary_contents) + 1 <= MAX_AGGREGATES, "a host's work also holds its timed totals");
