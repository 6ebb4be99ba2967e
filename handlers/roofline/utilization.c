/* utilization.c - the views `utilization` and `utilization_curve`. */
#include "processing/analysis/roofline/utilization.h"

#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/curves.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"

enum { TABLE_BUCKETS = 1000 };

struct utilization_row {
    const char *host, *name, *model;
    wide_t start_ps, end_ps;
    double busy_share, costed_share, rates[RESOURCE_COUNT], shares[RESOURCE_COUNT];
    const struct host *loaded;
    const struct device *device;
    const struct ceilings *ceilings;
    struct interval window;
};

typedef VEC(struct utilization_row) utilization_rows;

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct utilization_row, name)},
    {"host", CELL_NAME, offsetof(struct utilization_row, host)},
    {"model", CELL_TEXT, offsetof(struct utilization_row, model)},
    {"start_ns", CELL_TIME, offsetof(struct utilization_row, start_ps)},
    {"end_ns", CELL_TIME, offsetof(struct utilization_row, end_ps)},
    {"busy_share", CELL_NUMBER, offsetof(struct utilization_row, busy_share)},
    {"costed_share", CELL_NUMBER, offsetof(struct utilization_row, costed_share)},
    {"compute_share", CELL_NUMBER, offsetof(struct utilization_row, shares[RESOURCE_COMPUTE])},
    {"memory_share", CELL_NUMBER, offsetof(struct utilization_row, shares[RESOURCE_MEMORY])},
    {"link_share", CELL_NUMBER, offsetof(struct utilization_row, shares[RESOURCE_LINK])},
    {"host_link_share", CELL_NUMBER, offsetof(struct utilization_row, shares[RESOURCE_HOST_LINK])},
    {"flops_per_s", CELL_NUMBER, offsetof(struct utilization_row, rates[RESOURCE_COMPUTE])},
    {"memory_bytes_per_s", CELL_NUMBER, offsetof(struct utilization_row, rates[RESOURCE_MEMORY])},
    {"link_bytes_per_s", CELL_NUMBER, offsetof(struct utilization_row, rates[RESOURCE_LINK])},
    {"host_link_bytes_per_s", CELL_NUMBER, offsetof(struct utilization_row, rates[RESOURCE_HOST_LINK])},
};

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

/* Without a chosen window, each host's time at work, as on the overview. */
static utilization_rows list_devices(const struct request *request, const struct selection *selection)
{
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    utilization_rows rows = {0};
    if (selection->has_window) {
        VEC_EACH (member, selection->hosts)
            add_host(request->pool, selection, inputs, *member, selection_host_window(selection, *member), &rows);
        return rows;
    }
    const struct usage *usage = measure_usage(request->pool, selection);
    VEC_EACH (host, usage->hosts)
        add_host(request->pool, selection, inputs, host->member, host->active, &rows);
    return rows;
}

static struct utilization measure_row(struct pool *pool, struct utilization_row *row, size_t buckets, bool is_curve)
{
    struct utilization measured =
        measure_utilization(pool, row->loaded, row->device, row->ceilings, row->window, buckets, is_curve);
    row->busy_share = utilization_mean(&measured, measured.busy_shares);
    row->costed_share = measured.costed_share;
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        row->rates[resource] = utilization_mean(&measured, measured.rates[resource]);
        row->shares[resource] = utilization_mean(&measured, measured.shares[resource]);
    }
    return measured;
}

struct measuring {
    struct pool *pool;
    struct utilization_row *rows;
};

static void measure_device(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct measuring *measuring = context;
    struct pool *scratch = pool_new(measuring->pool);
    measure_row(scratch, &measuring->rows[index], TABLE_BUCKETS, false);
    pool_free(scratch);
}

static void finish_answer(struct buffer *out, const struct selection *selection, utilization_rows rows)
{
    write_window(out, selection);
    if (rows.count == 0)
        write_unavailable(out, selection, NO_DEVICE_WORK);
    json_close(out, '}');
}

void handle_utilization(struct request *request)
{
    struct selection selection = request_selection(request);
    utilization_rows rows = list_devices(request, &selection);
    parallel_for(rows.count, measure_device, &(struct measuring){request->pool, rows.items});
    if (table_begin(request, "utilization", TABLE_OF(columns, rows, NULL)))
        finish_answer(&request->body, &selection, rows);
}

/* Six digits, since the work is only taken to be even within an op. */
static void write_values(struct buffer *out, const char *key, const double *values, size_t count)
{
    if (!values) {
        json_add_null(out, key);
        return;
    }
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_key(out, NULL);
        if (isfinite(values[i]))
            buffer_add_format(out, "%.6g", values[i]);
        else
            buffer_add_text(out, "null");
    }
    json_close(out, ']');
}

void handle_utilization_curve(struct request *request)
{
    static const char *const share_keys[RESOURCE_COUNT] = {"compute_share", "memory_share", "link_share",
                                                           "host_link_share"};
    static const char *const rate_keys[RESOURCE_COUNT] = {"flops_per_s", "memory_bytes_per_s", "link_bytes_per_s",
                                                          "host_link_bytes_per_s"};
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t buckets = request_buckets(request);
    utilization_rows rows = list_devices(request, &selection);
    json_open(out, NULL, '{');
    if (rows.count) {
        struct utilization measured = measure_row(request->pool, rows.items, buckets, true);
        if (measured.is_thinned)
            measure_row(request->pool, rows.items, TABLE_BUCKETS, false);
        table_write_cells(out, columns, COUNT_OF(columns), rows.items);
        json_open(out, "curves", '{');
        write_values(out, "busy_share", measured.busy_shares, buckets);
        write_values(out, "costed_busy_share", measured.costed_shares, buckets);
        for (size_t resource = 0; resource < RESOURCE_COUNT; resource++) {
            write_values(out, share_keys[resource], measured.shares[resource], buckets);
            write_values(out, rate_keys[resource], measured.rates[resource], buckets);
        }
        json_close(out, '}');
        write_ceilings(out, rows.items->ceilings, CEILING_NONE);
    }
    finish_answer(out, &selection, rows);
}
