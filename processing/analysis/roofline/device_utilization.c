#include "processing/analysis/roofline/device_utilization.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/time/time_breakdown.h"
#include "processing/analysis/timeline/result_keeper.h"

enum { BUCKETS_FOR_MEANS = 1000 };

static void add_host(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                     const struct session_host *member, struct interval window, utilization_rows *rows)
{
    VEC_EACH (device, host_devices(member->host)->all)
        if (selection_has_device(selection, device) && window.end_ps > window.start_ps) {
            const struct ceilings *ceilings = device_ceilings(pool, inputs, host_devices(member->host), device);
            VEC_PUSH(pool, *rows,
                     (struct utilization_row){.host = member->name,
                                              .name = device->name,
                                              .model = ceilings->name,
                                              .start_ps = member_session_ps(member, window.start_ps),
                                              .end_ps = member_session_ps(member, window.end_ps),
                                              .loaded = member->host,
                                              .device = device,
                                              .ceilings = ceilings,
                                              .window = window});
        }
}

/* The hosts must be loaded. */
static utilization_rows list_devices(struct pool *pool, const struct selection *selection,
                                     const struct ceiling_inputs *inputs)
{
    utilization_rows rows = {0};
    if (selection->has_window) {
        VEC_EACH (member, selection->hosts)
            add_host(pool, selection, inputs, *member, selection_host_window(selection, *member), &rows);
        return rows;
    }
    const struct time_breakdown *breakdown = time_breakdown_measure(pool, selection);
    VEC_EACH (host, breakdown->hosts)
        add_host(pool, selection, inputs, host->member, host->active, &rows);
    return rows;
}

static bool has_unrecorded_time(const struct utilization_row *row)
{
    VEC_EACH (range, row->loaded->blind_ranges)
        if ((!range->process || range->process == row->device->process) &&
            interval_overlap(row->window, range->start_ps, range->end_ps) > 0)
            return true;
    return false;
}

/* The row's lists go to `pool`, and the result to `scratch`. */
static struct utilization measure_row(struct pool *pool, struct pool *scratch, struct utilization_row *row,
                                      size_t buckets, bool is_curve)
{
    struct utilization measured =
        measure_utilization(scratch, row->loaded, row->device, row->ceilings, row->window, buckets, is_curve);
    row->busy_share = utilization_mean(&measured, measured.busy_shares);
    row->costed_share = measured.costed_share;
    struct bounded_fields bounded = {0};
    bool is_partial = has_unrecorded_time(row);
    if (is_partial)
        VEC_PUSH(pool, bounded.at_least, "busy_share");
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        double share = utilization_mean(&measured, measured.shares[resource]);
        row->rates[resource] = utilization_mean(&measured, measured.rates[resource]);
        row->shares[resource] = share > 1 ? 1 : share;
        double known_share = resource < RESOURCE_LINK ? row->costed_share : 1;
        resource_use_list_bounds(pool, &measured.uses[resource], is_partial ? 0 : known_share,
                                 measured.rates[resource] ? resource_rate_names[resource] : NULL,
                                 measured.shares[resource] ? resource_share_names[resource] : NULL, &bounded);
    }
    VEC_PUSH(pool, bounded.at_most, NULL);
    VEC_PUSH(pool, bounded.at_least, NULL);
    row->at_most = bounded.at_most.items;
    row->at_least = bounded.at_least.items;
    return measured;
}

struct utilization_rows_task {
    struct pool *pool;
    struct utilization_row *rows;
};

static void measure_device(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct utilization_rows_task *task = context;
    struct pool *scratch = pool_new(task->pool);
    measure_row(task->pool, scratch, &task->rows[index], BUCKETS_FOR_MEANS, false);
    pool_free(scratch);
}

struct utilization_merger {
    struct result_keeper keeper;
    const struct ceiling_inputs *inputs;
    utilization_rows rows;
    const struct session_host *first; /* the first host that has a row */
    bool has_first;
};

static void *list_host(void *context, struct pool *scratch, const struct selection *one)
{
    utilization_rows *rows = NEW(scratch, utilization_rows);
    *rows = list_devices(scratch, one, ((const struct utilization_merger *)context)->inputs);
    return rows;
}

static void *measure_host(void *context, struct pool *scratch, const struct selection *one)
{
    utilization_rows *rows = list_host(context, scratch, one);
    parallel_for(rows->count, measure_device, &(struct utilization_rows_task){scratch, rows->items});
    return rows;
}

static void keep_rows(void *context, struct pool *scratch, const struct selection *one, void *rows)
{
    (void)scratch;
    (void)one;
    struct utilization_merger *merger = context;
    VEC_EACH (own, *(utilization_rows *)rows) {
        struct utilization_row row = *own;
        row.name = keeper_copy(&merger->keeper, row.name);
        row.model = keeper_copy(&merger->keeper, row.model);
        row.at_most = keeper_copy_list(&merger->keeper, row.at_most);
        row.at_least = keeper_copy_list(&merger->keeper, row.at_least);
        row.loaded = NULL;
        row.device = NULL;
        row.ceilings = NULL;
        VEC_PUSH(merger->keeper.pool, merger->rows, row);
    }
}

utilization_rows utilization_measure_rows(struct pool *pool, const struct selection *selection,
                                          const struct ceiling_inputs *inputs)
{
    struct utilization_merger merger = {.keeper.pool = pool, .inputs = inputs};
    hosts_visit(pool, selection, &(struct host_visitor){.map = measure_host, .add = keep_rows, .context = &merger});
    return merger.rows;
}

static void note_first(void *context, struct pool *scratch, const struct selection *one, void *rows)
{
    (void)scratch;
    struct utilization_merger *merger = context;
    merger->first = visited_member(one);
    merger->has_first = ((const utilization_rows *)rows)->count > 0;
}

struct utilization_row *utilization_first_device(struct pool *pool, const struct selection *selection,
                                                 const struct ceiling_inputs *inputs)
{
    struct utilization_merger merger = {.inputs = inputs};
    hosts_visit(
        pool, selection,
        &(struct host_visitor){.map = list_host, .add = note_first, .context = &merger, .is_done = &merger.has_first});
    if (!merger.has_first)
        return NULL;
    member_hold(selection->session, merger.first);
    struct selection one = selection_of_member(pool, selection, merger.first);
    return list_devices(pool, &one, inputs).items;
}

struct utilization utilization_measure_curves(struct pool *pool, struct utilization_row *row, size_t buckets)
{
    struct utilization curves = measure_row(pool, pool, row, buckets, true);
    /* The means of a thinned curve are too low, so the row's means are measured again. */
    if (curves.is_thinned)
        measure_row(pool, pool, row, BUCKETS_FOR_MEANS, false);
    return curves;
}
