/* buffers.c - the `buffers` view. */
#include "handlers/memory/plan_choice.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/memory/buffer_rows.h"

static const struct parameter_spec point_parameter = {
    .name = "point",
    .type = PARAMETER_TEXT,
    .meaning = "The number of a point of the plan, from 0, or `all`.",
    .default_note = "the peak",
};

/* The choices are in the order of enum buffer_group. */
static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for.",
    .choices = CHOICES("buffer", "kind", "scope", "source"),
};

static const struct parameter_spec within_parameter =
    WITHIN_PARAMETER("Each is the `id` of a group of buffers. Only the buffers in all of them are counted.");

const struct view_interface buffers_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, PROGRAM_GROUP, &memory_space_parameter,
                             &point_parameter, &group_parameter, &within_parameter),
    .tables = TABLES({TABLE_buffers, "rows[]", NULL}, {TABLE_buffer_groups, "rows[]", "with any other `group`"}),
};

static int64_t choose_point(const struct request *request, const struct memory_plan *plan)
{
    const char *text = parameter_text(request, &point_parameter);
    if (text && text_is(text, "all"))
        return ALL_POINTS;
    return parameter_integer_within(request, &point_parameter, plan->peak_point, 0, (int64_t)plan->points.count - 1);
}

void handle_buffers(struct request *request)
{
    struct buffer *out = &request->body;
    enum buffer_group group = (enum buffer_group)parameter_choice(request, &group_parameter);
    struct module_choice choice = choose_module(request);
    struct memory_plan plan = {0};
    bool has_plan = choose_plan(request, &choice, &plan);
    int64_t point = has_plan ? choose_point(request, &plan) : ALL_POINTS;
    row_groups within = request_within(request, &within_parameter);
    buffer_rows rows = buffer_rows_build(request->pool, &plan, point, group, within);
    if (!table_begin(request, "buffers",
                     group == BUFFERS_SINGLY ? TABLE_OF(buffers, rows) : TABLE_OF(buffer_groups, rows)))
        return;
    if (write_module(out, &choice) && !has_plan)
        write_why_no_plan(out, &choice);
    write_within(out, within);
    json_add_number(out, "point", point < 0 ? NAN : (double)point);
    json_add_text(out, "op", point < 0 ? NULL : plan.points.items[point].instruction->name);
    json_add_number(out, "used_bytes", point < 0 ? NAN : (double)plan.points.items[point].used_bytes);
    json_close(out, '}');
}
