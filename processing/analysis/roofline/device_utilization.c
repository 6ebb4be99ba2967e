#include "processing/analysis/roofline/device_utilization.h"

#include "processing/analysis/time/time_breakdown.h"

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
                                              .start_ps = (wide_t)window.start_ps + member->offset_ps,
                                              .end_ps = (wide_t)window.end_ps + member->offset_ps,
                                              .loaded = member->host,
                                              .device = device,
                                              .ceilings = ceilings,
                                              .window = window});
        }
}

utilization_rows utilization_list_devices(struct pool *pool, const struct selection *selection,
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

/* The row's lists go to `pool`, and the result to `scratch`. */
static struct utilization measure_row(struct pool *pool, struct pool *scratch, struct utilization_row *row,
                                      size_t buckets, bool is_curve)
{
    struct utilization measured =
        measure_utilization(scratch, row->loaded, row->device, row->ceilings, row->window, buckets, is_curve);
    row->busy_share = utilization_mean(&measured, measured.busy_shares);
    row->costed_share = measured.costed_share;
    struct bounded_fields bounded = {0};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        double share = utilization_mean(&measured, measured.shares[resource]);
        row->rates[resource] = utilization_mean(&measured, measured.rates[resource]);
        row->shares[resource] = share > 1 ? 1 : share;
        resource_use_list_bounds(pool, &measured.uses[resource], resource < RESOURCE_LINK ? row->costed_share : 1,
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

void utilization_measure_rows(struct pool *pool, utilization_rows rows)
{
    parallel_for(rows.count, measure_device, &(struct utilization_rows_task){pool, rows.items});
}

struct utilization utilization_measure_curves(struct pool *pool, struct utilization_row *row, size_t buckets)
{
    struct utilization curves = measure_row(pool, pool, row, buckets, true);
    /* The means of a thinned curve are too low, so the row's means are measured again. */
    if (curves.is_thinned)
        measure_row(pool, pool, row, BUCKETS_FOR_MEANS, false);
    return curves;
}
