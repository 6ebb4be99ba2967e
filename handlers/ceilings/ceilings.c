/* ceilings.c - the `ceilings` view: one device's figures, and the measurements behind them. */
#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/ceilings/report_fit.h"

struct row {
    const char *area, *series, *shape, *figure, *platform, *report, *left_out;
    double flops, size_bytes, sequence_length, flops_per_s, bytes_per_s;
};

typedef VEC(struct row) row_list;

static const struct column columns[] = {
    {"area", CELL_NAME, offsetof(struct row, area)},
    {"series", CELL_NAME, offsetof(struct row, series)},
    {"shape", CELL_TEXT, offsetof(struct row, shape)},
    {"flops", CELL_NUMBER, offsetof(struct row, flops)},
    {"size_bytes", CELL_NUMBER, offsetof(struct row, size_bytes)},
    {"sequence_length", CELL_NUMBER, offsetof(struct row, sequence_length)},
    {"flops_per_s", CELL_NUMBER, offsetof(struct row, flops_per_s)},
    {"bytes_per_s", CELL_NUMBER, offsetof(struct row, bytes_per_s)},
    {"figure", CELL_TEXT, offsetof(struct row, figure)},
    {"left_out", CELL_TEXT, offsetof(struct row, left_out)},
    {"platform", CELL_TEXT, offsetof(struct row, platform)},
    {"report", CELL_NAME, offsetof(struct row, report)},
};

static const char *why_left_out(const struct ceilings *ceilings, const struct measurement *measurement)
{
    if (!ceilings_accept(ceilings, measurement))
        return "measured on another platform";
    if (measurement->extent == EXTENT_SEVERAL)
        return "summed over several devices";
    return measurement->kind == CEILING_NONE ? "of a data type that has no ceiling" : NULL;
}

static struct row row_of(const struct ceilings *ceilings, const struct report *report, const char *misfit,
                         const struct measurement *measurement)
{
    static const char *const areas[AREA_COUNT] = {"compute", "hbm", "network", "host_transfer", "attention"};
    enum area area = measurement->area;
    bool is_arithmetic = area == AREA_COMPUTE || area == AREA_ATTENTION;
    double rate = ceilings_accept(ceilings, measurement) ? ceilings_scale(ceilings, measurement) : measurement->rate;
    return (struct row){.area = areas[area],
                        .series = measurement->series,
                        .shape = measurement->shape,
                        .figure = ceiling_kind_key(measurement->kind),
                        .platform = measurement->platform,
                        .report = report->name,
                        .left_out = misfit ? misfit : why_left_out(ceilings, measurement),
                        .flops = area == AREA_COMPUTE ? measurement->size : NAN,
                        .size_bytes = is_arithmetic ? NAN : measurement->size,
                        .sequence_length = area == AREA_ATTENTION ? measurement->size : NAN,
                        .flops_per_s = is_arithmetic ? rate : NAN,
                        .bytes_per_s = is_arithmetic ? NAN : rate};
}

static void write_reports(struct buffer *out, const report_list *reports)
{
    json_open(out, "reports", '[');
    VEC_EACH (report, *reports) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", report->name);
        json_add_text(out, "path", report->path);
        json_add_bool(out, "given", report->is_given);
        json_add_integer(out, "measurements", (int64_t)report->measurements.count);
        json_add_integer(out, "skipped_rows", (int64_t)report->skipped_rows);
        json_add_text(out, "error", report->failure);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_choices(struct buffer *out)
{
    json_open(out, "chips", '[');
    for (size_t i = 0; i < chip_count; i++) {
        json_open(out, NULL, '{');
        json_add_text(out, "key", chips[i].key);
        json_add_text(out, "name", chips[i].name);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "known_figures", '[');
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        json_open(out, NULL, '{');
        json_add_text(out, "key", ceiling_kind_key((enum ceiling_kind)i));
        json_add_text(out, "title", ceiling_kind_title((enum ceiling_kind)i));
        json_add_text(out, "unit", ceiling_kind_unit((enum ceiling_kind)i));
        json_close(out, '}');
    }
    json_close(out, ']');
}

struct chosen_device {
    const struct session_host *member;
    const struct device *device;
};

/* The scope's first device that sets the pace, else its first. A capture without any work stands for its CPU. */
static struct chosen_device choose_device(const struct selection *selection)
{
    static const struct process idle_process = {.name = "CPU", .model = ""};
    static const struct device idle_cpu = {.name = "CPU", .model = "", .process = &idle_process, .is_cpu = true};
    struct chosen_device chosen = {selection->hosts.items[0], &idle_cpu};
    int best_rank = 0;
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, host_devices((*member)->host)->all) {
            int rank = !selection_has_device(selection, device) ? 0
                       : device->process->is_auxiliary          ? 1
                       : device->is_cpu                         ? 2
                                                                : 3;
            if (rank > best_rank) {
                chosen = (struct chosen_device){*member, device};
                best_rank = rank;
            }
        }
    return chosen;
}

void handle_ceilings(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    struct chosen_device chosen = choose_device(&selection);
    const struct ceilings *ceilings =
        device_ceilings(request->pool, inputs, host_devices(chosen.member->host), chosen.device);
    row_list rows = {0};
    VEC_EACH (report, inputs->reports) {
        const char *misfit = report_misfit(ceilings, report);
        VEC_EACH (measurement, report->measurements)
            VEC_PUSH(request->pool, rows, row_of(ceilings, report, misfit, measurement));
    }
    if (!table_begin(request, "ceilings", TABLE_OF(columns, rows, NULL)))
        return;
    json_add_text(out, "host", chosen.member->name);
    json_add_text(out, "device", chosen.device->name);
    json_add_text_or_null(out, "model", chosen.device->model);
    write_ceilings(out, ceilings, CEILING_NONE);
    write_reports(out, &inputs->reports);
    write_choices(out);
    json_close(out, '}');
}
