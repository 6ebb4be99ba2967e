#include "processing/analysis/roofline/roofline.h"

#include "processing/analysis/ops/op_totals.h"
#include "processing/base/sort.h"

static const struct ceilings *ceilings_of(struct pool *pool, struct map *known, const struct ceiling_inputs *inputs,
                                          const struct site_total *total)
{
    const struct ceilings *ceilings = map_get_pointer(known, (uintptr_t)total->device);
    if (!ceilings) {
        ceilings = device_ceilings(pool, inputs, host_devices(total->member->host), total->device);
        map_claim(pool, known, (uintptr_t)total->device)->pointer = (void *)ceilings;
    }
    return ceilings;
}

void total_judge(struct site_total *total, const struct ceilings *ceilings)
{
    enum activity activity = total->self_ps ? main_activity(total->activity_ps) : total->site->activity;
    total->ceilings = ceilings;
    total->verdict = roof_judge(ceilings, total->site->cost, activity, total->working_runs, (double)total->costed_ps);
}

void totals_judge(struct pool *pool, site_totals totals, const struct ceiling_inputs *inputs)
{
    struct map known = {0};
    VEC_EACH (total, totals)
        if (total->device)
            total_judge(total, ceilings_of(pool, &known, inputs, total));
}

/* Equal for devices of one kind. */
static uint64_t kind_of_device(const struct site_total *total)
{
    const struct ceilings *ceilings = total->ceilings;
    return hash_text(ceilings->chip ? ceilings->chip->key : total->device->model, ceilings->is_cpu);
}

static void add_coverage(struct coverage *coverage, const struct site_total *total)
{
    const struct op_site *site = total->site;
    wide_t time_ps = total->activity_ps[ACTIVITY_COMPUTE];
    coverage->compute_ps += time_ps;
    if (cost_is_known(site->cost) || site->part_of)
        coverage->known_ps += time_ps;
    else if (site->origin == SITE_UNCLAIMED && text_is(site->category, UNCLAIMED_EARLY))
        coverage->early_ps += time_ps;
    else if (site->cost->is_opaque)
        coverage->opaque_ps += time_ps;
}

static bool has_main_device(site_totals totals)
{
    VEC_EACH (total, totals)
        if (total->device && !total->device->process->is_auxiliary)
            return true;
    return false;
}

static bool counts(const struct site_total *total, bool has_main)
{
    return total->ceilings && (!has_main || !total->device->process->is_auxiliary);
}

/* Finds the main device and the main data type. */
static void choose_ceilings(struct pool *pool, struct run_rating *run, site_totals totals, bool has_main)
{
    struct map numbers = {0};
    VEC(wide_t) device_ps = {0};
    wide_t most_ps = -1, figure_ps[CEILING_COUNT + 1] = {0};
    VEC_EACH (total, totals) {
        if (!counts(total, has_main))
            continue;
        size_t number = map_number(pool, &numbers, kind_of_device(total));
        if (number >= device_ps.count)
            VEC_PUSH(pool, device_ps, 0);
        device_ps.items[number] += total->self_ps;
        if (device_ps.items[number] > most_ps) {
            most_ps = device_ps.items[number];
            run->ceilings = total->ceilings;
        }
        if (total->site->cost->matrix_flops > 0 && total->verdict.kind != CEILING_NONE)
            figure_ps[total->verdict.kind] += total->costed_ps;
    }
    run->has_other_ceilings = device_ps.count > 1;
    for (enum ceiling_kind kind = 0; kind < CEILING_COUNT; kind++)
        run->main = figure_ps[kind] > figure_ps[run->main] ? kind : run->main;
}

/* Returns their time at work, summed. A device that only took a copy or two is not part of the run. */
static double add_devices(struct run_rating *run, const struct usage *usage)
{
    bool any_computes = false;
    double all_ps = 0, busy_ps = 0, busy_of_ps = 0, communication_ps = 0, copy_ps = 0;
    VEC_EACH (device, usage->devices)
        any_computes |= device_usage_leads(device) && device->whole.parts_ps[PART_COMPUTE] > 0;
    VEC_EACH (device, usage->devices)
        if (device->host->device_count && device_usage_leads(device) &&
            (!any_computes || device->whole.parts_ps[PART_COMPUTE] > 0)) {
            run->device_count++;
            communication_ps += (double)device->whole.parts_ps[PART_COMMUNICATION];
            copy_ps += (double)device->whole.parts_ps[PART_COPY];
            busy_ps += (double)device->active.busy_ps;
            busy_of_ps += (double)device->active_ps - (double)device->active.parts_ps[PART_UNRECORDED];
            all_ps += (double)(device->host->active.end_ps - device->host->active.start_ps) -
                      (double)device->active.parts_ps[PART_UNRECORDED];
        }
    /* A transfer bounds the run only for as long as no compute hides it. */
    run->rating.bound_ps[BOUND_COMMUNICATION] = fmin(run->rating.bound_ps[BOUND_COMMUNICATION], communication_ps);
    run->rating.bound_ps[BOUND_HOST] = fmin(run->rating.bound_ps[BOUND_HOST], copy_ps);
    run->busy_share = busy_of_ps > 0 ? busy_ps / busy_of_ps : NAN;
    run->active_ps = run->device_count ? all_ps / (double)run->device_count : NAN;
    return all_ps;
}

/* Work, and the seconds that it takes at the ceilings. */
struct work {
    double flops, main_bytes, compute_s, memory_s;
};

static void add_work(struct work *work, site_totals totals, enum ceiling_kind main, bool has_main, double sign)
{
    VEC_EACH (total, totals) {
        const struct cost *cost = total->site->cost;
        if (!counts(total, has_main) || total->site->activity == ACTIVITY_CONTROL || cost->phase == ASYNC_START ||
            total->costed_ps <= 0)
            continue;
        const struct ceiling *used = total->ceilings->used;
        enum ceiling_kind kind =
            cost->matrix_flops > 0 ? total->verdict.kind : ceilings_compute_kind(total->ceilings, main);
        double flops = sign * total->working_runs * cost->flops;
        double bytes = sign * total->working_runs * cost->level_bytes[LEVEL_MAIN];
        add_known(&work->flops, flops);
        add_known(&work->main_bytes, bytes);
        add_known(&work->compute_s, kind == CEILING_NONE ? NAN : flops / used[kind].value);
        add_known(&work->memory_s, bytes / used[CEILING_HBM].value);
    }
}

/* Rounding can leave a difference just below 0. */
static double per_second(double amount, double seconds)
{
    return amount < 0 ? 0 : amount / seconds;
}

struct run_rating rate_run(struct reduction *reduction, const struct ceiling_inputs *inputs, site_totals totals,
                           const struct usage *usage)
{
    struct run_rating run = {.main = CEILING_NONE, .rating = RATING_EMPTY};
    bool has_main = has_main_device(totals);
    choose_ceilings(reduction->pool, &run, totals, has_main);
    VEC_EACH (total, totals)
        if (counts(total, has_main)) {
            add_coverage(&run.coverage, total);
            total_rate(&run.rating, total);
        }
    struct work work = {NAN, NAN, NAN, NAN};
    add_work(&work, totals, run.main, has_main, 1);
    /* Taking the early ops away is cheaper than summing all others again. */
    if (run.coverage.known_ps > 0)
        add_work(&work, reduce_early_totals(reduction, inputs), run.main, has_main, -1);
    struct coverage *coverage = &run.coverage;
    coverage->share = share_of(coverage->known_ps, coverage->compute_ps);
    coverage->fair_share =
        share_of(coverage->known_ps, coverage->compute_ps - coverage->early_ps - coverage->opaque_ps);

    /* XLA's CPU devices are one machine, with one set of ceilings. */
    double seconds = add_devices(&run, usage) / 1e12;
    seconds /=
        run.ceilings ? (double)MAX(MIN(run.ceilings->sharers, run.device_count / MAX(usage->hosts.count, 1)), 1) : 1;
    seconds = seconds > 0 ? seconds : NAN;
    /* The copies of a run whose ops have no cost say nothing about it. */
    if (coverage->share == 0) {
        struct rating bounds_only = RATING_EMPTY;
        memcpy(bounds_only.bound_ps, run.rating.bound_ps, sizeof bounds_only.bound_ps);
        run.rating = bounds_only;
        seconds = NAN;
    }
    run.flops_per_s = per_second(work.flops, seconds);
    run.main_bytes_per_s = per_second(work.main_bytes, seconds);
    run.flops_share = per_second(work.compute_s, seconds);
    run.bandwidth_share = per_second(work.memory_s, seconds);
    return run;
}

static int compare_rows(const void *a, const void *b)
{
    const struct roofline_row *x = a, *y = b;
    return x->time_ps != y->time_ps ? COMPARE(y->time_ps, x->time_ps) : COMPARE(x->costliest, y->costliest);
}

static void finish_row(struct roofline_row *row, wide_t all_ps)
{
    const struct site_total *total = row->costliest;
    const struct op_site *site = total->site;
    enum ceiling_kind kind = site->cost->flops > 0 ? total->verdict.kind : CEILING_NONE;
    row->name = site->name;
    row->program_id = site->program_id;
    row->module = site->module;
    row->category = site->category;
    row->activity = total->self_ps ? main_activity(total->activity_ps) : site->activity;
    row->data_type = site->cost->data_type;
    row->flops_source = cost_source_name(site->cost->flops_source);
    row->bytes_source = cost_source_name(site->cost->bytes_source);
    row->basis = site->cost->basis;
    row->roof = ceiling_kind_key(kind);
    row->roof_flops_per_s = kind == CEILING_NONE ? NAN : total->ceilings->used[kind].value;
    row->share = share_of(row->time_ps, all_ps);
    row->grade = rating_grade(&row->rating);
}

roofline_rows roofline_ops(struct pool *pool, site_totals totals)
{
    roofline_rows rows = {0};
    struct map numbers = {0};
    wide_t all_ps = 0;
    map_reserve(pool, &numbers, totals.count);
    VEC_EACH (total, totals) {
        const struct op_site *site = total->site;
        if (!total->ceilings || total->costed_ps <= 0 || site->activity == ACTIVITY_CONTROL)
            continue;
        bool is_known = cost_is_known(site->cost), has_shapes = is_known && site->origin == SITE_OPERATOR;
        const char *shapes = has_shapes ? site->label->facts[FACT_SHAPES] : "";
        uint64_t key = hash_text(site->name, hash_text(site->program_id, 2 * is_known + site->cost->crosses_host));
        key = hash_pair(key, site->origin == SITE_UNCLAIMED ? site->activity : 0);
        key = hash_text(shapes, hash_text(has_shapes ? site->label->facts[FACT_TYPES] : "", key));
        size_t number = map_number(pool, &numbers, hash_pair(kind_of_device(total), key));
        if (number >= rows.count)
            VEC_PUSH(pool, rows, (struct roofline_row){.shapes = shapes, .rating = RATING_EMPTY, .costliest = total});
        struct roofline_row *row = &rows.items[number];
        row->count += total->working_count;
        row->time_ps += total->costed_ps;
        row->costliest = total->costed_ps > row->costliest->costed_ps ? total : row->costliest;
        total_rate(&row->rating, total);
        all_ps += total->costed_ps;
    }
    VEC_EACH (row, rows)
        finish_row(row, all_ps);
    VEC_SORT(rows, compare_rows);
    return rows;
}
