#include "processing/analysis/compare/run_stats.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/compare/environment.h"
#include "processing/analysis/compare/items/site_names.h"
#include "processing/analysis/compare/phases/inference_phases.h"
#include "processing/analysis/compare/phases/served_phases.h"
#include "processing/analysis/compare/stalls.h"
#include "processing/analysis/compare/trend_metrics.h"
#include "processing/analysis/memory/allocator_peaks.h"
#include "processing/analysis/memory/main_plan.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/ops/site_codec.h"
#include "processing/analysis/power/power_metrics.h"
#include "processing/analysis/roofline/roofline.h"
#include "processing/analysis/roofline/run_rating.h"
#include "processing/analysis/timeline/ids.h"

enum { MAIN_MATMULS = 5 };

const char *const run_figure_names[RUN_FIGURE_COUNT] = {[RUN_FLOPS_PER_S] = "flops_per_s",
                                                        [RUN_FLOPS_SHARE] = "flops_share",
                                                        [RUN_HBM_BYTES_PER_S] = "hbm_bytes_per_s",
                                                        [RUN_BANDWIDTH_SHARE] = "bandwidth_share",
                                                        [RUN_MATMUL_FLOPS_PER_S] = "matmul_flops_per_s",
                                                        [RUN_PEAK_BYTES] = "peak_bytes"};

struct run_stats_builder {
    struct pool *pool, *scratch;
    const struct run_stats_inputs *inputs;
    struct run_stats *stats;
    bool has_steps;                           /* false if the whole run stands as one step */
    struct work_items_builder *items;         /* NULL unless items are measured */
    struct framework_cost_builder *framework; /* NULL if `items` is */
    struct phase_finder *phases;
};

static void add_step(const struct run_stats_builder *builder, struct timed_step step, const double *parts_ps,
                     bool has_device)
{
    double *split = step.split_ns, scale = has_device ? 1e-3 : NAN;
    split[SPLIT_COMPUTE] = scale * parts_ps[PART_COMPUTE];
    split[SPLIT_COMMUNICATION] = scale * parts_ps[PART_COMMUNICATION];
    split[SPLIT_COPY] = scale * parts_ps[PART_COPY];
    split[SPLIT_IDLE] = scale * parts_ps[PART_OTHER_IDLE];
    split[SPLIT_COMPILE] = scale * parts_ps[PART_COMPILE];
    split[SPLIT_UNRECORDED] = scale * parts_ps[PART_UNRECORDED];
    split[SPLIT_INPUT] = scale * parts_ps[PART_INPUT];
    step.device_ns = split[SPLIT_COMPUTE] + split[SPLIT_COMMUNICATION] + split[SPLIT_COPY];
    step.session = builder->stats->repeats.items[0].id;
    VEC_PUSH(builder->pool, builder->stats->steps.steps, step);
}

/* If the run has no steps, its whole time at work stands as one step. */
static void add_whole_run(const struct run_stats_builder *builder, const struct time_breakdown *breakdown)
{
    double parts_ps[PART_COUNT] = {0}, devices = 0, length_ps = 0, start_ps = INFINITY;
    VEC_EACH (device, breakdown->devices) {
        if (!device->host->device_count || !device_sets_pace(device))
            continue;
        devices++;
        length_ps += (double)device->active_ps;
        start_ps = fmin(start_ps, (double)member_session_ps(device->host->member, device->host->active.start_ps));
        for (int part = 0; part < PART_COUNT; part++)
            parts_ps[part] += (double)device->active.parts_ps[part];
    }
    if (length_ps <= 0)
        return;
    for (int part = 0; part < PART_COUNT; part++)
        parts_ps[part] /= devices;
    add_step(builder,
             (struct timed_step){.name = "Whole run", .start_ns = start_ps / 1e3, .wall_ns = length_ps / devices / 1e3},
             parts_ps, true);
    VEC_PUSH(builder->pool, builder->stats->notes, "No steps were found, so all the time at work counts as one.");
}

static void measure_steps(struct run_stats_builder *builder, struct time_breakdown *breakdown)
{
    static const char *const sources[] = {"none", "inferred", "marked"};
    struct pool *pool = builder->pool;
    struct run_stats *stats = builder->stats;
    struct step_series *series = &stats->steps;
    steps_name(builder->scratch, &breakdown->steps, SIZE_MAX);
    VEC_EACH (row, breakdown->steps.rows) {
        double parts_ps[PART_COUNT];
        for (int part = 0; part < PART_COUNT; part++)
            parts_ps[part] = (double)row->parts_ps[part];
        add_step(builder,
                 (struct timed_step){.name = text_copy(pool, str_of(row->name)),
                                     .id = text_copy(pool, str_of(row->id)),
                                     .start_ns = (double)row->start_ps / 1e3,
                                     .wall_ns = (double)row->duration_ps / 1e3},
                 parts_ps, breakdown->device_count > 0);
    }
    enum step_source source = series->steps.count ? breakdown->steps.source : STEPS_NONE;
    stats->step_source = sources[source];
    stats->has_inferred_steps = source == STEPS_INFERRED;
    builder->has_steps = source != STEPS_NONE;
    series->basis = breakdown->steps.basis ? text_copy(pool, str_of(breakdown->steps.basis)) : NULL;
    if (series->steps.count == 0)
        add_whole_run(builder, breakdown);

    series->is_last_step_open = true;
    double warmup = stats->settings.numbers[RUN_WARMUP];
    step_series_mark_warmup(series, warmup);
    stalls_classify(pool, series);
    step_series_summarise(pool, series, 1);
    step_series_add_notes(pool, series, warmup, &stats->notes);
}

/* Rates are measured over the longest stretch of steps that are all kept. */
static struct selection rated_selection(const struct run_stats_builder *builder)
{
    struct selection selection = *builder->inputs->selection;
    const struct timed_step *first = NULL;
    ptrdiff_t most = -1;
    if (!builder->has_steps || selection.steps)
        return selection;
    VEC_EACH (step, builder->stats->steps.steps) {
        first = step->status != STEP_KEPT ? NULL : first ? first : step;
        if (!first || step - first <= most)
            continue;
        most = step - first;
        selection =
            selection_with_window(selection, (struct interval){llround(first->start_ns * 1e3),
                                                               llround((step->start_ns + step->wall_ns) * 1e3)});
    }
    return selection;
}

/* A site from a summary has no HLO, so its shape is taken from the equal site of its host, which is loaded for that. */
static const char *shape_of(const struct run_stats_builder *builder, const struct site_total *total)
{
    const struct session *session = builder->inputs->selection->session;
    if (!session->is_summarized)
        return site_shape(builder->scratch, total->member->host, total->site);
    struct buffer bytes = {.pool = builder->scratch};
    code_op_site(&(struct codec){.pool = builder->scratch, .out = &bytes}, (struct op_site *)total->site);
    uint64_t key = hash_bytes(bytes.data, bytes.size, 0);
    const struct host *host = member_hold(session, total->member);
    const struct attribution *attribution = host_attribution(host);
    const uint64_t *keys = host_site_keys(host);
    for (size_t i = 0; i < attribution->sites.count; i++)
        if (keys[i] == key)
            return site_shape(builder->scratch, host, attribution->sites.items[i]);
    return "";
}

static void measure_matmuls(const struct run_stats_builder *builder, site_totals totals)
{
    struct pool *pool = builder->pool;
    struct run_stats *stats = builder->stats;
    site_totals products = {0};
    VEC_EACH (total, totals)
        if (total->site->cost->matrix_flops > 0)
            VEC_PUSH(builder->scratch, products, *total);
    roofline_rows rows = roofline_ops(builder->scratch, products);
    double flops = 0, time_ps = 0;
    VEC_EACH (row, rows)
        if (row->rating.matrix_flops > 0) {
            flops += row->rating.matrix_flops;
            time_ps += (double)row->time_ps;
            stats->at_most |= row->costliest->site->cost->is_upper_bound ? FIGURE_BIT(RUN_MATMUL_FLOPS_PER_S) : 0;
        }
    stats->figures[RUN_MATMUL_FLOPS_PER_S] = time_ps > 0 ? flops / time_ps * 1e12 : NAN;
    VEC_EACH (row, rows) {
        const struct site_total *total = row->costliest;
        if (row->rating.matrix_flops > 0 && stats->matmuls.count < MAIN_MATMULS)
            VEC_PUSH(pool, stats->matmuls,
                     (struct matmul){text_copy(pool, str_of(row->name)),
                                     total->site->origin == SITE_HLO ? text_copy(pool, str_of(total->site->scope)) : "",
                                     text_copy(pool, str_of(shape_of(builder, total))), (double)row->time_ps / time_ps,
                                     row->rating.matrix_flops / (double)row->time_ps * 1e12,
                                     total->site->cost->is_upper_bound ? "cost" : NULL});
    }
}

static double sparsecore_share(const struct time_breakdown *breakdown)
{
    double busy_ps = 0, all_ps = 0;
    VEC_EACH (device, breakdown->devices)
        if (device->device->process->kind == PROCESS_SPARSE_CORE) {
            busy_ps += (double)device->active.busy_ps;
            all_ps += (double)device->active_ps;
        }
    return all_ps > 0 ? busy_ps / all_ps : NAN;
}

static uint32_t figure_bits(text_list names)
{
    uint32_t bits = 0;
    VEC_EACH (name, names)
        for (size_t figure = 0; figure < RUN_FIGURE_COUNT; figure++) {
            const char *column = run_figure_names[figure];
            bits |= column && text_is(*name, column) ? FIGURE_BIT(figure) : 0;
        }
    return bits;
}

static void measure_figures(const struct run_stats_builder *builder)
{
    struct pool *pool = builder->pool, *scratch = builder->scratch;
    const struct run_stats_inputs *inputs = builder->inputs;
    struct run_stats *stats = builder->stats;
    struct selection selection = rated_selection(builder);
    struct reduction *reduction = reduction_new(scratch, &selection);
    const struct time_breakdown *breakdown = reduce_time_breakdown(reduction);
    site_totals totals = reduce_op_totals(reduction, inputs->ceilings, SIDE_DEVICE, false).totals;
    struct run_rating run = rate_run(reduction, inputs->ceilings, totals, breakdown);
    double *figures = stats->figures;
    figures[RUN_FLOPS_PER_S] = run.flops_per_s;
    figures[RUN_FLOPS_SHARE] = run.flops_share;
    figures[RUN_HBM_BYTES_PER_S] = run.main_bytes_per_s;
    figures[RUN_BANDWIDTH_SHARE] = run.bandwidth_share;
    figures[RUN_COST_COVERAGE] = run.coverage.share;
    figures[RUN_SPARSECORE_SHARE] = sparsecore_share(breakdown);
    figures[RUN_MEASURED_WATTS] = power_mean_watts(scratch, &selection, inputs->power);
    struct allocator_peaks peaks = reduce_allocator_peaks(reduction_new(scratch, inputs->selection));
    bool runs_on_cpu = !run.ceilings || run.ceilings->is_cpu;
    figures[RUN_PEAK_BYTES] = allocator_peaks_bytes(peaks, runs_on_cpu);
    figures[RUN_PEAK_IS_LOWER_BOUND] = allocator_peaks_lower_bound(peaks, runs_on_cpu);
    stats->at_most = figure_bits(run.bounded.at_most);
    stats->at_least =
        figure_bits(run.bounded.at_least) | (figures[RUN_PEAK_IS_LOWER_BOUND] > 0 ? FIGURE_BIT(RUN_PEAK_BYTES) : 0);
    figures[RUN_PLANNED_BYTES] = reduce_planned_bytes(reduction);
    measure_matmuls(builder, totals);
    stats->op_bound = bound_name(rating_bound(&run.rating));
    stats->device_count = (int64_t)run.device_count;
    stats->hardware = run.ceilings ? text_copy(pool, str_of(run.ceilings->name)) : "";
    stats->repeats.items[0].rated_start_ns = (double)selection.window.start_ps / 1e3;
    stats->repeats.items[0].rated_end_ns = (double)selection.window.end_ps / 1e3;
    if (run.coverage.share > 0 && run.coverage.share < 0.9)
        VEC_PUSH(pool, stats->notes,
                 text_format(pool,
                             "The FLOP and byte rates count only the %.0f%% of the compute time whose cost is known.",
                             100 * run.coverage.share));
}

static void note_coverage(struct pool *pool, const struct coverage *coverage, text_list *notes)
{
    enum { LISTED_FILES = 5 };
    const text_list lists[] = {coverage->damage, coverage->lost_events};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (sentence, lists[i])
            if (++count <= LISTED_FILES)
                VEC_PUSH(pool, *notes, *sentence);
    if (count > LISTED_FILES)
        VEC_PUSH(pool, *notes, text_format(pool, "%zu files are incomplete in all.", count));
    if (coverage->absent_count)
        VEC_PUSH(pool, *notes, coverage_absent_sentence(pool, coverage));
}

struct host_measurements {
    struct host_batch_totals *items;
    struct host_framework_cost *framework; /* NULL if the host does not show it */
};

static void *measure_host(void *context, struct pool *scratch, const struct selection *one)
{
    const struct run_stats_builder *builder = context;
    if (!builder->items)
        return NULL;
    struct host_measurements *host = NEW(scratch, struct host_measurements);
    host->items = work_items_measure_host(builder->items, scratch, one);
    host->framework = framework_cost_measure_host(builder->framework, scratch, one);
    return host;
}

static void add_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    const struct run_stats_builder *builder = context;
    const struct host_measurements *host = part;
    if (host)
        work_items_add_host(builder->items, host->items);
    if (host && host->framework)
        framework_cost_add_host(builder->framework, host->framework);
    phase_finder_add_host(builder->phases, scratch, one);
}

static void measure_figures_or_hosts(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct run_stats_builder *builder = context;
    if (index == 0)
        measure_figures(builder);
    else
        hosts_visit(builder->scratch, builder->inputs->selection,
                    &(struct host_visitor){.map = measure_host, .add = add_host, .context = builder});
}

/* The figures and the visit each take a pass over the events. They run side by side only if every host is loaded, since
 * loading a host changes its member. */
static void measure_events(struct run_stats_builder *builder)
{
    struct run_stats *stats = builder->stats;
    if (builder->inputs->with_items && stats->steps.counts[STEP_KEPT])
        builder->items = work_items_begin(builder->pool, builder->scratch, &stats->steps, builder->has_steps);
    if (builder->items)
        builder->framework = framework_cost_begin(builder->scratch, &stats->steps, builder->has_steps);
    builder->phases = phase_finder_new(builder->scratch, &stats->settings);
    if (builder->items && !builder->inputs->selection->session->is_summarized) {
        parallel_for(2, measure_figures_or_hosts, builder);
    } else {
        measure_figures_or_hosts(builder, 0, 0);
        measure_figures_or_hosts(builder, 1, 0);
    }
    phase_finder_finish(builder->phases, builder->pool, &stats->prefill, &stats->decode, &stats->notes);
    if (builder->items)
        work_items_finish(builder->items, stats->items, &stats->notes);
    stats->framework = framework_cost_finish(builder->framework);
}

static void describe_selection(struct pool *pool, const struct run_stats_inputs *inputs, struct run_stats *stats)
{
    const struct selection *selection = inputs->selection;
    struct run_session *repeat = &stats->repeats.items[0];
    struct buffer ids = {.pool = pool};
    for (size_t i = 0; !inputs->has_all_hosts && i < selection->hosts.count; i++)
        buffer_add_format(&ids, "%s%s", i ? "," : "", selection->hosts.items[i]->id);
    stats->outline = selection_outline_of(pool, selection, inputs->has_all_hosts);
    repeat->host_ids = ids.size ? buffer_text(&ids) : NULL;
    repeat->device = stats->outline.device;
    repeat->step_id = selection->steps ? step_id(pool, selection->hosts.items[0], stats->outline.step_number) : NULL;
}

static struct run_stats_builder begin_with_steps(struct pool *pool, struct pool *scratch,
                                                 const struct run_stats_inputs *inputs)
{
    const struct selection *selection = inputs->selection;
    struct run_stats *stats = NEW(pool, struct run_stats);
    struct run_stats_builder builder = {.pool = pool, .scratch = scratch, .inputs = inputs, .stats = stats};
    *stats = (struct run_stats){.name = text_copy(pool, str_of(selection->session->name)),
                                .settings = inputs->settings,
                                .host_count = (int64_t)selection->hosts.count,
                                .recorded_s = (int64_t)fmax(extent_date_s(&selection->hosts.items[0]->extent), 0)};
    VEC_PUSH(pool, stats->repeats,
             (struct run_session){.id = text_copy(pool, str_of(selection->session->id)), .name = stats->name});
    struct run_session *repeat = &stats->repeats.items[0];
    describe_selection(pool, inputs, stats);
    struct reduction *reduction = reduction_new(scratch, selection);
    struct time_breakdown *breakdown = reduce_time_breakdown(reduction);
    stats->host_paces = host_paces_measure(pool, reduction, stats->settings.numbers[RUN_WARMUP]);
    repeat->coverage = coverage_measure(pool, selection, breakdown, inputs->lost_files, inputs->has_all_hosts);
    note_coverage(pool, &repeat->coverage, &stats->notes);
    measure_steps(&builder, breakdown);
    repeat->step_source = stats->step_source;
    repeat->count = (double)stats->steps.counts[STEP_KEPT];
    repeat->mean_ns = stats->steps.wall.estimate.mean;
    repeat->stddev_ns = stats->steps.wall.stddev;
    return builder;
}

struct run_stats *run_stats_measure_steps(struct pool *pool, struct pool *scratch,
                                          const struct run_stats_inputs *inputs)
{
    struct run_stats *stats = begin_with_steps(pool, scratch, inputs).stats;
    stats->hardware = "";
    stats->framework = framework_cost_finish(NULL);
    for (size_t figure = 0; figure < RUN_FIGURE_COUNT; figure++)
        stats->figures[figure] = NAN;
    step_series_summarise(pool, &stats->prefill, 1);
    step_series_summarise(pool, &stats->decode, 1);
    step_series_note_outliers(pool, &stats->steps, &stats->notes);
    return stats;
}

struct run_stats *run_stats_measure(struct pool *pool, struct pool *scratch, const struct run_stats_inputs *inputs)
{
    const struct selection *selection = inputs->selection;
    struct reduction *reduction = reduction_new(scratch, selection);
    reduction->has_one_question = true;
    struct iteration_table iterations = reduce_iterations(reduction);
    enum serving_phase phase = served_main_phase(&iterations, inputs->preferred_phase);
    struct selection of_phase = served_selection(*selection, &iterations, phase);
    struct run_stats_inputs narrowed = *inputs;
    narrowed.selection = &of_phase;

    struct run_stats_builder builder = begin_with_steps(pool, scratch, &narrowed);
    struct run_stats *stats = builder.stats;
    stats->outline.phase = phase;
    if (of_phase.phase != selection->phase)
        VEC_PUSH(pool, stats->notes,
                 text_format(pool,
                             "The steps and the ops are those of the %s iterations. Select a phase to see another.",
                             serving_phase_name(phase)));
    measure_events(&builder);
    struct served_tokens tokens =
        served_phases_measure(pool, &iterations, selection->phase, &stats->settings, &stats->prefill, &stats->decode);
    stats->figures[RUN_SERVED_TOKENS_PER_S] = tokens.per_s;
    stats->figures[RUN_TOKENS_IN_PREFILL] = tokens.in_prefill;
    stats->figures[RUN_TOKENS_IN_DECODE] = tokens.in_decode;
    /* The tokens of a server are over all of its time, so its power is too. */
    if (iterations.engine)
        stats->figures[RUN_MEASURED_WATTS] = power_mean_watts(scratch, selection, inputs->power);
    if (*stats->settings.texts[RUN_HARDWARE])
        stats->hardware = stats->settings.texts[RUN_HARDWARE];
    stats->environment =
        describe_environment(pool, scratch, selection, &stats->settings, stats->hardware, (size_t)stats->device_count);
    step_series_note_outliers(pool, &stats->steps, &stats->notes);
    return stats;
}
