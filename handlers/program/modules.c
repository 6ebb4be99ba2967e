/* modules.c - the `modules` and `stage_changes` views. */
#include "handlers/program/module_choice.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/program/stage_changes.h"

struct module_row {
    const char *name, *program_id, **stages;
    int64_t size_bytes;
    wide_t self_ps;
};

static const struct column module_columns[] = {
    {"name", CELL_NAME, offsetof(struct module_row, name)},
    {"program_id", CELL_TEXT, offsetof(struct module_row, program_id)},
    {"stages", CELL_NAMES, offsetof(struct module_row, stages)},
    {"size_bytes", CELL_COUNT, offsetof(struct module_row, size_bytes)},
    {"total_ns", CELL_TIME, offsetof(struct module_row, self_ps)},
};

void handle_modules(struct request *request)
{
    struct pool *pool = request->pool;
    struct selection selection = request_selection(request);
    module_list modules = list_modules(pool, &selection);
    if (modules.count)
        modules_rank(pool, &modules, selection_totals(pool, &selection, SIDE_DEVICE));
    VEC(struct module_row) rows = {0};
    VEC_EACH (module, modules) {
        const struct program_source *last = VEC_LAST(module->stages);
        const char **stages = NEW_ARRAY(pool, const char *, module->stages.count + 1);
        for (size_t i = 0; i < module->stages.count; i++)
            stages[i] = module->stages.items[i]->stage;
        VEC_PUSH(pool, rows,
                 (struct module_row){module->name, last->id, stages, (int64_t)last->bytes.size, module->self_ps});
    }
    if (!table_begin(request, "modules", TABLE_OF(module_columns, rows, NULL)))
        return;
    if (rows.count == 0)
        json_add_text(&request->body, "unavailable", NO_PROGRAMS);
    json_close(&request->body, '}');
}

static const struct column change_columns[] = {
    {"name", CELL_NAME, offsetof(struct stage_change, name)},
    {"from_count", CELL_COUNT, offsetof(struct stage_change, sides[0].count)},
    {"count", CELL_COUNT, offsetof(struct stage_change, sides[1].count)},
    {"change", CELL_COUNT, offsetof(struct stage_change, change)},
    {"fused_count", CELL_COUNT, offsetof(struct stage_change, sides[1].fused_count)},
    {"from_result_bytes", CELL_COUNT, offsetof(struct stage_change, sides[0].result_bytes)},
    {"result_bytes", CELL_COUNT, offsetof(struct stage_change, sides[1].result_bytes)},
};

void handle_stage_changes(struct request *request)
{
    struct buffer *out = &request->body;
    bool by_scope = request_choice(request, "group", (const char *const[]){"opcode", "scope", NULL});
    struct module_choice choice = choose_module(request);
    const struct program_source *from = NULL;
    stage_changes changes = {0};
    if (choice.module && choice.module->stages.count > 1) {
        const struct program_source *const *stages = choice.module->stages.items;
        from = choose_stage(request, choice.module, "from_stage", stages[0]);
        changes = compare_stages(request->pool, open_stage(choice.module, from), choice.program, by_scope);
    }
    if (!table_begin(request, "stage_changes", TABLE_OF(change_columns, changes, NULL)))
        return;
    if (write_module(out, &choice) && !from)
        json_add_text(out, "unavailable",
                      "There is only one stage of this program. Run with XLA_FLAGS=\"--xla_dump_to=FOLDER "
                      "--xla_dump_hlo_as_proto\" and open that folder. Add --xla_dump_hlo_pass_re=.* for every pass.");
    json_add_text(out, "from_stage", from ? from->stage : NULL);
    json_close(out, '}');
}
