#include "processing/analysis/compare/stacks/framework_cost.h"

#include "processing/analysis/compare/stacks/thread_phases.h"
#include "processing/analysis/time/gaps.h"

struct step_costs {
    double host_ns[FRAMEWORK_PART_COUNT], idle_ns[FRAMEWORK_PART_COUNT];
    double host_count; /* of the hosts whose times are summed here */
};

struct host_framework_cost {
    struct step_costs *steps; /* for each step of the series */
    bool has_python, has_device;
    bool is_spread; /* the host's time could not be told by step, so each step has the mean */
};

struct framework_cost_builder {
    struct pool *scratch;
    const struct step_series *series;
    bool has_steps;
    size_t host_count;
    struct host_framework_cost all;
};

struct framework_cost_builder *framework_cost_begin(struct pool *scratch, const struct step_series *series,
                                                    bool has_steps)
{
    struct framework_cost_builder *builder = NEW(scratch, struct framework_cost_builder);
    *builder = (struct framework_cost_builder){.scratch = scratch, .series = series, .has_steps = has_steps};
    builder->all = (struct host_framework_cost){
        .steps = NEW_ARRAY(scratch, struct step_costs, series->steps.count), .has_python = true, .has_device = true};
    return builder;
}

/* Returns the part of `gaps` that lasted until the host gave the devices more work. */
static interval_list gaps_left_by_host(struct pool *pool, const struct host_time_breakdown *breakdown,
                                       interval_list gaps)
{
    struct gap_classifier *classifier = gap_classifier_new(pool, breakdown);
    interval_list left = {0};
    VEC_EACH (gap, gaps) {
        struct gap_class class = gap_classify(classifier, *gap);
        if (gap_kind_depends_on_host(class.kind))
            intervals_append(pool, &left, gap->start_ps, gap->end_ps - class.lost_ps);
    }
    return intervals_subtract(pool, left, host_waits(breakdown->member->host)->all.intervals);
}

struct part_indexes {
    struct interval_index parts[FRAMEWORK_CALLS];
};

/* Indexes the part of each phase that lies in `within`, or all of it if that is NULL. */
static struct part_indexes index_parts(struct pool *pool, const struct thread_phases *phases,
                                       const interval_list *within)
{
    const interval_list lists[FRAMEWORK_CALLS] = {phases->python, phases->dispatch, phases->launch, phases->untraced};
    struct part_indexes indexes;
    for (size_t part = 0; part < FRAMEWORK_CALLS; part++)
        indexes.parts[part] =
            interval_index_new(pool, within ? intervals_intersect(pool, lists[part], *within) : lists[part]);
    return indexes;
}

static void measure_window(const struct part_indexes *indexes, struct interval window, double share, double *times_ns)
{
    for (size_t part = 0; part < FRAMEWORK_CALLS; part++)
        times_ns[part] = share * (double)interval_index_length_within(&indexes->parts[part], window) / 1e3;
    times_ns[FRAMEWORK_CALLS] = times_ns[FRAMEWORK_DISPATCH] + times_ns[FRAMEWORK_LAUNCH];
    times_ns[FRAMEWORK_TRACED] = times_ns[FRAMEWORK_CALLS] + times_ns[FRAMEWORK_PYTHON];
}

/* Where only the devices mark the steps, a step in which the host called nothing shows that the host ran ahead. */
static bool host_runs_ahead(const struct step_marks *marks, const struct part_indexes *host)
{
    for (size_t i = 0; !marks->turns && i + 1 < marks->all.count; i++)
        if (!interval_index_length_within(&host->parts[FRAMEWORK_DISPATCH], marks->all.items[i].window) &&
            !interval_index_length_within(&host->parts[FRAMEWORK_LAUNCH], marks->all.items[i].window))
            return true;
    return false;
}

struct host_framework_cost *framework_cost_measure_host(const struct framework_cost_builder *builder,
                                                        struct pool *scratch, const struct selection *one)
{
    /* A step counts whole, even where the chosen range cuts it. */
    struct selection *selection = NEW(scratch, struct selection);
    *selection = *one;
    if (builder->has_steps) {
        selection->has_window = false;
        selection->steps = NULL;
        selection->phase = SERVING_ALL;
    }
    const struct time_breakdown *all = time_breakdown_measure(scratch, selection);
    if (!all->hosts.count)
        return NULL;
    const struct host_time_breakdown *breakdown = all->hosts.items;
    interval_list left = gaps_left_by_host(scratch, breakdown, list_gaps(scratch, breakdown, (struct gap_query){0}));
    struct thread_phases phases = thread_phases_find(scratch, breakdown->member->host, left);
    if (!phases.dispatch.count && !phases.launch.count)
        return NULL;
    struct part_indexes host = index_parts(scratch, &phases, NULL), idle = index_parts(scratch, &phases, &left);

    const struct step_marks *marks = breakdown->marks;
    struct host_framework_cost *cost = NEW(scratch, struct host_framework_cost);
    *cost = (struct host_framework_cost){.steps = NEW_ARRAY(scratch, struct step_costs, builder->series->steps.count),
                                         .has_python = phases.has_python,
                                         .has_device = breakdown->device_count > 0,
                                         .is_spread = builder->has_steps && host_runs_ahead(marks, &host)};
    for (size_t i = 0; i < (builder->has_steps ? marks->all.count : 1); i++) {
        struct interval window = builder->has_steps ? marks->all.items[i].window : breakdown->active;
        int64_t middle_ps = member_session_ps(breakdown->member, window.start_ps + interval_length(window) / 2);
        ptrdiff_t number = builder->has_steps ? step_series_find(builder->series, (double)middle_ps / 1e3) : 0;
        if (number < 0)
            continue;
        struct step_costs *step = &cost->steps[number];
        step->host_count = 1;
        measure_window(&idle, window, 1, step->idle_ns);
        if (cost->is_spread)
            measure_window(&host, phases.calls, 1 / (double)marks->all.count, step->host_ns);
        else
            measure_window(&host, builder->has_steps && marks->turns ? marks->turns[i] : window, 1, step->host_ns);
    }
    return cost;
}

void framework_cost_add_host(struct framework_cost_builder *builder, const struct host_framework_cost *host)
{
    struct host_framework_cost *all = &builder->all;
    builder->host_count++;
    all->has_python &= host->has_python;
    all->has_device &= host->has_device;
    all->is_spread |= host->is_spread;
    for (size_t i = 0; i < builder->series->steps.count; i++) {
        all->steps[i].host_count += host->steps[i].host_count;
        for (size_t part = 0; part < FRAMEWORK_PART_COUNT; part++) {
            all->steps[i].host_ns[part] += host->steps[i].host_ns[part];
            all->steps[i].idle_ns[part] += host->steps[i].idle_ns[part];
        }
    }
}

static struct estimate estimate_part(const struct framework_cost_builder *builder, size_t part, bool is_idle)
{
    const struct host_framework_cost *all = &builder->all;
    bool needs_python = part == FRAMEWORK_PYTHON || part == FRAMEWORK_TRACED;
    if (!builder->host_count || (needs_python && !all->has_python) || (is_idle && !all->has_device))
        return ESTIMATE_UNKNOWN;
    double *values = NEW_ARRAY(builder->scratch, double, builder->series->steps.count);
    for (size_t i = 0; i < builder->series->steps.count; i++)
        values[i] = (is_idle ? all->steps[i].idle_ns : all->steps[i].host_ns)[part] / fmax(all->steps[i].host_count, 1);
    struct estimate estimate = step_series_estimate(builder->scratch, builder->series, values, 1);
    pool_release(builder->scratch, values);
    return all->is_spread && !is_idle ? (struct estimate){estimate.mean, NAN, NAN} : estimate;
}

struct framework_cost framework_cost_finish(const struct framework_cost_builder *builder)
{
    struct framework_cost cost;
    for (size_t part = 0; part < FRAMEWORK_PART_COUNT; part++) {
        cost.host[part] = builder ? estimate_part(builder, part, false) : ESTIMATE_UNKNOWN;
        cost.idle[part] = builder ? estimate_part(builder, part, true) : ESTIMATE_UNKNOWN;
    }
    return cost;
}

struct framework_cost framework_cost_merge(struct pool *pool, const struct framework_cost *repeats,
                                           const double *weights, size_t count)
{
    struct framework_cost merged;
    double *sums = NEW_ARRAY(pool, double, count), weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += weights[i];
    for (size_t part = 0; part < FRAMEWORK_PART_COUNT; part++)
        for (int is_idle = 0; is_idle < 2; is_idle++) {
            struct estimate within = {0};
            for (size_t i = 0; i < count; i++) {
                struct estimate own = (is_idle ? repeats[i].idle : repeats[i].host)[part];
                within = estimate_add_share(within, own, weights[i] / weight);
                sums[i] = own.mean * weights[i];
            }
            (is_idle ? merged.idle : merged.host)[part] =
                estimate_wider(within, estimate_of_groups(sums, weights, count));
        }
    return merged;
}

static bool has_python(const struct framework_cost *cost)
{
    return !isnan(cost->host[FRAMEWORK_PYTHON].mean);
}

static bool is_known(const struct framework_cost *cost)
{
    return !isnan(cost->host[FRAMEWORK_CALLS].mean);
}

framework_changes framework_costs_compare(struct pool *pool, const struct framework_cost *baseline,
                                          const struct framework_cost *run)
{
    bool with_python = has_python(baseline) && has_python(run);
    const struct {
        const char *name, *title;
        enum framework_part part;
    } rows[] = {
        {"total", with_python ? "Python, dispatch and launch" : "Dispatch and launch",
         with_python ? FRAMEWORK_TRACED : FRAMEWORK_CALLS},
        {"dispatch", "Dispatch", FRAMEWORK_DISPATCH},
        {"launch", "Launch", FRAMEWORK_LAUNCH},
        {"python", "Python", FRAMEWORK_PYTHON},
        {"untraced", "Not traced", FRAMEWORK_UNTRACED},
    };
    framework_changes changes = {0};
    for (size_t i = 0; (is_known(baseline) || is_known(run)) && i < COUNT_OF(rows); i++) {
        enum framework_part part = rows[i].part;
        VEC_PUSH(pool, changes,
                 (struct framework_change){rows[i].name, rows[i].title, baseline->host[part], run->host[part],
                                           baseline->idle[part], run->idle[part],
                                           change_between(baseline->host[part], run->host[part]),
                                           change_between(baseline->idle[part], run->idle[part])});
    }
    return changes;
}

const char *framework_costs_note(const struct framework_cost *baseline, const struct framework_cost *run)
{
    if (!is_known(baseline) || !is_known(run) || has_python(baseline) == has_python(run))
        return NULL;
    return has_python(run) ? "Only this run traced Python, which slows its host down."
                           : "Only the baseline traced Python, which slows its host down.";
}
