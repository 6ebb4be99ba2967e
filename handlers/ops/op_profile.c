/* op_profile.c - the `op_profile` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/ceilings/ceiling_output.h"
#include "handlers/ops/op_reply.h"
#include "handlers/selection_parameters.h"
#include "handlers/views.h"
#include "processing/analysis/ops/fusions.h"
#include "processing/analysis/ops/op_tree.h"
#include "processing/semantics/kernel/short_names.h"

/* The choices are in the order of enum tree_order. */
static const struct parameter_spec by_parameter = {
    .name = "by",
    .type = PARAMETER_CHOICE,
    .meaning = "What the levels of the tree are. `program` gives program, category and op.",
    .choices = CHOICES("program", "scope", "source"),
};

static const struct parameter_spec most_ops_parameter = {
    .name = "limit",
    .type = PARAMETER_INTEGER,
    .meaning = "Only this many ops, the costliest, get a node. The rest are summed under each parent in a node of type "
               "`others`.",
    .most = UINT32_MAX,
    .fallback = UINT32_MAX,
    .default_note = "all ops",
};

const struct view_interface op_profile_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, &by_parameter, &side_parameter, &most_ops_parameter, CEILINGS_GROUP),
};

struct op_tree_writer {
    struct buffer *out;
    struct fusion_cache fusions;
    enum tree_order order;
    wide_t all_ps;
};

struct named_node {
    const struct op_node *node;
    const char *name, *short_name;
};

static void write_node(struct op_tree_writer *writer, const char *key,
                       struct named_node named) // NOLINT(misc-no-recursion): bounded
{
    const struct op_node *node = named.node;
    struct buffer *out = writer->out;
    json_open(out, key, '{');
    json_add_text(out, "id", row_id_text(out->pool, node->id));
    json_add_text(out, "name", node->name);
    json_add_text(out, "short_name", named.short_name);
    json_add_text(out, "type", node->type);
    if (node->is_op) {
        const struct op_site *site = node->costliest->site;
        json_add_text_or_null(out, "program_id", site->program_id);
        json_add_text(out, "op_id", row_id_text(out->pool, op_id(site->name, site->program_id)));
    }
    if (node->is_op || node->folded_ops)
        json_add_text(out, "within", op_node_within(out->pool, node, writer->order));
    json_add_ns(out, "self_ns", node->self_ps);
    json_add_ns(out, "direct_ns", node->direct_ps);
    json_add_number(out, "share", share_of(node->self_ps, writer->all_ps));
    json_add_ns(out, "forward_ns", node->passes.forward_ps);
    json_add_ns(out, "backward_ns", node->passes.backward_ps);
    json_add_ns(out, "rematerialized_ns", node->passes.rematerialized_ps);
    json_add_integer(out, "count", node->count);
    json_add_number(out, "flops", node->flops);
    json_add_number(out, "bytes", node->bytes);
    write_roof_metrics(out, &node->rating);
    json_add_text(out, "activity", activity_name(main_activity(node->activity_ps)));
    json_open(out, "children", '[');
    VEC(struct named_node) children = {0};
    VEC_EACH (child, node->children)
        VEC_PUSH(out->pool, children, (struct named_node){.node = *child, .name = (*child)->name});
    if (children.count)
        VEC_ASSIGN_SHORT_NAMES(out->pool, children, name);
    VEC_EACH (child, children)
        write_node(writer, NULL, *child);
    fused_ops fused = node->is_op ? fusions_find(&writer->fusions, node->costliest) : (fused_ops){0};
    VEC_EACH (op, fused) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", op->name);
        json_add_text(out, "type", "fused");
        json_add_text(out, "category", op->opcode);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void handle_op_profile(struct request *request)
{
    struct selection selection = request_selection(request);
    enum tree_order order = (enum tree_order)parameter_choice(request, &by_parameter);
    enum side side = (enum side)parameter_choice(request, &side_parameter);
    size_t most_ops = (size_t)parameter_integer(request, &most_ops_parameter);
    struct reduction *reduction = reduction_new(request->pool, &selection);
    struct merged_totals merged = reduce_op_totals(reduction, request_ceiling_inputs(request), side, false);
    const struct op_node *root = op_tree_build(request->pool, merged.totals, order, most_ops);
    json_open(&request->body, NULL, '{');
    write_node(&(struct op_tree_writer){&request->body, {.reduction = reduction}, order, root->self_ps}, "root",
               (struct named_node){root, root->name, root->name});
    finish_op_reply(request, &selection, side, merged, (text_list){0});
}
