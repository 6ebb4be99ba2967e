/* ops.c - the `ops`, `op_profile` and `op` views, which share their columns. */
#include "handlers/ceilings/rating.h"
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/ops/fusions.h"
#include "processing/analysis/ops/op_card.h"
#include "processing/analysis/ops/op_durations.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/ops/op_tree.h"
#include "processing/analysis/overview/overview.h"

static const struct column op_columns[] = {
    {"name", CELL_NAME, offsetof(struct op_row, name)},
    {"program_id", CELL_TEXT, offsetof(struct op_row, program_id)},
    {"module", CELL_TEXT, offsetof(struct op_row, module)},
    {"category", CELL_TEXT, offsetof(struct op_row, category)},
    {"activity", CELL_ACTIVITY, offsetof(struct op_row, activity)},
    {"scope", CELL_TEXT, offsetof(struct op_row, scope)},
    {"source", CELL_TEXT, offsetof(struct op_row, source)},
    {"count", CELL_COUNT, offsetof(struct op_row, count)},
    {"total_ns", CELL_TIME, offsetof(struct op_row, total_ps)},
    {"self_ns", CELL_TIME, offsetof(struct op_row, self_ps)},
    {"share", CELL_NUMBER, offsetof(struct op_row, share)},
    {"mean_ns", CELL_TIME, offsetof(struct op_row, mean_ps)},
    {"p50_ns", CELL_TIME, offsetof(struct op_row, p50_ps)},
    {"p99_ns", CELL_TIME, offsetof(struct op_row, p99_ps)},
    {"flops", CELL_NUMBER, offsetof(struct op_row, flops)},
    {"bytes", CELL_NUMBER, offsetof(struct op_row, bytes)},
    {"flops_per_s", CELL_NUMBER, offsetof(struct op_row, grade.flops_per_s)},
    {"bytes_per_s", CELL_NUMBER, offsetof(struct op_row, grade.bytes_per_s)},
    {"rematerialized_ns", CELL_TIME, offsetof(struct op_row, rematerialized_ps)},
    {"matrix_flops", CELL_NUMBER, offsetof(struct op_row, matrix_flops)},
    {"flops_source", CELL_TEXT, offsetof(struct op_row, flops_source)},
    {"bytes_source", CELL_TEXT, offsetof(struct op_row, bytes_source)},
    GRADE_COLUMNS(struct op_row),
};

static const char *const sides[] = {"device", "host", NULL};

static void finish_answer(struct request *request, const struct selection *selection, enum side side,
                          struct merged_totals merged, text_list notes)
{
    struct buffer *out = &request->body;
    site_totals totals = merged.totals;
    ops_add_notes(request->pool, totals, &notes);
    json_add_text(out, "side", sides[side]);
    json_add_bool(out, "has_host_ops", merged.has_host_ops);
    write_texts(out, "notes", notes);
    write_window(out, selection);
    if (totals.count == 0)
        write_unavailable(
            out, selection,
            side == SIDE_DEVICE
                ? NO_DEVICE_WORK
                : "The capture holds no framework operators. PyTorch records them with ProfilerActivity.CPU, and "
                  "TensorFlow with its host tracer. JAX compiles its operators away.");
    json_close(out, '}');
}

static const char *groups_of_op(struct pool *pool, const void *row)
{
    const struct op_row *op = row;
    return text_format(pool, "%s\n%s(%s)\n%s\n%s", op->category, op->module, op->program_id, op->scope, op->source);
}

void handle_ops(struct request *request)
{
    static const char *const groups[] = {"op", "category", "module", "scope", "source", NULL};
    struct selection selection = request_selection(request);
    enum op_group group = (enum op_group)request_choice(request, "group", groups);
    enum side side = (enum side)request_choice(request, "side", sides);
    bool matches_groups = request_choice(request, "match", (const char *const[]){"name", "groups", NULL}) == 1;
    struct reduction *reduction = reduction_new(request->pool, &selection);
    bool is_binned = group == GROUP_OP && selection.hosts.count >= FEWEST_BINNED_HOSTS;
    const struct op_durations *durations = is_binned ? reduce_durations(reduction, side) : NULL;
    struct merged_totals merged =
        reduce_totals(reduction, request_ceiling_inputs(request), side, group == GROUP_OP && !is_binned);
    struct op_table table = ops_group(request->pool, merged.totals, group);
    text_list notes = {0};
    if (is_binned) {
        durations_fill_rows(durations, &table);
        VEC_PUSH(request->pool, notes, BINNED_DURATIONS_NOTE);
    }
    struct table *rows = TABLE_OF(op_columns, table.rows, NULL);
    rows->more_text = matches_groups ? groups_of_op : NULL;
    if (!table_begin(request, "ops", rows))
        return;
    json_add_ns(&request->body, "self_ns", table.self_ps);
    finish_answer(request, &selection, side, merged, notes);
}

static void write_node(struct buffer *out, const char *key, struct fusions *fusions, const struct op_node *node,
                       wide_t all_ps) // NOLINT(misc-no-recursion): bounded
{
    json_open(out, key, '{');
    json_add_text(out, "name", node->name);
    json_add_text(out, "type", node->type);
    if (node->is_op)
        json_add_text_or_null(out, "program_id", node->costliest->site->program_id);
    json_add_ns(out, "self_ns", node->self_ps);
    json_add_number(out, "share", share_of(node->self_ps, all_ps));
    json_add_integer(out, "count", node->count);
    json_add_number(out, "flops", node->flops);
    json_add_number(out, "bytes", node->bytes);
    write_grade(out, &node->rating);
    json_add_text(out, "activity", activity_name(main_activity(node->activity_ps)));
    json_open(out, "children", '[');
    VEC_EACH (child, node->children)
        write_node(out, NULL, fusions, *child, all_ps);
    fused_ops fused = node->is_op ? fusions_find(fusions, node->costliest) : (fused_ops){0};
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
    enum tree_order order =
        (enum tree_order)request_choice(request, "by", (const char *const[]){"program", "scope", "source", NULL});
    enum side side = (enum side)request_choice(request, "side", sides);
    size_t most_ops = (size_t)request_integer(request, "limit", UINT32_MAX, 0, UINT32_MAX);
    struct reduction *reduction = reduction_new(request->pool, &selection);
    struct merged_totals merged = reduce_totals(reduction, request_ceiling_inputs(request), side, false);
    const struct op_node *root = op_tree_build(request->pool, merged.totals, order, most_ops);
    json_open(&request->body, NULL, '{');
    write_node(&request->body, "root", &(struct fusions){.reduction = reduction}, root, root->self_ps);
    finish_answer(request, &selection, side, merged, (text_list){0});
}

static const struct column shape_columns[] = {
    {"shapes", CELL_NAME, offsetof(struct card_part, name)},
    {"types", CELL_TEXT, offsetof(struct card_part, types)},
    {"count", CELL_COUNT, offsetof(struct card_part, count)},
    {"total_ns", CELL_TIME, offsetof(struct card_part, total_ps)},
};

static const struct column kernel_columns[] = {
    {"name", CELL_NAME, offsetof(struct card_part, name)},
    {"count", CELL_COUNT, offsetof(struct card_part, count)},
    {"total_ns", CELL_TIME, offsetof(struct card_part, total_ps)},
};

static const struct column bin_columns[] = {
    {"from_ns", CELL_TIME, offsetof(struct card_bin, from_ps)},
    {"to_ns", CELL_TIME, offsetof(struct card_bin, to_ps)},
    {"count", CELL_COUNT, offsetof(struct card_bin, count)},
    {"event", CELL_EVENT, offsetof(struct card_bin, example)},
};

static const struct column run_columns[] = {
    {"id", CELL_EVENT, offsetof(struct card_run, event)},
    {"host", CELL_NAME, offsetof(struct card_run, host)},
    {"device", CELL_TEXT, offsetof(struct card_run, device)},
    {"start_ns", CELL_TIME, offsetof(struct card_run, start_ps)},
    {"duration_ns", CELL_TIME, offsetof(struct card_run, duration_ps)},
};

static void write_card(struct buffer *out, const struct op_card *card)
{
    const struct site_total *costliest = card->row.costliest;
    table_write_cells(out, op_columns, COUNT_OF(op_columns), &card->row);
    json_add_text_or_null(out, "data_type", card->row.best_known->site->cost->data_type);
    json_add_text_or_null(out, "basis", card->row.best_known->site->cost->basis);
    double cost_ps = fmax(card->row.rating.flops_ps, fmax(card->row.rating.bytes_ps, card->row.rating.rated_ps));
    json_add_ns(out, "cost_ns", cost_ps > 0 ? (wide_t)cost_ps : TIME_UNKNOWN);
    json_add_number(out, "intensity", card->row.grade.intensity);
    json_add_text(out, "remedy", bound_remedy(rating_bound(&card->row.rating)));
    json_add_bool(out, "in_program", site_instruction(costliest->member->host, costliest->site));
    json_add_text(out, "hlo", site_hlo(out->pool, costliest->member->host, costliest->site));
    write_texts(out, "stack", site_stack(out->pool, costliest->member->host, costliest->site));
    table_write_rows(out, "shapes", TABLE_OF(shape_columns, card->shapes, NULL), SIZE_MAX);
    table_write_rows(out, "kernels", TABLE_OF(kernel_columns, card->kernels, NULL), SIZE_MAX);
    table_write_rows(out, "histogram", TABLE_OF(bin_columns, card->histogram, NULL), SIZE_MAX);
    instruction_list fused = fused_instructions(out->pool, costliest);
    json_open(out, "fused", '[');
    VEC_EACH (instruction, fused)
        json_add_text(out, NULL, instruction_text(out->pool, *instruction));
    json_close(out, ']');
}

void handle_op(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const char *name = request_required(request, "op"), *program_id = request_text(request, "program_id");
    enum side side = (enum side)request_choice(request, "side", sides);
    struct paging paging = table_paging(request);
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    size_t most_runs = paging.offset + paging.limit;
    struct op_card card;
    bool found = op_card_build(request->pool, &selection, inputs, side, name, program_id, most_runs, &card);
    if (!request_text(request, "side") && (!found || card.row.total_ps == 0)) {
        struct op_card on_host;
        if (op_card_build(request->pool, &selection, inputs, SIDE_HOST, name, program_id, most_runs, &on_host)) {
            card = on_host;
            side = SIDE_HOST;
            found = true;
        }
    }
    if (!found)
        fail(ERR_NOT_FOUND, "op: no op named \"%.200s\" ran in this program, scope and window. The ops view lists them",
             name);
    size_t total = card.run_count, first = MIN(paging.offset, total);
    struct table runs = {run_columns,
                         COUNT_OF(run_columns),
                         card.runs.items + first,
                         MIN(total - first, paging.limit),
                         sizeof *card.runs.items,
                         NULL,
                         NULL};
    if (paging.as_csv) {
        table_begin_paged(request, "runs", &runs, total);
        return;
    }
    json_open(out, NULL, '{');
    write_card(out, &card);
    json_open(out, "runs", '{');
    json_add_integer(out, "total", (int64_t)total);
    table_write_rows(out, "rows", &runs, SIZE_MAX);
    json_close(out, '}');
    json_add_text(out, "side", sides[side]);
    write_window(out, &selection);
    json_close(out, '}');
}
