/* allocations.c - the `allocations` view. */
#include <math.h>

#include "handlers/memory/allocator_reply.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"

static const struct parameter_spec at_parameter = {
    .name = "at_ns",
    .type = PARAMETER_TIME,
    .meaning = "The moment at which the allocations are alive. A time before the first event stands for that event.",
    .default_note = "the peak",
};

static const struct parameter_spec since_parameter = {
    .name = "since_ns",
    .type = PARAMETER_TIME,
    .meaning = "Keeps only what was allocated from this time on.",
};

/* The choices are in the order of enum allocation_group. */
static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for.",
    .choices = CHOICES("allocation", "op", "scope", "source"),
};

static const struct parameter_spec within_parameter =
    WITHIN_PARAMETER("Each is the `id` of a group of allocations. Only the allocations in all of them are listed.");

const struct view_interface allocations_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, &allocator_parameter, &at_parameter, &since_parameter,
                             &group_parameter, &within_parameter),
    .tables = TABLES({TABLE_allocations, "rows[]", NULL}),
};

void handle_allocations(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    enum allocation_group group = (enum allocation_group)parameter_choice(request, &group_parameter);
    int64_t at_ps = parameter_time_ps(request, &at_parameter, 0);
    int64_t since_ps = parameter_time_ps(request, &since_parameter, 0);
    row_groups within = request_within(request, &within_parameter);
    const struct allocator_use *use = choose_allocator(request, &selection);
    struct live_allocations live = {.bytes = NAN};
    size_t index = 0;
    if (use) {
        index = parameter_is_given(request, &at_parameter) ? allocator_event_at(use, at_ps) : use->peak;
        bool is_recent = parameter_is_given(request, &since_parameter);
        live =
            live_allocations_find(request->pool, use, index,
                                  is_recent ? allocator_count_before(use, since_ps) : ALL_ALLOCATIONS, group, within);
    }
    if (!table_begin(request, "allocations", TABLE_OF(allocations, live.rows)))
        return;
    text_list notes = {0};
    if (live.excess_bytes > 0)
        VEC_PUSH(request->pool, notes,
                 text_format(request->pool,
                             "The rows come to %s more than the allocator says is in use, so the capture lacks some "
                             "of their frees.",
                             text_size(request->pool, live.excess_bytes)));
    json_add_number(out, "total_bytes", live.bytes);
    if (use) {
        json_open(out, "at", '{');
        write_allocator_state(out, use, index);
        json_close(out, '}');
    }
    write_within(out, within);
    write_texts(out, "notes", notes);
    finish_allocator_reply(out, &selection, use);
}
