/* memory_viewer.c - the `memory_viewer` view. */
#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/memory/plan_choice.h"
#include "handlers/views.h"
#include "processing/analysis/memory/buffer_rows.h"
#include "processing/analysis/memory/main_plan.h"
#include "processing/semantics/hlo/memory_space_name.h"

enum { MOST_SPACES_LISTED = 16 };

static const struct parameter_spec op_parameter = {
    .name = "op",
    .type = PARAMETER_TEXT,
    .meaning = "An instruction whose point in the plan is wanted, as `op_point`.",
};

const struct view_interface memory_viewer_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, PROGRAM_GROUP, &memory_space_parameter, &op_parameter, CEILINGS_GROUP),
};

static void write_spaces(struct buffer *out, const struct module_choice *choice)
{
    struct numbers spaces = memory_spaces(out->pool, choice->program);
    bool is_tpu = host_has_tpu_memory_spaces(choice->module->member->host);
    json_open(out, "memory_spaces", '[');
    for (size_t i = 0; i < MIN(spaces.count, MOST_SPACES_LISTED); i++) {
        json_open(out, NULL, '{');
        json_add_integer(out, "id", spaces.items[i]);
        json_add_text(out, "name", memory_space_name(out->pool, spaces.items[i], is_tpu));
        json_add_integer(out, "allocated_bytes", memory_space_allocated_bytes(choice->program, spaces.items[i]));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_parts(struct buffer *out, const struct memory_plan *plan)
{
    static const char *const keys[] = {"parameters", "outputs", "constants", "temporaries"};
    json_open(out, "parts", '{');
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++) {
        json_open(out, keys[kind], '{');
        json_add_integer(out, "size_bytes", plan->parts[kind].size_bytes);
        json_add_integer(out, "padding_bytes", plan->parts[kind].padding_bytes);
        json_add_integer(out, "count", plan->parts[kind].count);
        json_close(out, '}');
    }
    json_close(out, '}');
    json_add_integer(out, "padding_bytes", plan_padding_bytes(plan));
    json_add_integer(out, "aliased_bytes", plan->aliased_bytes);
    json_add_integer(out, "thread_local_bytes", plan->thread_local_bytes);
}

static void write_points(struct buffer *out, const struct memory_plan *plan)
{
    json_open(out, "points", '{');
    json_open(out, "ops", '[');
    VEC_EACH (point, plan->points)
        json_add_text(out, NULL, point->instruction->name);
    json_close(out, ']');
    json_open(out, "used_bytes", '[');
    VEC_EACH (point, plan->points)
        json_add_integer(out, NULL, point->used_bytes);
    json_close(out, ']');
    json_close(out, '}');
}

void handle_memory_viewer(struct request *request)
{
    struct buffer *out = &request->body;
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    struct module_choice choice = choose_module(request);
    struct memory_plan plan;
    bool has_plan = choose_plan(request, &choice, &plan);
    json_open(out, NULL, '{');
    if (write_module(out, &choice) && !has_plan)
        write_why_no_plan(out, &choice);
    if (has_plan) {
        const struct instruction *op = choose_instruction(request, &op_parameter, &choice);
        int64_t op_point = op ? plan_point_of(&plan, op) : -1;
        json_add_integer(out, "memory_space", plan.memory_space);
        write_spaces(out, &choice);
        json_add_integer(out, "peak_bytes", plan.peak_bytes);
        json_add_integer(out, "allocated_bytes", plan.allocated_bytes);
        json_add_integer(out, "fragmentation_bytes", plan.allocated_bytes - plan.peak_bytes);
        json_add_number(out, "capacity_bytes",
                        plan.memory_space == MEMORY_SPACE_DEVICE
                            ? plan_capacity_bytes(out->pool, inputs, choice.module->member->host)
                            : NAN);
        write_parts(out, &plan);
        json_add_integer(out, "peak_point", plan.peak_point);
        json_add_text(out, "peak_op", plan.points.items[plan.peak_point].instruction->name);
        json_add_number(out, "op_point", op_point < 0 ? NAN : (double)op_point);
        write_points(out, &plan);
    } else {
        json_add_null(out, "peak_bytes");
        json_add_null(out, "allocated_bytes");
    }
    json_close(out, '}');
}
