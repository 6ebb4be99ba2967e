#include "processing/analysis/ops/site_totals.h"

struct site_totals_task {
    struct pool *pool;
    const struct run_part *part;
    bool with_durations;
    uint32_t *slots;         /* by site number: 1 + a position in `totals`, or 0 */
    uint32_t *expected_runs; /* by site number, or NULL; it lets each list of durations be allocated once */
    site_totals totals;
};

static void add_run(void *context, const struct op_run *run)
{
    struct site_totals_task *sums = context;
    uint32_t *slot = &sums->slots[run->site->number];
    if (UNLIKELY(!*slot)) {
        VEC_PUSH(sums->pool, sums->totals,
                 (struct site_total){.site = run->site, .member = sums->part->member, .limit = ROOF_LIMIT_NONE});
        *slot = (uint32_t)sums->totals.count;
        if (sums->expected_runs)
            VEC_RESERVE(sums->pool, VEC_LAST(sums->totals).durations, sums->expected_runs[run->site->number]);
    }
    struct site_total *total = &sums->totals.items[*slot - 1];
    total->count++;
    total->holds_ops |= run->holds_ops;
    total->total_ps += run->repeats ? 0 : run->total_ps;
    total->self_ps += run->self_ps;
    total->activity_ps[run->on_streams ? ACTIVITY_COMPUTE : run->site->activity] +=
        (wide_t)run->self_ps - run->communication_ps - run->copy_ps;
    if (run->on_streams) {
        total->activity_ps[ACTIVITY_COMMUNICATION] += run->communication_ps;
        total->activity_ps[ACTIVITY_COPY] += run->copy_ps;
    }
    total->whole_runs += run->fraction;
    if (run->device && (run->total_ps > 0 || run->device->process->kind == PROCESS_SPARSE_CORE))
        total->device = total->device ? total->device : run->device;
    if (run->device && run->total_ps > 0) {
        total->working_count++;
        total->working_runs += run->fraction;
    }
    if (sums->with_durations && !run->repeats)
        VEC_PUSH(sums->pool, total->durations, run->total_ps);
}

static uint32_t *count_runs(struct pool *pool, const struct run_part *part)
{
    const struct attribution *attribution = host_attribution(part->member->host);
    uint32_t *counts = NEW_ARRAY(pool, uint32_t, attribution->sites.count);
    VEC_EACH (track, part->device->tracks)
        if ((*track)->role == ROLE_OPS)
            EACH_EVENT (event, events_of(*track, ANY_TRAITS)) {
                const struct op_site *site = attribution_site_of(attribution, event);
                if (site)
                    counts[site->number]++;
            }
    return counts;
}

static void total_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct site_totals_task *sums = (struct site_totals_task *)context + index;
    sums->slots = NEW_ARRAY(sums->pool, uint32_t, host_attribution(sums->part->member->host)->sites.count);
    if (sums->with_durations && sums->part->device && !sums->part->selection->has_window)
        sums->expected_runs = count_runs(sums->pool, sums->part);
    op_runs_visit(sums->pool, sums->part, add_run, sums);
    VEC_EACH (total, sums->totals) {
        uint32_t owner = total->site->part_of ? sums->slots[total->site->part_of->number] : 0;
        (owner ? &sums->totals.items[owner - 1] : total)->costed_ps += total->device ? total->self_ps : 0;
    }
    pool_release(sums->pool, sums->slots);
    pool_release(sums->pool, sums->expected_runs);
}

site_totals total_by_site(struct pool *pool, const struct selection *selection, enum side side, bool with_durations)
{
    run_parts parts = op_runs_divide(pool, selection, side);
    struct site_totals_task *sums = NEW_ARRAY(pool, struct site_totals_task, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        sums[i] = (struct site_totals_task){.pool = pool, .part = &parts.items[i], .with_durations = with_durations};
    parallel_for(parts.count, total_part, sums);
    site_totals all = {0};
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++)
        count += sums[i].totals.count;
    for (size_t i = 0; i < parts.count; i++) {
        if (sums[i].totals.count == count)
            return sums[i].totals;
        VEC_RESERVE(pool, all, count);
        VEC_EACH (total, sums[i].totals)
            VEC_PUSH(pool, all, *total);
        pool_release(pool, sums[i].totals.items);
    }
    return all;
}

site_totals site_totals_take_sparse_cores(struct pool *pool, site_totals *totals)
{
    bool has_sparse = false, has_other = false;
    VEC_EACH (total, *totals) {
        has_sparse |= site_total_is_on_sparse_core(total);
        has_other |= total->device && !total->device->is_cpu && !site_total_is_on_sparse_core(total);
    }
    site_totals taken = {0};
    if (!has_sparse || !has_other)
        return taken;
    size_t kept = 0;
    VEC_EACH (total, *totals)
        if (site_total_is_on_sparse_core(total))
            VEC_PUSH(pool, taken, *total);
        else
            totals->items[kept++] = *total;
    totals->count = kept;
    return taken;
}

enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT])
{
    enum activity most = ACTIVITY_OTHER;
    for (enum activity each = ACTIVITY_OTHER; each < ACTIVITY_COUNT; each++)
        most = time_ps[each] > time_ps[most] ? each : most;
    return most;
}

void site_total_set_limit(struct site_total *total, const struct ceilings *ceilings)
{
    enum activity activity = total->self_ps ? main_activity(total->activity_ps) : total->site->activity;
    activity = total->holds_ops ? ACTIVITY_CONTROL : activity;
    total->ceilings = ceilings;
    total->limit = roof_limit_of(ceilings, total->site->cost, activity, total->working_runs, (double)total->costed_ps);
}
