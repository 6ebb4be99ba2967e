/* regions.c - the `regions` view: what ran inside one kernel. */
#include "handlers/dump_access.h"
#include "handlers/kernel/kernel_choice.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"
#include "processing/analysis/kernel/gpu_regions.h"
#include "processing/analysis/kernel/tpu_regions.h"
#include "processing/analysis/ops/op_ids.h"
#include "processing/analysis/timeline/ids.h"

/* The choices are in the order of enum region_group. */
static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row of a TPU's kernel stands for. A GPU's kernel has only regions.",
    .choices = CHOICES("region", "instruction", "source", "scope"),
};

static const struct parameter_spec trace_parameter = {
    .name = "trace",
    .type = PARAMETER_INTEGER,
    .meaning = "For a GPU's kernel, a position in `traces`.",
    .default_note = "the last",
    .most = INT32_MAX,
};

static const struct parameter_spec block_parameter = {
    .name = "block",
    .type = PARAMETER_INTEGER,
    .meaning = "For a GPU's kernel, the block whose spans are given, from 0. Mosaic GPU has one for each SM.",
    .default_note = "the one with the most cycles",
    .most = INT32_MAX,
};

const struct view_interface regions_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, KERNEL_CHOICE_GROUP, &group_parameter,
                             &trace_parameter, &block_parameter),
    .tables = TABLES({TABLE_regions, "rows[]", NULL}, {TABLE_regions, "units[]", "for a TPU's kernel"},
                     {TABLE_inside_kernels, "kernel", "if one is found"}),
};

static bool write_tpu_regions(struct request *request, const struct selection *selection,
                              const struct inside_kernel *kernel, enum region_group group, text_list *notes)
{
    struct buffer *out = &request->body;
    struct tpu_regions regions =
        tpu_regions_total(request->pool, selection, op_key(kernel->name, kernel->program_id), group);
    if (!table_begin(request, "regions", TABLE_OF(regions, regions.rows)))
        return false;
    const struct traced_kernel *traced = &regions.kernel;
    json_add_text(out, "origin", "capture");
    json_add_integer(out, "traced_runs", traced->run_count);
    json_add_ns(out, "traced_ns", traced->run_count ? traced->total_ps : TIME_UNKNOWN);
    json_add_text(out, "longest_run", event_id(out->pool, traced->longest.member, traced->longest.event));
    table_write_rows(out, "units", TABLE_OF(regions, regions.units), regions.units.count);
    json_add_text(out, "bound", regions.bound ? regions.bound->name : NULL);
    json_add_number(out, "bound_share", regions.bound ? regions.bound->share : NAN);
    VEC_PUSH(request->pool, *notes,
             "The chip times only about every tenth bundle. The times between are interpolated.");
    if (!traced->run_count)
        VEC_PUSH(request->pool, *notes, "No op holds these events. A full trace buffer drops the ops around them.");
    return true;
}

static void write_block(struct buffer *out, const struct gpu_block *block)
{
    if (!block->name) {
        json_add_null(out, "block");
        return;
    }
    json_open(out, "block", '{');
    json_add_text(out, "name", block->name);
    json_add_integer(out, "number", (int64_t)block->number);
    json_add_bool(out, "cut", block->is_cut);
    write_texts(out, "lanes", block->lanes);
    json_open(out, "spans", '[');
    VEC_EACH (span, block->spans) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", span->name);
        json_add_integer(out, "lane", (int64_t)span->lane);
        json_add_number(out, "start_cycles", span->start_cycles);
        json_add_number(out, "cycles", span->cycles);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

static bool write_gpu_regions(struct request *request, const struct inside_kernel *kernel, text_list *notes)
{
    struct buffer *out = &request->body;
    int64_t last = kernel->trace_count - 1, trace = parameter_integer_within(request, &trace_parameter, last, 0, last);
    int64_t block = parameter_is_given(request, &block_parameter) ? parameter_integer(request, &block_parameter) : -1;
    const struct dump_file *file = kernel->traces.items[trace];
    struct gpu_regions regions = gpu_regions_total(request->pool, file, kernel->name, block);
    if (parameter_is_given(request, &start_parameter) || parameter_is_given(request, &end_parameter))
        request_widen(request, "range",
                      "An in-kernel trace has no clock in common with the capture, so all of it is shown.");
    if (parameter_is_given(request, &step_parameter))
        request_widen(request, "step", "An in-kernel trace knows no steps, so all of it is shown.");
    if (!table_begin(request, "regions", TABLE_OF(regions, regions.rows)))
        return false;
    json_add_text(out, "origin", file->parsed.stage);
    json_add_integer(out, "trace", trace);
    json_open(out, "traces", '[');
    VEC_EACH (each, kernel->traces)
        json_add_text(out, NULL, (*each)->name);
    json_close(out, ']');
    json_add_integer(out, "block_count", (int64_t)regions.block_count);
    json_add_integer(out, "warp_count", (int64_t)regions.warp_count);
    json_add_number(out, "warp_cycles", regions.warp_cycles);
    write_block(out, &regions.block);
    if (regions.is_partial)
        VEC_PUSH(request->pool, *notes,
                 text_format(request->pool, "%s is damaged, or has regions that never end. Those are left out.",
                             file->name));
    return true;
}

void handle_regions(struct request *request)
{
    struct selection selection = request_selection(request);
    if (selection.phase)
        request_widen(request, "phase", "The inside of a kernel is summed over all phases.");
    selection.phase = SERVING_ALL;
    enum region_group group = (enum region_group)parameter_choice(request, &group_parameter);
    parameter_integer(request, &trace_parameter);
    parameter_integer(request, &block_parameter);
    struct inside_kernels kernels =
        inside_kernels_list(request->pool, &selection, request_dump_files(request), INSIDE_REGIONS);
    const struct inside_kernel *kernel = request_kernel(request, &kernels);
    bool is_open = !kernel               ? table_begin(request, "regions", TABLE_OF_ARRAY(regions, NULL, 0))
                   : kernel->trace_count ? write_gpu_regions(request, kernel, &kernels.notes)
                                         : write_tpu_regions(request, &selection, kernel, group, &kernels.notes);
    if (!is_open)
        return;
    write_kernel(&request->body, kernel);
    write_texts(&request->body, "notes", kernels.notes);
    write_window(&request->body, &selection);
    if (!kernel)
        write_no_kernel(request, "times from the inside", HOW_TO_TRACE_KERNELS);
    json_close(&request->body, '}');
}
