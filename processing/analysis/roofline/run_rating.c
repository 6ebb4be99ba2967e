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
            all_ps += (double)device->host->active_ps -
                      (device->has_untimed_loss ? 0 : (double)device->active.parts_ps[PART_UNRECORDED]);
        }
    /* A transfer bounds the run only for as long as no compute hides it. */
    run->rating.bound_ps[BOUND_COMMUNICATION] = fmin(run->rating.bound_ps[BOUND_COMMUNICATION], communication_ps);
    run->rating.bound_ps[BOUND_HOST] = fmin(run->rating.bound_ps[BOUND_HOST], copy_ps);
    run->busy_share = busy_share_of_active_time(breakdown);
    run->active_ps = run->device_count ? all_ps / (double)run->device_count : NAN;
    return all_ps;
}

struct run_work {
    struct resource_use compute, memory;
    bool has_flops, has_bytes, has_compute_ceiling, has_memory_ceiling; /* for any op */
};

static struct run_work sum_work(site_totals totals, enum ceiling_kind main, bool has_main)
{
    static const struct ceiling unknown = {.value = NAN};
    struct run_work work = {0};
    VEC_EACH (total, totals) {
        const struct cost *cost = total->site->cost;
        if (!is_rated(total, has_main) || total->holds_ops || cost->phase == ASYNC_START || total->costed_ps <= 0)
            continue;
        const struct ceiling *used = total->ceilings->used;
        enum ceiling_kind kind =
            cost->matrix_flops > 0 ? total->limit.kind : ceilings_compute_kind(total->ceilings, main);
        const struct ceiling *arithmetic = kind == CEILING_NONE ? &unknown : &used[kind];
        /* A transfer also runs before the wait for it. */
        double available_s = cost->phase == ASYNC_DONE ? INFINITY : (double)total->costed_ps / 1e12;
        double flops = total->working_runs * cost->flops, bytes = total->working_runs * cost->level_bytes[LEVEL_MAIN];
        resource_use_add(&work.compute, flops, cost->is_upper_bound, arithmetic, available_s);
        resource_use_add(&work.memory, bytes, cost->is_upper_bound, &used[CEILING_HBM], available_s);
        work.has_flops |= !isnan(flops);
        work.has_bytes |= !isnan(bytes);
        work.has_compute_ceiling |= !isnan(flops + arithmetic->value);
        work.has_memory_ceiling |= !isnan(bytes + used[CEILING_HBM].value);
    }
    return work;
}

/* Rounding can leave a difference just below 0. */
static double per_second(bool is_known, double amount, double seconds)
{
    return is_known ? fmax(amount, 0) / seconds : NAN;
}

/* Ops that run side by side, each at the ceiling, would add up to more than all of it. */
static double share_of_ceiling(bool is_known, double busy_s, double seconds)
{
    double share = per_second(is_known, busy_s, seconds);
    return share > 1 ? 1 : share;
}

static void list_bounds(struct pool *pool, struct run_rating *run, const struct run_work *work,
                        const struct time_breakdown *breakdown)
{
    /* The work of events that were lost at unknown times is missing, while their time counts. */
    double known_share = run->coverage.share;
    VEC_EACH (device, breakdown->devices)
        known_share = device->has_untimed_loss ? 0 : known_share;
    resource_use_list_bounds(pool, &work->compute, known_share, isnan(run->flops_per_s) ? NULL : "flops_per_s",
                             isnan(run->flops_share) ? NULL : "flops_share", &run->bounded);
    resource_use_list_bounds(pool, &work->memory, known_share, isnan(run->main_bytes_per_s) ? NULL : "hbm_bytes_per_s",
                             isnan(run->bandwidth_share) ? NULL : "bandwidth_share", &run->bounded);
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
    struct run_work work = sum_work(totals, run.main, has_main), early = {0};
    /* Rates leave out the ops before the first step. Subtracting those is cheaper than summing all the others again. */
    if (run.coverage.known_ps > 0)
        early = sum_work(reduce_early_totals(reduction, inputs), run.main, has_main);
    struct cost_coverage *coverage = &run.coverage;
    coverage->share = share_of(coverage->known_ps, coverage->compute_ps);
    coverage->fair_share =
        share_of(coverage->known_ps, coverage->compute_ps - coverage->early_ps - coverage->opaque_ps);

    double seconds = add_devices(&run, breakdown) / 1e12;
    seconds = seconds > 0 ? seconds : NAN;
    /* If no op that computes has a cost, the copies alone say nothing about the run's rates. */
    if (coverage->share == 0) {
        struct rating bounds_only = RATING_EMPTY;
        memcpy(bounds_only.bound_ps, run.rating.bound_ps, sizeof bounds_only.bound_ps);
        run.rating = bounds_only;
        seconds = NAN;
    }
    run.flops_per_s = per_second(work.has_flops, work.compute.work - early.compute.work, seconds);
    run.main_bytes_per_s = per_second(work.has_bytes, work.memory.work - early.memory.work, seconds);
    /* XLA's CPU devices are one machine, with one set of ceilings. */
    if (run.ceilings)
        seconds /= (double)MAX(MIN(run.ceilings->sharers, run.device_count / MAX(breakdown->hosts.count, 1)), 1);
    run.flops_share = share_of_ceiling(work.has_compute_ceiling, work.compute.seconds - early.compute.seconds, seconds);
    run.bandwidth_share =
        share_of_ceiling(work.has_memory_ceiling, work.memory.seconds - early.memory.seconds, seconds);
    list_bounds(reduction->pool, &run, &work, breakdown);
    return run;
}
