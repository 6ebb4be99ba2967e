/* overview.c - the `overview` and `steps` views, which share their rows of steps. */
#include "processing/analysis/overview/overview.h"

#include "handlers/ceilings/rating.h"
#include "handlers/common.h"
#include "handlers/power/power_inputs.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/findings/power.h"

enum { OVERVIEW_STEPS = 1000, TOP_OPS = 10, FIRST_PART_COLUMN = 3 };

static const struct column step_columns[] = {
    {"name", CELL_NAME, offsetof(struct step_row, name)},
    {"start_ns", CELL_TIME, offsetof(struct step_row, start_ps)},
    {"duration_ns", CELL_TIME, offsetof(struct step_row, duration_ps)},
    {"compute_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_COMPUTE])},
    {"communication_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_COMMUNICATION])},
    {"copy_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_COPY])},
    {"input_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_INPUT])},
    {"compile_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_COMPILE])},
    {"other_idle_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_OTHER_IDLE])},
    {"unrecorded_ns", CELL_TIME, offsetof(struct step_row, parts_ps[PART_UNRECORDED])},
};

static const struct column top_op_columns[] = {
    {"name", CELL_NAME, offsetof(struct op_row, name)},
    {"program_id", CELL_TEXT, offsetof(struct op_row, program_id)},
    {"module", CELL_TEXT, offsetof(struct op_row, module)},
    {"category", CELL_TEXT, offsetof(struct op_row, category)},
    {"activity", CELL_ACTIVITY, offsetof(struct op_row, activity)},
    {"count", CELL_COUNT, offsetof(struct op_row, count)},
    {"self_ns", CELL_TIME, offsetof(struct op_row, self_ps)},
    {"share", CELL_NUMBER, offsetof(struct op_row, share)},
};

static const struct column precision_columns[] = {
    {"name", CELL_NAME, offsetof(struct precision_row, name)},
    {"self_ns", CELL_TIME, offsetof(struct precision_row, self_ps)},
    {"share", CELL_NUMBER, offsetof(struct precision_row, share)},
};

static const char *const step_sources[] = {"none", "inferred", "marked"};

static void write_link(struct buffer *out, const struct request *request, const struct finding_link *link)
{
    static const char *const kept[] = {"host", "device", "start_ns", "end_ns", "chip", "peak", "roof"};
    int64_t length_ps = link->range.end_ps - link->range.start_ps;
    json_open(out, "link", '{');
    json_add_text(out, "view", link->view);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (request_text(request, kept[i]))
            json_add_text(out, kept[i], request_text(request, kept[i]));
    if (link->op)
        json_add_text(out, "op", link->op);
    if (link->program_id)
        json_add_text(out, "program_id", link->program_id);
    if (link->module)
        json_add_text(out, "module", link->module);
    if (link->allocator)
        json_add_text(out, "allocator", link->allocator);
    if (link->search)
        json_add_text(out, "q", link->search);
    if (link->cause)
        json_add_text(out, "cause", link->cause);
    if (length_ps > 0) {
        struct buffer mark = {.pool = out->pool};
        json_add_ns(&mark, NULL, link->range.start_ps);
        json_add_ns(&mark, NULL, link->range.end_ps);
        json_add_text(out, "mark", buffer_text(&mark));
        json_add_ns(out, "from_ns", MAX(link->range.start_ps - length_ps, 0));
        json_add_ns(out, "to_ns", MIN(link->range.end_ps + length_ps, request->session->duration_ps));
    }
    json_close(out, '}');
}

static void write_findings(struct buffer *out, const struct request *request, const struct overview *overview)
{
    json_open(out, "findings", '[');
    VEC_EACH (finding, overview->findings) {
        json_open(out, NULL, '{');
        json_add_text(out, "code", finding->code);
        json_add_text(out, "text", finding->text);
        json_add_text(out, "next_step", finding->next_step);
        bool on_memory = finding->at_stake_bytes > 0;
        json_add_ns(out, "at_stake_ns", on_memory ? TIME_UNKNOWN : finding->at_stake_ps);
        json_add_number(out, "at_stake_bytes", on_memory ? (double)finding->at_stake_bytes : NAN);
        json_add_number(out, "share", on_memory ? NAN : finding->share);
        write_link(out, request, &finding->link);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_steps(struct buffer *out, struct step_summary *steps)
{
    json_open(out, "steps", '{');
    json_add_text(out, "source", step_sources[steps->source]);
    json_add_text(out, "basis", steps->basis);
    json_add_integer(out, "count", (int64_t)steps->rows.count);
    json_add_ns(out, "mean_ns", steps->mean_ps);
    json_add_ns(out, "min_ns", steps->min_ps);
    json_add_ns(out, "p50_ns", steps->p50_ps);
    json_add_ns(out, "p99_ns", steps->p99_ps);
    json_add_ns(out, "max_ns", steps->max_ps);
    json_add_ns(out, "stddev_ns", steps->stddev_ps);
    json_open(out, "parts", '{');
    for (int part = 0; part < PART_COUNT; part++)
        json_add_ns(out, step_columns[FIRST_PART_COLUMN + part].key, steps->parts_ps[part]);
    json_close(out, '}');
    steps_name(out->pool, steps, OVERVIEW_STEPS);
    table_write_rows(out, "rows", TABLE_OF(step_columns, steps->rows, NULL), OVERVIEW_STEPS);
    json_close(out, '}');
}

static void write_busy(struct buffer *out, wide_t busy_ps, wide_t idle_ps)
{
    json_add_ns(out, "busy_ns", busy_ps);
    json_add_ns(out, "idle_ns", idle_ps);
    json_add_number(out, "busy_share", share_of(busy_ps, busy_ps + idle_ps));
}

static void write_devices(struct buffer *out, const struct usage *usage)
{
    json_open(out, "devices", '[');
    VEC_EACH (device, usage->devices) {
        if (device->host->device_count == 0)
            continue;
        json_open(out, NULL, '{');
        json_add_text(out, "host", device->host->member->name);
        json_add_text(out, "name", device->device->name);
        json_add_text_or_null(out, "model", device->device->model);
        write_busy(out, device->whole.busy_ps, split_idle_ps(&device->whole));
        for (int part = 0; part < PART_COUNT; part++)
            json_add_ns(out, step_columns[FIRST_PART_COLUMN + part].key, device->whole.parts_ps[part]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_properties(struct buffer *out, const property_list *properties)
{
    json_open(out, "properties", '{');
    VEC_EACH (property, *properties)
        json_add_text(out, property->key, property->value);
    json_close(out, '}');
}

static void write_environment(struct buffer *out, const struct selection *selection)
{
    json_open(out, "environment", '{');
    json_open(out, "hosts", '[');
    VEC_EACH (member, selection->hosts) {
        const struct host_info *info = member_info(*member);
        json_open(out, NULL, '{');
        json_add_text(out, "name", (*member)->name);
        json_add_text(out, "file", (*member)->file_name);
        json_add_text(out, "format", info->format);
        write_properties(out, &info->properties);
        json_open(out, "devices", '[');
        VEC_EACH (process, info->device_processes) {
            json_open(out, NULL, '{');
            json_add_text(out, "name", (*process)->name);
            json_add_text_or_null(out, "model", (*process)->model);
            write_properties(out, &(*process)->properties);
            json_close(out, '}');
        }
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void handle_overview(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct overview *overview = overview_build(request->pool, &selection, request_ceiling_inputs(request));
    overview_add_power_findings(request->pool, overview, request_power_placement(request));
    json_open(out, NULL, '{');
    write_findings(out, request, overview);
    write_window(out, &selection);
    write_busy(out, overview->busy_ps, overview->idle_ps);
    json_open(out, "active", '{');
    json_add_ns(out, "start_ns", overview->active.start_ps);
    json_add_ns(out, "end_ns", overview->active.end_ps);
    json_add_number(out, "busy_share", overview->active_busy_share);
    json_close(out, '}');
    write_run_rating(out, &overview->run);
    write_steps(out, &overview->usage->steps);
    write_devices(out, overview->usage);
    table_write_rows(out, "top_ops", TABLE_OF(top_op_columns, overview->ops.rows, NULL), TOP_OPS);
    table_write_rows(out, "precision", TABLE_OF(precision_columns, overview->precisions, NULL), SIZE_MAX);
    write_environment(out, &selection);
    write_texts(out, "notes", overview->notes);
    write_diagnostics(out, request->session);
    json_close(out, '}');
}

void handle_steps(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct step_summary *steps = &measure_usage(request->pool, &selection)->steps;
    steps_name(request->pool, steps, SIZE_MAX);
    if (!table_begin(request, "steps", TABLE_OF(step_columns, steps->rows, "start_ns")))
        return;
    json_add_text(out, "source", step_sources[steps->source]);
    json_add_text(out, "basis", steps->basis);
    write_window(out, &selection);
    if (steps->rows.count == 0)
        write_unavailable(out, &selection, steps->basis);
    json_close(out, '}');
}
