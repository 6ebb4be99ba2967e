#include "processing/analysis/time/host_time_breakdown.h"

#include "processing/base/sort.h"
#include "processing/derive/device_work.h"
#include "processing/derive/steps/iterations.h"

static const struct process no_process = {.name = "", .model = ""};
static const struct device no_device = {.name = "", .model = "", .process = &no_process};

static struct interval work_extent(struct pool *pool, const struct selection *selection, const struct host *host)
{
    struct interval extent = {INT64_MAX, INT64_MIN};
    VEC_EACH (device, host_devices(host)->all) {
        if (!selection_has_device(selection, device))
            continue;
        if (device->is_cpu)
            EACH_DEVICE_WORK (event, pool, device)
                extent = (struct interval){MIN(extent.start_ps, event.start_ps), MAX(extent.end_ps, event.end_ps)};
        else
            VEC_EACH (track, device->tracks)
                extent = (struct interval){MIN(extent.start_ps, (*track)->stats.first_ps),
                                           MAX(extent.end_ps, (*track)->stats.last_ps)};
    }
    return extent;
}

static struct interval active_window(struct pool *pool, const struct selection *selection,
                                     const struct host_time_breakdown *breakdown)
{
    struct interval active = work_extent(pool, selection, breakdown->member->host);
    const struct step_marks *marks = breakdown->marks;
    /* Work that follows the loop is part of the run too. */
    if (marks->all.count)
        active =
            (struct interval){marks->all.items[0].window.start_ps,
                              MAX(marks->by_device ? INT64_MIN : active.end_ps, VEC_LAST(marks->all).window.end_ps)};
    active = (struct interval){MAX(active.start_ps, breakdown->window.start_ps),
                               MIN(active.end_ps, breakdown->window.end_ps)};
    return selection->has_window || active.start_ps >= active.end_ps ? breakdown->window : active;
}

struct host_usage_task {
    struct pool *pool;
    const struct selection *selection;
    struct host_time_breakdown *breakdown;
};

/* Returns the parts of the host's window in which a device, or the host if that is NULL, runs the selected phase. */
static interval_list phase_windows(const struct host_usage_task *task, const struct device *device)
{
    struct interval window = task->breakdown->window;
    if (!task->selection->phase)
        return (interval_list){0};
    return intervals_intersect(task->pool, (interval_list){&window, 1, 1},
                               host_phase_windows(task->breakdown->member->host, device, task->selection->phase));
}

static void select_steps(const struct host_usage_task *task)
{
    struct host_time_breakdown *breakdown = task->breakdown;
    breakdown->window = selection_host_window(task->selection, breakdown->member);
    breakdown->marks = host_step_marks(breakdown->member->host);
    struct interval chosen = selection_chosen_window(task->selection, breakdown->member);
    enum serving_phase phase = task->selection->phase;
    interval_list in_phase = phase ? host_phase_windows(breakdown->member->host, NULL, phase) : (interval_list){0};
    for (uint32_t i = 0; i < breakdown->marks->all.count; i++) {
        struct interval step = breakdown->marks->all.items[i].window;
        int64_t middle_ps = step.start_ps + (step.end_ps - step.start_ps) / 2;
        /* A step that holds several iterations is of no one phase. */
        if (phase && intervals_length_within(in_phase, step) <= interval_length(step) / 20 * 19)
            continue;
        if (middle_ps >= chosen.start_ps && middle_ps < chosen.end_ps)
            VEC_PUSH(task->pool, breakdown->steps, i);
    }
    breakdown->active = active_window(task->pool, task->selection, breakdown);
    breakdown->active_ps =
        phase ? intervals_length_within(in_phase, breakdown->active) : interval_length(breakdown->active);
}

/* Returns a step's window as one device marks it, which is empty if the device lacks the step. A device that marks no
 * steps has the host's. */
static struct interval own_window(const struct device_time_breakdown *breakdown, uint32_t mark)
{
    const struct step_marks *marks = breakdown->host->marks;
    if (!marks->by_device || breakdown->device == &no_device || breakdown->device->process->is_auxiliary)
        return marks->all.items[mark].window;
    return marks->by_device[mark * host_devices(breakdown->host->member->host)->all.count + breakdown->device->number];
}

/* Several devices share the host's window, so that a step's parts add up to its length. A device that runs the step at
 * quite another time is measured from its own start, for no longer than that window. */
static struct interval step_window(const struct device_time_breakdown *breakdown, uint32_t mark)
{
    struct interval own = own_window(breakdown, mark), shared = breakdown->host->marks->all.items[mark].window;
    if (breakdown->host->device_count == 1)
        return own;
    if (interval_overlap(shared, own.start_ps, own.end_ps))
        return shared;
    return (struct interval){own.start_ps, own.start_ps + MIN(interval_length(own), interval_length(shared))};
}

/* Under a phase, the sum of that phase's windows stands for both the selection's window and the active time. */
static void narrow_to_phase(struct pool *pool, struct device_time_breakdown *breakdown, interval_list windows,
                            const struct time_split *splits)
{
    struct time_split sum = {0};
    breakdown->active_ps = 0;
    for (size_t i = 0; i < windows.count; i++) {
        for (int part = 0; part < PART_COUNT; part++)
            sum.parts_ps[part] += splits[i].parts_ps[part];
        sum.busy_ps += splits[i].busy_ps;
        sum.drift_ps += splits[i].drift_ps;
        breakdown->active_ps += interval_length(windows.items[i]);
    }
    breakdown->whole = breakdown->active = sum;
    breakdown->gaps = intervals_intersect(pool, breakdown->gaps, windows);
}

/* One sweep measures each step, then the selection's window, then the active time, then the windows of a phase. */
static void measure_device(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct host_usage_task *task = context;
    struct device_time_breakdown *breakdown = &task->breakdown->devices[index];
    const struct host_time_breakdown *host = breakdown->host;
    size_t count = host->steps.count;
    interval_list in_phase = phase_windows(task, breakdown->device == &no_device ? NULL : breakdown->device);
    size_t window_count = count + 2 + in_phase.count;
    struct interval *windows = NEW_ARRAY(task->pool, struct interval, window_count);
    for (size_t i = 0; i < in_phase.count; i++)
        windows[count + 2 + i] = in_phase.items[i];
    for (size_t i = 0; i < count; i++)
        windows[i] = step_window(breakdown, host->steps.items[i]);
    windows[count] = host->window;
    struct interval own = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; host->marks->by_device && !task->selection->has_window && i < count; i++) {
        struct interval step = own_window(breakdown, host->steps.items[i]);
        if (step.end_ps > step.start_ps)
            own = (struct interval){MIN(own.start_ps, step.start_ps), MAX(own.end_ps, step.end_ps)};
    }
    windows[count + 1] = own.start_ps < own.end_ps ? own : host->active;
    breakdown->active_ps = windows[count + 1].end_ps - windows[count + 1].start_ps;
    struct time_split *splits = sweep_device(task->pool, host->member->host, breakdown->device, windows, window_count,
                                             host->window, &breakdown->gaps);
    /* Without a device, the time in which the host waited for nothing is unknown, and not idle. */
    for (size_t i = 0; breakdown->device == &no_device && i < window_count; i++) {
        splits[i].parts_ps[PART_UNRECORDED] += splits[i].parts_ps[PART_OTHER_IDLE];
        splits[i].parts_ps[PART_OTHER_IDLE] = 0;
    }
    VEC_EACH (range, host->member->host->blind_ranges) {
        if (range->process && range->process != breakdown->device->process)
            continue;
        breakdown->has_untimed_loss |= blind_range_is_untimed(host->member->host, range);
        if (interval_overlap(host->window, range->start_ps, range->end_ps) > interval_length(breakdown->longest_loss))
            breakdown->longest_loss =
                (struct interval){MAX(range->start_ps, host->window.start_ps), MIN(range->end_ps, host->window.end_ps)};
    }
    breakdown->steps = splits;
    breakdown->whole = breakdown->steps[count];
    breakdown->active = breakdown->steps[count + 1];
    if (task->selection->phase)
        narrow_to_phase(task->pool, breakdown, in_phase, splits + count + 2);
    pool_release(task->pool, windows);
}

bool device_sets_pace(const struct device_time_breakdown *breakdown)
{
    return !breakdown->device->process->is_auxiliary || !breakdown->host->has_main_device;
}

/* Makes the row of one step. Its parts are the mean over the devices that set the pace. If a device timed the step, the
 * first device's drift corrects the length, and the parts are scaled to fit. The duration is -1 if no device has the
 * step. */
static struct step_row host_step(const struct host_time_breakdown *host, size_t number)
{
    struct step_row row = {.host = host, .mark = host->steps.items[number], .host_count = 1, .duration_ps = -1};
    int64_t devices = 0, drawn_ps = 0;
    for (const struct device_time_breakdown *breakdown = host->devices;
         breakdown < host->devices + MAX(host->device_count, 1); breakdown++) {
        if (!device_sets_pace(breakdown) ||
            (host->marks->by_device && !interval_length(own_window(breakdown, row.mark))))
            continue;
        const struct time_split *split = &breakdown->steps[number];
        if (devices++ == 0) {
            struct interval window = step_window(breakdown, row.mark);
            bool timed_it = host->marks->all.items[row.mark].on_device_clock &&
                            (host->marks->by_device || breakdown->device->number == 0);
            drawn_ps = interval_length(window);
            row.start_ps = window.start_ps;
            row.duration_ps = MAX(drawn_ps + (timed_it ? split->drift_ps : 0), 0);
        }
        for (int part = 0; part < PART_COUNT; part++)
            row.parts_ps[part] += split->parts_ps[part];
    }
    for (int part = 0; drawn_ps && part < PART_COUNT; part++) {
        wide_t sum_ps = row.parts_ps[part],
               mean_ps = sum_ps <= INT64_MAX ? (int64_t)sum_ps / devices : sum_ps / devices;
        row.parts_ps[part] = row.duration_ps == drawn_ps ? mean_ps : mean_ps * row.duration_ps / drawn_ps;
    }
    return row;
}

static void list_devices(struct pool *pool, const struct selection *selection, struct host_time_breakdown *breakdown)
{
    const struct devices *devices = host_devices(breakdown->member->host);
    breakdown->devices = NEW_ARRAY(pool, struct device_time_breakdown, devices->all.count + 1);
    breakdown->devices[0] = (struct device_time_breakdown){.host = breakdown, .device = &no_device};
    VEC_EACH (device, devices->all)
        if (selection_has_device(selection, device)) {
            breakdown->devices[breakdown->device_count++] =
                (struct device_time_breakdown){.host = breakdown, .device = device};
            breakdown->has_main_device |= !device->process->is_auxiliary;
        }
}

static void list_rows(struct pool *pool, struct host_time_breakdown *breakdown)
{
    int64_t *durations = NEW_ARRAY(pool, int64_t, breakdown->steps.count);
    VEC_RESERVE(pool, breakdown->rows, breakdown->steps.count);
    for (size_t i = 0; i < breakdown->steps.count; i++) {
        struct step_row row = host_step(breakdown, i);
        durations[breakdown->rows.count] = (int64_t)row.duration_ps;
        if (row.duration_ps >= 0)
            VEC_PUSH(pool, breakdown->rows, row);
    }
    breakdown->median_ps = breakdown->rows.count ? quantile(durations, breakdown->rows.count, 0.5) : 0;
    pool_release(pool, durations);
}

static bool host_has(const struct host *host, uint32_t traits)
{
    VEC_EACH (track, host->tracks)
        if ((*track)->stats.traits & traits)
            return true;
    return false;
}

static void map_usage(struct aggregator *aggregator, void *aggregate)
{
    struct host_time_breakdown *breakdown = aggregate;
    const struct host *host = aggregator->member->host;
    struct host_usage_task task = {aggregator->pool, &aggregator->selection, breakdown};
    breakdown->member = aggregator->member;
    list_devices(aggregator->pool, &aggregator->selection, breakdown);
    breakdown->lacks_device = selection_narrows_devices(&aggregator->selection) && breakdown->device_count == 0;
    if (breakdown->lacks_device)
        return;
    select_steps(&task);
    parallel_for(MAX(breakdown->device_count, 1), measure_device, &task);
    list_rows(aggregator->pool, breakdown);
    breakdown->lacks_device_work = host_has(host, KIND_BIT(KIND_LAUNCH)) && !host_has(host, DEVICE_WORK_BITS);
}

static void code_split(struct codec *codec, struct time_split *split)
{
    wide_t all_ps = 0;
    code_time(codec, &split->busy_ps);
    for (int part = 0; part < PART_COUNT; part++) {
        code_time(codec, &split->parts_ps[part]);
        all_ps += MAX(split->parts_ps[part], -split->parts_ps[part]);
    }
    codec_require(codec->out || all_ps <= 4 * (wide_t)TIME_LIMIT_PS);
}

static void code_devices(struct codec *codec, const struct host_info *info, struct host_time_breakdown *breakdown)
{
    const struct devices *devices = info->devices;
    CODE_BELOW(codec, breakdown->device_count, devices->all.count + 1);
    if (!codec->out)
        breakdown->devices = NEW_ARRAY(codec->pool, struct device_time_breakdown, breakdown->device_count + 1);
    for (struct device_time_breakdown *each = breakdown->devices;
         each < breakdown->devices + MAX(breakdown->device_count, 1); each++) {
        size_t number = codec_pass_below(codec, codec->out ? each->device->number : 0, MAX(devices->all.count, 1));
        if (!codec->out)
            each->device = breakdown->device_count ? &devices->all.items[number] : &no_device;
        code_split(codec, &each->whole);
        code_split(codec, &each->active);
        code_time(codec, &each->active_ps);
        CODE_BOOL(codec, each->has_untimed_loss);
        code_interval(codec, &each->longest_loss);
    }
}

static void code_marks(struct codec *codec, struct step_marks *marks)
{
    CODE_BELOW(codec, marks->source, STEPS_MARKED + 1);
    code_text(codec, &marks->basis);
    CODE_BOOL(codec, marks->are_iterations);
    CODE_EACH (codec, mark, marks->all) {
        code_text_or_null(codec, &mark->name);
        code_key(codec, &mark->key);
        code_interval(codec, &mark->window);
    }
}

static void code_usage(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct host_time_breakdown *breakdown = aggregate;
    CODE_BOOL(codec, breakdown->lacks_device);
    if (breakdown->lacks_device)
        return;
    code_interval(codec, &breakdown->window);
    code_interval(codec, &breakdown->active);
    code_time(codec, &breakdown->active_ps);
    CODE_BOOL(codec, breakdown->has_main_device);
    CODE_BOOL(codec, breakdown->lacks_device_work);
    code_devices(codec, info, breakdown);
    if (!codec->out)
        breakdown->marks = NEW(codec->pool, struct step_marks);
    code_marks(codec, (struct step_marks *)breakdown->marks);
    CODE_EACH (codec, row, breakdown->rows) {
        CODE_BELOW(codec, row->mark, breakdown->marks->all.count);
        code_wide(codec, &row->start_ps);
        CODE_BELOW(codec, row->duration_ps, 4 * TIME_LIMIT_PS);
        codec_require(codec->out || MAX(row->start_ps, -row->start_ps) <= TIME_LIMIT_PS * (wide_t)2);
        for (int part = 0; part < PART_COUNT; part++)
            code_wide(codec, &row->parts_ps[part]);
    }
}

const struct host_aggregate_type time_breakdown_aggregate = {.name = "usage",
                                                             .size = sizeof(struct host_time_breakdown),
                                                             .map = map_usage,
                                                             .code = code_usage,
                                                             .is_cached = true};
