#include "processing/analysis/roofline/roofline_steps.h"

#include <math.h>

#include "processing/analysis/timeline/ids.h"
#include "processing/derive/cost_spans/cost_spans.h"

enum { MOST_STEPS = 1000 };

struct device_step_sums {
    struct pool *pool;
    const struct device_time_breakdown *breakdown;
    double *flops, *bytes; /* by the number of the step's mark */
    ptrdiff_t last;
    struct interval last_window;
};

static struct interval step_on_device(const struct device_step_sums *sums, ptrdiff_t mark)
{
    const struct step_marks *marks = sums->breakdown->host->marks;
    if (mark < 0 || (size_t)mark >= marks->all.count)
        return (struct interval){0, 0};
    size_t devices = host_devices(sums->breakdown->host->member->host)->all.count;
    return marks->by_device ? marks->by_device[(size_t)mark * devices + sums->breakdown->device->number]
                            : marks->all.items[mark].window;
}

/* A span counts in the step that holds its middle. A device may run a step later than the host marks it, so the
 * neighbours of the marked step are tried too. */
static void add_to_step(void *context, const struct cost_span *span)
{
    struct device_step_sums *sums = context;
    int64_t middle_ps = span->start_ps + (span->end_ps - span->start_ps) / 2;
    bool found = interval_touches(sums->last_window, middle_ps, middle_ps);
    ptrdiff_t near = found ? 0 : step_marks_find(sums->breakdown->host->marks, middle_ps);
    const ptrdiff_t candidates[] = {near, sums->last + 1, near - 1, near + 1};
    for (size_t i = 0; !found && i < COUNT_OF(candidates); i++) {
        found = interval_touches(step_on_device(sums, candidates[i]), middle_ps, middle_ps);
        sums->last = found ? candidates[i] : sums->last;
        sums->last_window = step_on_device(sums, sums->last);
    }
    const struct cost *cost = span->site->cost;
    if (found && !isnan(cost->flops))
        sums->flops[sums->last] += span->share * cost->flops;
    if (found && !isnan(cost->bytes))
        sums->bytes[sums->last] += span->share * cost->level_bytes[LEVEL_MAIN];
}

static void sum_steps(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct device_step_sums *sums = (struct device_step_sums *)context + index;
    const struct host_time_breakdown *host = sums->breakdown->host;
    if (host->device_count == 0 || host->steps.count == 0 || !device_sets_pace(sums->breakdown))
        return;
    sums->flops = NEW_ARRAY(sums->pool, double, host->marks->all.count);
    sums->bytes = NEW_ARRAY(sums->pool, double, host->marks->all.count);
    sums->last_window = step_on_device(sums, 0);
    cost_spans_visit(sums->pool, host->member->host, sums->breakdown->device,
                     (struct interval){-4 * TIME_LIMIT_PS, 4 * TIME_LIMIT_PS}, add_to_step, sums);
}

static struct roofline_step merge_step(const struct host_time_breakdown *host, const struct device_step_sums *devices,
                                       uint32_t mark)
{
    struct interval window = host->marks->all.items[mark].window;
    struct roofline_step step = {
        .mark = mark, .start_ps = window.start_ps, .duration_ps = window.end_ps - window.start_ps};
    double seconds = 0;
    for (const struct device_step_sums *sums = devices; sums < devices + host->device_count; sums++)
        if (sums->flops && sums->flops[mark] + sums->bytes[mark] > 0) {
            step.flops += sums->flops[mark];
            step.main_bytes += sums->bytes[mark];
            seconds += (double)step.duration_ps / 1e12;
        }
    step.main_bytes = step.main_bytes > 0 ? step.main_bytes : NAN;
    step.intensity = step.flops / step.main_bytes;
    step.flops_per_s = seconds > 0 ? step.flops / seconds : NAN;
    step.main_bytes_per_s = seconds > 0 ? step.main_bytes / seconds : NAN;
    return step;
}

static void map_steps(struct aggregator *aggregator, void *aggregate)
{
    roofline_steps *steps = aggregate;
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    struct device_step_sums *sums = NEW_ARRAY(aggregator->pool, struct device_step_sums, host->device_count);
    for (size_t i = 0; i < host->device_count; i++)
        sums[i] = (struct device_step_sums){.pool = aggregator->pool, .breakdown = &host->devices[i]};
    parallel_for(host->device_count, sum_steps, sums);
    for (size_t i = 0; i < host->steps.count && steps->count < MOST_STEPS; i++) {
        struct roofline_step step = merge_step(host, sums, host->steps.items[i]);
        if (isnan(step.flops_per_s))
            continue;
        step.name = step_mark_name(aggregator->pool, host->marks, host->steps.items[i]);
        VEC_PUSH(aggregator->pool, *steps, step);
    }
}

static void code_steps(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, step, *(roofline_steps *)aggregate) {
        double *numbers[] = {&step->flops, &step->main_bytes, &step->intensity, &step->flops_per_s,
                             &step->main_bytes_per_s};
        code_text(codec, &step->name);
        CODE_BELOW(codec, step->mark, UINT32_MAX);
        code_wide(codec, &step->start_ps);
        code_wide(codec, &step->duration_ps);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            code_double(codec, numbers[i]);
    }
}

const struct host_aggregate_type roofline_steps_aggregate = {
    .name = "roofline steps", .size = sizeof(roofline_steps), .map = map_steps, .code = code_steps, .is_cached = true};

struct roofline_steps_merge {
    struct reduction *reduction;
    size_t most; /* steps from each host */
    roofline_steps steps;
};

static bool add_steps(void *context, size_t place, const void *aggregate)
{
    struct roofline_steps_merge *merge = context;
    struct pool *pool = merge->reduction->pool;
    const struct session_host *member = reduction_member(merge->reduction, place);
    const roofline_steps *own = aggregate;
    for (size_t i = 0; i < MIN(own->count, merge->most); i++) {
        struct roofline_step step = own->items[i];
        step.name = text_copy(pool, str_of(step.name));
        step.host = member->name;
        step.id = step_id(pool, member, step.mark);
        step.start_ps = member_session_ps(member, (int64_t)step.start_ps);
        VEC_PUSH(pool, merge->steps, step);
    }
    return false;
}

roofline_steps roofline_by_step(struct reduction *reduction, const struct time_breakdown *breakdown)
{
    struct roofline_steps_merge merge = {.reduction = reduction,
                                         .most = MAX(MOST_STEPS / MAX(breakdown->hosts.count, 1), 1)};
    reduce_hosts(reduction, &roofline_steps_aggregate, add_steps, &merge);
    return merge.steps;
}
