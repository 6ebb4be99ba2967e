#include "processing/analysis/roofline/run_rating.h"

#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/roofline/roofline.h"
#include "processing/analysis/time/busy_share.h"

static void add_coverage(struct cost_coverage *coverage, const struct site_total *total)
{
    const struct op_site *site = total->site;
    wide_t time_ps = total->activity_ps[ACTIVITY_COMPUTE];
    coverage->compute_ps += time_ps;
    if (cost_is_known(site->cost) || site->part_of)
        coverage->known_ps += time_ps;
    else if (site->unclaimed == UNCLAIMED_LAUNCHED_EARLY)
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

/* Auxiliary devices are rated only if the run has no other. */
static bool is_rated(const struct site_total *total, bool has_main)
{
    return total->ceilings && (!has_main || !total->device->process->is_auxiliary);
}

/* Chooses the kind of device with the most op time, and the data type with the most time in matrix products. */
static void choose_ceilings(struct pool *pool, struct run_rating *run, site_totals totals, bool has_main)
{
    struct map numbers = {0};
    VEC(wide_t) device_ps = {0};
    wide_t most_ps = -1, kind_ps[CEILING_COUNT + 1] = {0};
    VEC_EACH (total, totals) {
        if (!is_rated(total, has_main))
            continue;
        size_t number = map_number(pool, &numbers, site_total_device_kind(total));
        if (number >= device_ps.count)
            VEC_PUSH(pool, device_ps, 0);
        device_ps.items[number] += total->self_ps;
        if (device_ps.items[number] > most_ps) {
            most_ps = device_ps.items[number];
            run->ceilings = total->ceilings;
        }
        if (total->site->cost->matrix_flops > 0 && total->limit.kind != CEILING_NONE)
            kind_ps[total->limit.kind] += total->costed_ps;
    }
    run->has_other_ceilings = device_ps.count > 1;
    for (enum ceiling_kind kind = 0; kind < CEILING_COUNT; kind++)
        run->main = kind_ps[kind] > kind_ps[run->main] ? kind : run->main;
}

/* Fills in what follows from the devices' usage, and returns the sum of their times at work. A device that only took a
 * copy or two is not part of the run. */
static double add_devices(struct run_rating *run, const struct time_breakdown *breakdown)
{
    bool any_computes = false;
    double all_ps = 0, communication_ps = 0, copy_ps = 0;
    VEC_EACH (device, breakdown->devices)
        any_computes |= device_sets_pace(device) && device->whole.parts_ps[PART_COMPUTE] > 0;
    VEC_EACH (device, breakdown->devices)
        if (device->host->device_count && device_sets_pace(device) &&
            (!any_computes || device->whole.parts_ps[PART_COMPUTE] > 0)) {
            run->device_count++;
            communication_ps += (double)device->whole.parts_ps[PART_COMMUNICATION];
            copy_ps += (double)device->whole.parts_ps[PART_COPY];
            all_ps += (double)(device->host->active.end_ps - device->host->active.start_ps) -
                      (double)device->active.parts_ps[PART_UNRECORDED];
        }
    /* A transfer bounds the run only for as long as no compute hides it. */
    run->rating.bound_ps[BOUND_COMMUNICATION] = fmin(run->rating.bound_ps[BOUND_COMMUNICATION], communication_ps);
    run->rating.bound_ps[BOUND_HOST] = fmin(run->rating.bound_ps[BOUND_HOST], copy_ps);
    run->busy_share = busy_share_of_active_time(breakdown);
    run->active_ps = run->device_count ? all_ps / (double)run->device_count : NAN;
    return all_ps;
}

/* An amount of work, and the seconds that it would take at the ceilings. */
struct run_work {
    double flops, main_bytes, compute_s, memory_s;
};

static void add_work(struct run_work *work, site_totals totals, enum ceiling_kind main, bool has_main, double sign)
{
    VEC_EACH (total, totals) {
        const struct cost *cost = total->site->cost;
        if (!is_rated(total, has_main) || total->holds_ops || cost->phase == ASYNC_START || total->costed_ps <= 0)
            continue;
        const struct ceiling *used = total->ceilings->used;
        enum ceiling_kind kind =
            cost->matrix_flops > 0 ? total->limit.kind : ceilings_compute_kind(total->ceilings, main);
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
                           const struct time_breakdown *breakdown)
{
    struct run_rating run = {.main = CEILING_NONE, .rating = RATING_EMPTY};
    bool has_main = has_main_device(totals);
    choose_ceilings(reduction->pool, &run, totals, has_main);
    VEC_EACH (total, totals)
        if (is_rated(total, has_main)) {
            add_coverage(&run.coverage, total);
            rating_add_total(&run.rating, total);
        }
    struct run_work work = {NAN, NAN, NAN, NAN};
    add_work(&work, totals, run.main, has_main, 1);
    /* Rates leave out the ops before the first step. Subtracting those is cheaper than summing all the others again. */
    if (run.coverage.known_ps > 0)
        add_work(&work, reduce_early_totals(reduction, inputs), run.main, has_main, -1);
    struct cost_coverage *coverage = &run.coverage;
    coverage->share = share_of(coverage->known_ps, coverage->compute_ps);
    coverage->fair_share =
        share_of(coverage->known_ps, coverage->compute_ps - coverage->early_ps - coverage->opaque_ps);

    /* XLA's CPU devices are one machine, with one set of ceilings. */
    double seconds = add_devices(&run, breakdown) / 1e12;
    seconds /= run.ceilings
                   ? (double)MAX(MIN(run.ceilings->sharers, run.device_count / MAX(breakdown->hosts.count, 1)), 1)
                   : 1;
    seconds = seconds > 0 ? seconds : NAN;
    /* If no op that computes has a cost, the copies alone say nothing about the run's rates. */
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
