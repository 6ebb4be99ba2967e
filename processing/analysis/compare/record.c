/* record.c - from a loaded session to its record. */
#include "processing/analysis/compare/record.h"

#include "processing/analysis/compare/names.h"
#include "processing/analysis/compare/trend_metrics.h"
#include "processing/analysis/memory/allocator_peaks.h"
#include "processing/analysis/memory/memory_plan.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/program/modules.h"
#include "processing/analysis/roofline/roofline.h"

enum { MAIN_MATMULS = 5, MAX_VALUE_BYTES = 300 };

struct recording {
    struct pool *pool, *scratch;
    const struct record_inputs *inputs;
    struct run_record *record;
};

static void add_step(const struct recording *recording, struct timed_step step, const double *parts_ps, bool has_device)
{
    double *split = step.split_ns, scale = has_device ? 1e-3 : NAN;
    split[SPLIT_COMPUTE] = scale * parts_ps[PART_COMPUTE];
    split[SPLIT_COMMUNICATION] = scale * parts_ps[PART_COMMUNICATION];
    split[SPLIT_COPY] = scale * parts_ps[PART_COPY];
    split[SPLIT_IDLE] = scale * (parts_ps[PART_INPUT] + parts_ps[PART_COMPILE] + parts_ps[PART_OTHER_IDLE]);
    split[SPLIT_UNRECORDED] = scale * parts_ps[PART_UNRECORDED];
    split[SPLIT_INPUT] = scale * parts_ps[PART_INPUT];
    step.device_ns = split[SPLIT_COMPUTE] + split[SPLIT_COMMUNICATION] + split[SPLIT_COPY];
    step.session = recording->record->repeats.items[0].id;
    VEC_PUSH(recording->pool, recording->record->steps.steps, step);
}

/* Without steps, the time at work stands as one. */
static void add_whole_run(const struct recording *recording, const struct usage *usage)
{
    double parts_ps[PART_COUNT] = {0}, devices = 0, length_ps = 0, start_ps = INFINITY;
    VEC_EACH (device, usage->devices) {
        if (!device->host->device_count || !device_usage_leads(device))
            continue;
        devices++;
        length_ps += (double)device->active_ps;
        start_ps = fmin(start_ps, (double)(device->host->active.start_ps + device->host->member->offset_ps));
        for (int part = 0; part < PART_COUNT; part++)
            parts_ps[part] += (double)device->active.parts_ps[part];
    }
    if (length_ps <= 0)
        return;
    for (int part = 0; part < PART_COUNT; part++)
        parts_ps[part] /= devices;
    add_step(recording,
             (struct timed_step){.name = "Whole run", .start_ns = start_ps / 1e3, .wall_ns = length_ps / devices / 1e3},
             parts_ps, true);
    VEC_PUSH(recording->pool, recording->record->notes, "No steps were found, so all the time at work counts as one.");
}

static void record_steps(const struct recording *recording, struct usage *usage)
{
    static const char *const sources[] = {"none", "inferred", "marked"};
    struct pool *pool = recording->pool;
    struct run_record *record = recording->record;
    struct series *series = &record->steps;
    steps_name(recording->scratch, &usage->steps, SIZE_MAX);
    VEC_EACH (row, usage->steps.rows) {
        double parts_ps[PART_COUNT];
        for (int part = 0; part < PART_COUNT; part++)
            parts_ps[part] = (double)row->parts_ps[part];
        add_step(recording,
                 (struct timed_step){.name = text_keep(pool, row->name),
                                     .start_ns = (double)row->start_ps / 1e3,
                                     .wall_ns = (double)row->duration_ps / 1e3},
                 parts_ps, usage->device_count > 0);
    }
    record->step_source = sources[series->steps.count ? usage->steps.source : STEPS_NONE];
    series->basis = usage->steps.basis ? text_keep(pool, usage->steps.basis) : NULL;
    if (series->steps.count == 0)
        add_whole_run(recording, usage);
    /* PyTorch opens one more step before it stops. */
    struct timed_step *last = series->steps.count > 1 ? &VEC_LAST(series->steps) : NULL;
    if (last && text_starts(last->name, "ProfilerStep#") && last->wall_ns * 10 < last[-1].wall_ns)
        last->fate = FATE_CUT;
    double warmup = record->settings.numbers[RUN_WARMUP];
    series_sift(pool, series, warmup);
    series_summarise(pool, series, 1);
    series_add_notes(pool, series, warmup, &record->notes);
}

/* The longest stretch of steps that are all kept. */
static struct selection rated_scope(const struct selection *whole, const struct run_record *record)
{
    struct selection selection = *whole;
    const struct timed_step *first = NULL;
    ptrdiff_t most = -1;
    if (text_is(record->step_source, "none"))
        return selection;
    VEC_EACH (step, record->steps.steps) {
        first = step->fate != FATE_KEPT ? NULL : first ? first : step;
        if (!first || step - first <= most)
            continue;
        most = step - first;
        selection.has_window = true;
        selection.window =
            (struct interval){llround(first->start_ns * 1e3), llround((step->start_ns + step->wall_ns) * 1e3)};
    }
    return selection;
}

static void record_matmuls(const struct recording *recording, site_totals totals)
{
    struct pool *pool = recording->pool;
    struct run_record *record = recording->record;
    site_totals products = {0};
    VEC_EACH (total, totals)
        if (total->site->cost->matrix_flops > 0)
            VEC_PUSH(recording->scratch, products, *total);
    roofline_rows rows = roofline_ops(recording->scratch, products);
    double flops = 0, time_ps = 0;
    VEC_EACH (row, rows)
        if (row->rating.matrix_flops > 0) {
            flops += row->rating.matrix_flops;
            time_ps += (double)row->time_ps;
        }
    record->figures[RUN_MATMUL_FLOPS_PER_S] = time_ps > 0 ? flops / time_ps * 1e12 : NAN;
    VEC_EACH (row, rows) {
        const struct site_total *total = row->costliest;
        if (row->rating.matrix_flops > 0 && record->matmuls.count < MAIN_MATMULS)
            VEC_PUSH(pool, record->matmuls,
                     (struct matmul){text_keep(pool, row->name),
                                     total->site->origin == SITE_HLO ? text_keep(pool, total->site->scope) : "",
                                     text_keep(pool, site_shape(recording->scratch, total->member->host, total->site)),
                                     (double)row->time_ps / time_ps,
                                     row->rating.matrix_flops / (double)row->time_ps * 1e12});
    }
}

static double sparsecore_share(const struct usage *usage)
{
    double busy_ps = 0, all_ps = 0;
    VEC_EACH (device, usage->devices)
        if (strstr(device->device->process->name, "SparseCore")) {
            busy_ps += (double)device->active.busy_ps;
            all_ps += (double)device->active_ps;
        }
    return all_ps > 0 ? busy_ps / all_ps : NAN;
}

static double planned_bytes(const struct recording *recording, site_totals totals)
{
    struct pool *scratch = recording->scratch;
    module_list modules = list_modules(scratch, recording->inputs->selection);
    modules_rank(scratch, &modules, totals);
    const struct module *module = modules.count ? &modules.items[0] : NULL;
    const struct program *program =
        module && module->self_ps > 0 ? program_of(module->member->host, VEC_LAST(module->stages)) : NULL;
    struct numbers spaces = program ? memory_spaces(scratch, program) : (struct numbers){0};
    return spaces.count && spaces.items[0] == 0 ? (double)plan_memory(scratch, program, 0).peak_bytes : NAN;
}

static void record_figures(const struct recording *recording)
{
    struct pool *pool = recording->pool, *scratch = recording->scratch;
    const struct record_inputs *inputs = recording->inputs;
    struct run_record *record = recording->record;
    struct selection selection = rated_scope(inputs->selection, record);
    struct reduction *reduction = reduction_new(scratch, &selection);
    const struct usage *usage = reduce_usage(reduction);
    site_totals totals = reduce_totals(reduction, inputs->ceilings, SIDE_DEVICE, false).totals;
    struct run_rating run = rate_run(reduction, inputs->ceilings, totals, usage);
    double *figures = record->figures;
    figures[RUN_FLOPS_PER_S] = run.flops_per_s;
    figures[RUN_FLOPS_SHARE] = run.flops_share;
    figures[RUN_HBM_BYTES_PER_S] = run.main_bytes_per_s;
    figures[RUN_BANDWIDTH_SHARE] = run.bandwidth_share;
    figures[RUN_COST_COVERAGE] = run.coverage.share;
    figures[RUN_SPARSECORE_SHARE] = sparsecore_share(usage);
    figures[RUN_MEASURED_WATTS] = inputs->mean_watts(inputs->state, &selection);
    figures[RUN_PEAK_BYTES] = allocator_peaks_bytes(reduce_allocator_peaks(reduction_new(scratch, inputs->selection)),
                                                    !run.ceilings || run.ceilings->is_cpu);
    /* The totals of a whole host may come from its summary, whose ops have no HLO. */
    if (!selection.has_window) {
        totals = selection_totals(scratch, &selection, SIDE_DEVICE);
        totals_judge(scratch, totals, inputs->ceilings);
    }
    figures[RUN_PLANNED_BYTES] = planned_bytes(recording, totals);
    record_matmuls(recording, totals);
    record->op_bound = bound_name(rating_bound(&run.rating));
    record->device_count = (int64_t)run.device_count;
    record->hardware = run.ceilings ? text_keep(pool, run.ceilings->name) : "";
    record->repeats.items[0].rated_start_ns = (double)selection.window.start_ps / 1e3;
    record->repeats.items[0].rated_end_ns = (double)selection.window.end_ps / 1e3;
    if (run.coverage.share > 0 && run.coverage.share < 0.9)
        VEC_PUSH(pool, record->notes,
                 text_format(pool,
                             "The cost of only %.0f%% of the compute time is known, so the true FLOP and byte "
                             "rates are higher.",
                             100 * run.coverage.share));
}

static void add_fact(const struct recording *recording, const char *key, const char *value)
{
    /* These differ between any two captures. */
    static const char *const incidental[] = {"traceName",          "trace_id",          "process_id",
                                             "profile_start_time", "profile_stop_time", "baseTimeNanoseconds",
                                             "device.id",          "device.name"};
    property_list *environment = &recording->record->environment;
    for (size_t i = 0; i < COUNT_OF(incidental); i++)
        if (text_is(key, incidental[i]))
            return;
    if (*value && !*property_get(environment, key))
        property_add(recording->pool, environment, str_of(key),
                     str_of(text_shorten(recording->scratch, value, MAX_VALUE_BYTES)));
}

/* As the first host and its first device state it, after what was set by hand. */
static void record_environment(const struct recording *recording)
{
    enum { MOST_PROPERTIES = 500 };
    struct pool *scratch = recording->scratch;
    const struct run_record *record = recording->record;
    const struct selection *selection = recording->inputs->selection;
    add_fact(recording, "hardware", record->hardware);
    add_fact(recording, "devices", text_format(scratch, "%zu", (size_t)record->device_count));
    add_fact(recording, "hosts", text_format(scratch, "%zu", selection->hosts.count));
    add_fact(recording, "instance_type", record->settings.texts[RUN_INSTANCE_TYPE]);
    add_fact(recording, "driver", record->settings.texts[RUN_DRIVER]);
    add_fact(recording, "compiler_commit", record->settings.texts[RUN_COMPILER_COMMIT]);
    VEC_EACH (extra, record->settings.extras)
        add_fact(recording, extra->key, extra->value);
    const struct host *host = selection->hosts.items[0]->host;
    add_fact(recording, "format", host->reader->format);
    for (size_t i = 0; i < MIN(host->properties.count, MOST_PROPERTIES); i++)
        add_fact(recording, host->properties.items[i].key, host->properties.items[i].value);
    VEC_EACH (device, host_devices(host)->all) {
        const property_list *properties = &device->process->properties;
        if (!selection_has_device(selection, device) || device->process->is_auxiliary)
            continue;
        add_fact(recording, "device.model", device->model);
        for (size_t i = 0; i < MIN(properties->count, MOST_PROPERTIES); i++)
            add_fact(recording, text_format(scratch, "device.%s", properties->items[i].key),
                     properties->items[i].value);
        break;
    }
}

static void note_flaws(const struct recording *recording)
{
    const struct session *session = recording->inputs->selection->session;
    size_t missing = 0, partial = 0;
    for (size_t i = 0; i < session->host_count; i++) {
        const struct host *host = session->hosts[i].host;
        missing += !host;
        partial += host && (host_is_partial(host) || host->lost_device_events || host->blind_ranges.count);
    }
    if (missing)
        VEC_PUSH(recording->pool, recording->record->notes,
                 text_format(recording->pool, "%zu of its %zu files could not be read.", missing, session->host_count));
    if (partial)
        VEC_PUSH(recording->pool, recording->record->notes,
                 "Events are missing from the capture, so device times may be too low. The overview says why.");
}

/* The figures and the items each take a pass over the events. They run side by side, on a record each. */
static void record_half(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct recording *recording = (const struct recording *)context + index;
    if (index == 0)
        record_figures(recording);
    else
        record_items(recording->pool, recording->scratch, recording->inputs->selection, recording->record);
}

struct run_record *record_run(struct pool *pool, struct pool *scratch, const struct record_inputs *inputs)
{
    const struct selection *selection = inputs->selection;
    struct run_record *record = NEW(pool, struct run_record);
    const struct recording recording = {pool, scratch, inputs, record};
    *record = (struct run_record){.name = text_keep(pool, selection->session->name),
                                  .settings = inputs->settings,
                                  .host_count = (int64_t)selection->hosts.count,
                                  .recorded_s = (int64_t)fmax(extent_date_s(&selection->hosts.items[0]->extent), 0)};
    VEC_PUSH(pool, record->repeats,
             (struct repeat){.id = text_keep(pool, selection->session->id), .name = record->name});
    note_flaws(&recording);
    record_steps(&recording, measure_usage(scratch, selection));
    struct repeat *repeat = &record->repeats.items[0];
    repeat->count = (double)record->steps.counts[FATE_KEPT];
    repeat->mean_ns = record->steps.wall.estimate.mean;
    repeat->stddev_ns = record->steps.wall.stddev;
    struct run_record itemised = {.steps = record->steps, .step_source = record->step_source};
    parallel_for(1 + inputs->with_items, record_half,
                 (struct recording[]){recording, {pool, scratch, inputs, &itemised}});
    if (*record->settings.texts[RUN_HARDWARE])
        record->hardware = record->settings.texts[RUN_HARDWARE];
    record_environment(&recording);
    record_phases(pool, scratch, selection, record);
    memcpy(record->items, itemised.items, sizeof record->items);
    VEC_EACH (note, itemised.notes)
        VEC_PUSH(pool, record->notes, *note);
    return record;
}
