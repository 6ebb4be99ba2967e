#include "processing/analysis/power/power_metrics.h"

#include <math.h>

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/power/phases.h"
#include "processing/analysis/power/tracks.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/derive/steps.h"
#include "processing/model/power/readings.h"
#include "processing/semantics/device/power_names.h"

#define WHOLE_SHARE 0.9 /* readings must cover this much of a window for their mean to stand for it */
#define STEP_COVERED_SHARE 0.99

static void widen_to_work(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)scratch;
    (void)part;
    struct interval *found = context;
    const struct host *host = visited_member(one)->host;
    int64_t offset_ps = visited_member(one)->offset_ps;
    VEC_EACH (mark, host_step_marks(host)->all)
        *found = (struct interval){MIN(found->start_ps, mark->window.start_ps + offset_ps),
                                   MAX(found->end_ps, mark->window.end_ps + offset_ps)};
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (track, device->tracks)
            *found = (struct interval){MIN(found->start_ps, (*track)->stats.first_ps + offset_ps),
                                       MAX(found->end_ps, (*track)->stats.last_ps + offset_ps)};
}

static void *find_steps(void *context, struct pool *scratch, const struct selection *one)
{
    (void)context;
    (void)scratch;
    return (void *)host_step_marks(visited_member(one)->host);
}

/* Returns the chosen window or, without one, the time from the first step or op to the last, in the session's time. */
static struct interval find_window(struct pool *pool, const struct selection *selection)
{
    if (selection->has_window)
        return (struct interval){MAX(MIN(selection->window.start_ps, selection->session->duration_ps), 0),
                                 MAX(MIN(selection->window.end_ps, selection->session->duration_ps), 0)};
    struct interval found = {INT64_MAX, INT64_MIN};
    hosts_visit(pool, selection, &(struct host_visitor){.map = find_steps, .add = widen_to_work, .context = &found});
    found =
        (struct interval){MAX(found.start_ps, selection->window.start_ps), MIN(found.end_ps, selection->window.end_ps)};
    return found.start_ps < found.end_ps ? found : selection->window;
}

/* Returns the mean energy of the host's steps that have their middle in the window and that the readings cover. Unless
 * `run` is NULL, those steps are added to it. */
static double measure_steps(struct pool *pool, const struct session_host *member, struct interval window,
                            const struct readings *power, int64_t shift_ns, struct power_run *run)
{
    const struct step_marks *marks = host_step_marks(member->host);
    double sum_j = 0;
    size_t count = 0;
    for (size_t i = 0; i < marks->all.count; i++) {
        int64_t start_ps = marks->all.items[i].window.start_ps + member->offset_ps;
        int64_t length_ps = marks->all.items[i].window.end_ps - marks->all.items[i].window.start_ps;
        if (start_ps + length_ps / 2 < window.start_ps || start_ps + length_ps / 2 >= window.end_ps)
            continue;
        struct interval_ns range = {start_ps / 1000 - shift_ns, (start_ps + length_ps) / 1000 - shift_ns};
        struct reading_stats step = readings_measure(power, range);
        if (!step.covered_ns || (double)step.covered_ns < STEP_COVERED_SHARE * (double)(range.end_ns - range.start_ns))
            continue;
        double energy_j = step.mean * (double)length_ps / 1e12;
        sum_j += energy_j;
        count++;
        if (run)
            VEC_PUSH(pool, run->steps,
                     (struct power_step){step_mark_name(pool, marks, i), step_id(pool, member, i), start_ps, length_ps,
                                         energy_j, step.mean});
    }
    return count ? sum_j / (double)count : NAN;
}

/* Marks one meter for each device as part of the run. If no meter is known to be of a selected device, it marks those
 * of each host's first log, unless they are of GPUs that may be other than the run's. */
static void choose_run_meters(struct pool *pool, const struct selection *selection, struct power_metrics *metrics)
{
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, member_info(*member)->devices->all)
            metrics->run.device_count += device_is_accelerator(device) && selection_has_device(selection, device);
    bool any_matched = false;
    VEC_EACH (row, metrics->rows)
        any_matched |= meter_measures_selection(row->aligned, selection) && row->covered_ps > 0;
    struct map taken = {0};
    VEC_EACH (row, metrics->rows) {
        const struct aligned_meter *aligned = row->aligned;
        if (!aligned->member || row->covered_ps <= 0 ||
            (any_matched ? !meter_measures_selection(aligned, selection)
                         : aligned->candidates.count || (meter_is_of_gpu(aligned) && metrics->run.device_count)))
            continue;
        struct map_slot *slot =
            map_claim(pool, &taken, any_matched ? (uintptr_t)meter_counted_device(aligned) : aligned->member->number);
        const void *owner = any_matched    ? (const void *)aligned
                            : aligned->log ? (const void *)aligned->log
                                           : aligned->member;
        slot->pointer = slot->pointer ? slot->pointer : (void *)owner;
        row->is_in_run = slot->pointer == owner;
    }
}

static bool is_of_device(const struct aligned_meter *aligned)
{
    return aligned->device || aligned->candidates.count;
}

static void measure_run(struct pool *pool, const struct selection *selection, struct power_metrics *metrics)
{
    struct power_run *run = &metrics->run;
    struct pool *scratch = pool_new(pool);
    VEC(struct readings) parts = {0};
    const struct aligned_meter *first = NULL;
    VEC_EACH (row, metrics->rows) {
        const struct aligned_meter *aligned = row->aligned;
        if (!row->is_in_run)
            continue;
        first = first ? first : aligned;
        run->is_lower_bound |= power_column_counts_energy(row->power_column) && row->min_w == 0;
        struct interval_ns capture = {meter_time_ns(aligned, 0),
                                      meter_time_ns(aligned, selection->session->duration_ps)};
        VEC_PUSH(scratch, parts,
                 readings_slice(scratch, &aligned->meter->gauges[GAUGE_POWER], capture, aligned->shift_ns));
    }
    run->meter_count = parts.count;
    if (first) {
        struct readings sum = readings_combine(scratch, parts.items, parts.count, false);
        struct interval_ns range = {run->window.start_ps / 1000, run->window.end_ps / 1000};
        struct reading_stats power = readings_measure(&sum, range);
        run->mean_w = power.mean;
        run->min_w = power.least;
        run->peak_w = power.most;
        run->energy_j = power.covered_ns ? power.integral : NAN;
        run->covered_share = (double)power.covered_ns / (double)MAX(range.end_ns - range.start_ns, 1);
        member_hold(selection->session, first->member);
        run->energy_per_step_j = measure_steps(pool, first->member, run->window, &sum, 0, run);
        /* A run on the CPU is measured by a meter of its machine, not by the meter of a GPU that it does not use. */
        bool is_of_machine =
            !run->device_count && selection->hosts.count == parts.count && !(first->log && first->log->file.log->tool);
        run->is_whole = run->covered_share >= WHOLE_SHARE &&
                        (is_of_device(first) ? parts.count == run->device_count : is_of_machine);
    }
    pool_free(scratch);
}

static void note_run(struct pool *pool, struct power_metrics *metrics)
{
    const struct power_run *run = &metrics->run;
    const struct meter_row *first = NULL;
    bool has_placed = false, has_unpaired = false;
    VEC_EACH (row, metrics->rows) {
        has_placed |= row->aligned->member && row->covered_ps > 0;
        if (!row->is_in_run)
            continue;
        first = first ? first : row;
        has_unpaired |= row->aligned->candidates.count > 1;
    }
    if (has_placed && run->device_count && (!first || !is_of_device(first->aligned)))
        VEC_PUSH(pool, metrics->notes,
                 "Nothing says which of the capture's devices these readings are of, if any. " POWER_PAIRING_ADVICE
                 " Or log only the job's GPUs, with utilization.gpu. For several machines, put the host's name in the "
                 "file's.");
    if (!first)
        return;
    if (is_of_device(first->aligned) && run->meter_count < run->device_count)
        VEC_PUSH(pool, metrics->notes,
                 text_format(pool, "Only %zu of the %zu devices are measured.", run->meter_count, run->device_count));
    if (run->covered_share < STEP_COVERED_SHARE)
        VEC_PUSH(pool, metrics->notes,
                 text_format(pool, "The readings cover %.0f%% of the time. The figures are of that part.",
                             floor(100 * run->covered_share)));
    wide_t step_ps = run->steps.count ? run->steps.items[0].duration_ps : run->window.end_ps - run->window.start_ps;
    if (first->interval_ps > step_ps / 2)
        VEC_PUSH(pool, metrics->notes,
                 text_format(pool, "Readings are %s apart, and %s lasts %s. Changes within it are not seen.",
                             text_duration(pool, (double)first->interval_ps), run->steps.count ? "a step" : "the work",
                             text_duration(pool, (double)step_ps)));
    if (run->is_lower_bound)
        VEC_PUSH(pool, metrics->notes,
                 "The capture counts energy only during some events. The time between them adds none, so the energy "
                 "and the mean power are lower bounds.");
    if (has_unpaired)
        VEC_PUSH(pool, metrics->notes,
                 "A job can number its GPUs in another order than the log, so the meters are not paired with devices. "
                 "The totals do not depend on that. " POWER_PAIRING_ADVICE);
}

typedef VEC(struct meter_row *) meter_row_list;

struct meter_measurer {
    struct pool *pool;
    struct interval window;
    meter_row_list *rows_by_host;
};

/* Returns the meter with all of its readings, in memory that outlives the visit to its host. */
static const struct aligned_meter *keep_readings(struct pool *pool, const struct aligned_meter *aligned)
{
    if (aligned->log || !member_may_be_released(aligned->member))
        return aligned;
    struct aligned_meter *kept = NEW(pool, struct aligned_meter);
    struct meter *meter = NEW(pool, struct meter);
    *kept = *aligned;
    *meter = *aligned->meter;
    kept->meter = meter;
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        struct readings own = meter_on_loaded_host(aligned).meter->gauges[gauge];
        meter->gauges[gauge] = (struct readings){.count = own.count, .interval_ns = own.interval_ns};
        if (!own.count)
            continue;
        meter->gauges[gauge].times_ns =
            memcpy(NEW_ARRAY(pool, int64_t, own.count), own.times_ns, own.count * sizeof *own.times_ns);
        meter->gauges[gauge].values =
            memcpy(NEW_ARRAY(pool, double, own.count), own.values, own.count * sizeof *own.values);
    }
    return kept;
}

static void measure_host_meters(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)part;
    struct meter_measurer *measurer = context;
    struct pool *pool = measurer->pool;
    const struct session_host *member = visited_member(one);
    VEC_EACH (each, measurer->rows_by_host[member->number]) {
        const struct aligned_meter *aligned = (*each)->aligned, *kept = keep_readings(pool, aligned);
        const struct aligned_meter loaded = meter_on_loaded_host(aligned);
        struct meter_row row = power_measure_meter(pool, kept, measurer->window);
        row.number = (*each)->number;
        row.energy_per_step_j =
            measure_steps(pool, member, measurer->window, &kept->meter->gauges[GAUGE_POWER], kept->shift_ns, NULL);
        row.aligned = &loaded;
        power_measure_phases(pool, &row);
        row.aligned = kept;
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            const struct track *track = power_track(scratch, one->session, aligned, (enum gauge)gauge);
            row.track_ids[gauge] = track ? track_id(pool, member, track) : NULL;
        }
        **each = row;
    }
}

/* Only the hosts that have a meter are visited. */
static void measure_rows(struct pool *pool, const struct selection *selection, struct power_metrics *metrics)
{
    struct meter_measurer measurer = {.pool = pool,
                                      .window = metrics->run.window,
                                      .rows_by_host = NEW_ARRAY(pool, meter_row_list, selection->session->host_count)};
    VEC_EACH (row, metrics->rows) {
        if (row->aligned->member) {
            VEC_PUSH(pool, measurer.rows_by_host[row->aligned->member->number], row);
            continue;
        }
        int64_t number = row->number;
        *row = power_measure_meter(pool, row->aligned, measurer.window);
        row->number = number;
        power_measure_phases(pool, row);
    }
    struct selection metered = *selection;
    memset(&metered.hosts, 0, sizeof metered.hosts);
    VEC_EACH (member, selection->hosts)
        if (measurer.rows_by_host[(*member)->number].count)
            VEC_PUSH(pool, metered.hosts, *member);
    hosts_visit(pool, &metered,
                &(struct host_visitor){.map = find_steps, .add = measure_host_meters, .context = &measurer});
}

struct power_metrics *power_measure(struct pool *pool, const struct selection *selection,
                                    const struct power_alignment *alignment)
{
    struct power_metrics *metrics = NEW(pool, struct power_metrics);
    struct power_run *run = &metrics->run;
    run->mean_w = run->min_w = run->peak_w = run->energy_j = run->energy_per_step_j = run->covered_share = NAN;
    if (!alignment->meters.count)
        return metrics;
    run->window = find_window(pool, selection);
    VEC_EACH (aligned, alignment->meters)
        if (!aligned->member || selection_has_meter(selection, aligned))
            VEC_PUSH(pool, metrics->rows,
                     (struct meter_row){.aligned = aligned, .number = aligned - alignment->meters.items});
    measure_rows(pool, selection, metrics);
    choose_run_meters(pool, selection, metrics);
    measure_run(pool, selection, metrics);
    note_run(pool, metrics);
    return metrics;
}

double power_mean_watts(struct pool *pool, const struct selection *selection, const struct power_alignment *alignment)
{
    const struct power_run *run = &power_measure(pool, selection, alignment)->run;
    return run->is_whole && !run->is_lower_bound ? run->mean_w : NAN;
}
