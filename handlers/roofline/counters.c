/* counters.c - the `counters` view. */
#include "handlers/reply_fields.h"
#include "handlers/roofline/counter_choice.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/roofline/counter_totals.h"

/* The choices are in the order of enum counter_group. */
static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for.",
    .choices = CHOICES("counter", "kernel", "sample"),
};

static const struct parameter_spec track_parameter = {
    .name = "track",
    .type = PARAMETER_TEXT,
    .meaning = "The id of one counter's track.",
    .default_note = "all counters",
};

const struct view_interface counters_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, &group_parameter, &track_parameter),
    .tables = TABLES({TABLE_counters, "rows[]", NULL}),
};

void handle_counters(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    enum counter_group group = (enum counter_group)parameter_choice(request, &group_parameter);
    struct counter_table table =
        total_counters(request->pool, &selection, choose_counter(request, &track_parameter), group);
    if (!table_begin(request, "counters", TABLE_OF(counters, table.rows)))
        return;
    text_list notes = {0};
    if (table.has_even_ranges)
        VEC_PUSH(request->pool, notes,
                 "Kineto did not time these kernels. It spread them evenly over the capture, so their order is real "
                 "and their times are not.");
    write_texts(out, "notes", notes);
    write_window(out, &selection);
    if (table.rows.count == 0)
        write_unavailable(out, &selection,
                          table.has_counters ? "These counters are sampled over time, not for each kernel."
                                             : NO_COUNTERS);
    json_close(out, '}');
}
