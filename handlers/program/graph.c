/* graph.c - the `graph` view. */
#include "processing/analysis/program/graph.h"

#include "handlers/program/instruction_output.h"
#include "handlers/program/module_choice.h"
#include "handlers/views.h"
#include "processing/analysis/program/graph_layout.h"

static const struct parameter_spec op_parameter = {
    .name = "op",
    .type = PARAMETER_TEXT,
    .meaning = "The instruction at the centre. A computation's name stands for its root.",
    .default_note = "the instruction with the most time",
};

static const struct parameter_spec width_parameter = {
    .name = "width",
    .type = PARAMETER_INTEGER,
    .meaning = "How many edges away from the op the graph reaches.",
    .most = 20,
    .fallback = 2,
};

static const struct parameter_spec open_parameter = {
    .name = "open",
    .type = PARAMETER_LIST,
    .meaning = "The fusions and calls to show the inside of: names separated by commas, or a lone comma for none.",
    .default_note = "the op",
};

static const struct parameter_spec layout_parameter = {
    .name = "layout",
    .type = PARAMETER_INTEGER,
    .meaning = "0 skips Graphviz, and leaves the positions null.",
    .most = 1,
    .fallback = 1,
};

const struct view_interface graph_interface = {
    .parameters =
        PARAMETERS(SELECTION_GROUP, PROGRAM_GROUP, &op_parameter, &width_parameter, &open_parameter, &layout_parameter),
    .tables = TABLES({TABLE_instructions, "instruction", NULL}),
};

/* Returns the set of the open instructions' addresses. */
static struct map choose_open(const struct request *request, const struct program *program,
                              const struct instruction *centre)
{
    struct map open = {0};
    const char *names = parameter_text(request, &open_parameter);
    if (!names)
        map_claim(request->pool, &open, (uintptr_t)centre)->value = 1;
    for (const char *at = names; at && *at; at += *at == ',') {
        const char *name = text_copy(request->pool, (struct str){at, strcspn(at, ",")});
        const struct instruction *instruction = program_instruction(program, name);
        if (!instruction && *name)
            fail(ERR_NOT_FOUND, "open: there is no instruction \"%.200s\" at this stage", name);
        map_claim(request->pool, &open, (uintptr_t)instruction)->value = 1;
        at += strlen(name);
    }
    return open;
}

static void write_node(struct buffer *out, const struct graph_node *node, const struct instruction_time *times,
                       bool is_placed)
{
    const struct instruction *instruction = node->instruction;
    json_open(out, NULL, '{');
    json_add_text(out, "name", instruction->name);
    json_add_text(out, "opcode", instruction_opcode(out->pool, instruction));
    json_add_text_or_null(out, "detail", *instruction->literal ? instruction->literal : instruction->detail);
    json_add_text(out, "shape", text_shorten(out->pool, instruction->shape->bare_text, 200));
    json_add_ns(out, "self_ns", times[instruction->index].count ? times[instruction->index].self_ps : TIME_UNKNOWN);
    json_add_number(out, "inside", node->inside == NO_NODE ? NAN : (double)node->inside);
    json_add_bool(out, "can_open", graph_can_open(instruction));
    json_add_bool(out, "is_open", node->is_open);
    json_add_integer(out, "hidden_operands", node->hidden_operands);
    json_add_integer(out, "hidden_users", node->hidden_users);
    json_add_number(out, "x", is_placed ? node->x : NAN);
    json_add_number(out, "y", is_placed ? node->y : NAN);
    json_add_number(out, "width", is_placed ? node->width : NAN);
    json_add_number(out, "height", is_placed ? node->height : NAN);
    json_close(out, '}');
}

static void write_graph(struct buffer *out, const struct graph *graph, const struct instruction_time *times,
                        bool is_placed)
{
    json_open(out, "nodes", '[');
    VEC_EACH (node, graph->nodes)
        write_node(out, node, times, is_placed);
    json_close(out, ']');
    json_open(out, "edges", '[');
    VEC_EACH (edge, graph->edges) {
        json_open(out, NULL, '{');
        json_add_integer(out, "from", edge->from);
        json_add_integer(out, "to", edge->to);
        json_open(out, "path", '[');
        for (size_t i = 0; is_placed && i < edge->path.count; i++)
            json_add_number(out, NULL, edge->path.items[i]);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
    json_add_bool(out, "is_cut", graph->is_cut);
}

static const char *const layout_problems[] = {
    [CHILD_DONE] = NULL,
    [CHILD_MISSING] = "The picture needs Graphviz. Install it where Ridgeline runs, so that `dot` is on its PATH "
                      "(`apt install graphviz`, or `conda install graphviz`), and reload.",
    [CHILD_FAILED] =
        "Graphviz failed to lay this out. Try another width, and check that `dot -V` works where Ridgeline "
        "runs.",
    [CHILD_TOO_SLOW] = "Graphviz took too long over this. Lower the width, or close some fusions.",
};

void handle_graph(struct request *request)
{
    struct buffer *out = &request->body;
    unsigned width = (unsigned)parameter_integer(request, &width_parameter);
    bool wants_layout = parameter_integer(request, &layout_parameter);
    struct module_choice choice = choose_module(request);
    json_open(out, NULL, '{');
    if (write_module(out, &choice)) {
        const struct instruction_time *times = choice_times(request->pool, &choice);
        const struct instruction *hottest = hottest_instruction(choice.program, times);
        const struct instruction *centre = choose_instruction(request, &op_parameter, &choice);
        centre = centre ? centre : hottest;
        struct map open = choose_open(request, choice.program, centre);
        struct graph graph = graph_around(request->pool, choice.program, centre, width, &open);
        enum child_result layout = wants_layout ? graph_lay_out(request->pool, &graph) : CHILD_DONE;
        request->may_change = layout != CHILD_DONE;
        json_add_text(out, "op", centre->name);
        json_add_ns(out, "hottest_ns", times[hottest->index].count ? times[hottest->index].self_ps : TIME_UNKNOWN);
        json_add_text(out, "layout_problem", layout_problems[layout]);
        write_graph(out, &graph, times, wants_layout && layout == CHILD_DONE);
        write_instruction(out, &choice, centre, times);
    }
    json_close(out, '}');
}
