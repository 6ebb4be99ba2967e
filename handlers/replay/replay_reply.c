#include "handlers/replay/replay_reply.h"

#include "handlers/common_parameters.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/widening.h"

const struct parameter_spec path_columns_parameter = {
    .name = "critical_path",
    .type = PARAMETER_CHOICE,
    .meaning =
        "`1` fills `on_path_ns` and `slack_ns`, which takes another pass over the events. So does sorting by one "
        "of them. They stay null in a table that is narrowed to a device, to tracks, to a phase, to a group or to the "
        "host.",
    .choices = CHOICES("0", "1"),
};

struct selection request_graph_selection(const struct request *request)
{
    struct selection selection = request_selection(request);
    if (selection.device)
        request_widen(request, "device", "A host's devices and threads wait for each other, so this covers them all.");
    if (selection.tracks)
        request_widen(request, "tracks", "A host's tracks wait for each other, so this covers them all.");
    return selection;
}

bool request_asks_for_path(const struct request *request)
{
    const char *sort = parameter_text(request, &sort_parameter);
    sort = sort ? sort + (*sort == '-') : "";
    return parameter_choice(request, &path_columns_parameter) == 1 || text_is(sort, "on_path_ns") ||
           text_is(sort, "slack_ns");
}

struct path_columns request_path_columns(const struct request *request, const struct selection *selection,
                                         unsigned group, bool is_narrowed)
{
    if (!request_asks_for_path(request) || is_narrowed || selection->device || selection->tracks || selection->phase)
        return (struct path_columns){0};
    return path_columns_find(request->pool, selection, group);
}

void write_graph_scope(struct buffer *out, const struct replay_graph *graph, text_list more_notes)
{
    text_list notes = {0};
    VEC_EACH (note, graph->notes)
        VEC_PUSH(out->pool, notes, *note);
    VEC_EACH (note, more_notes)
        VEC_PUSH(out->pool, notes, *note);
    json_add_integer(out, "step_count", (int64_t)graph->step_count);
    write_interval(out, "span", graph->window);
    write_texts(out, "notes", notes);
}

void write_baseline(struct buffer *out, const struct replay_baseline *baseline)
{
    json_add_ns(out, "measured_ns", baseline->measured_ps);
    json_add_ns(out, "replayed_ns", baseline->replayed_ps);
    json_add_number(out, "error", baseline->error);
    json_add_text(out, "refusal", baseline->refusal);
}
