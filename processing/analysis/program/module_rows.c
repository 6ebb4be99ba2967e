#include "processing/analysis/program/module_rows.h"

module_rows module_rows_build(struct pool *pool, const struct selection *selection)
{
    module_list modules = modules_list(pool, selection);
    if (modules.count)
        modules_rank(pool, &modules, modules_op_totals(pool, selection));
    module_rows rows = {0};
    VEC_EACH (module, modules) {
        const struct program_source *last = VEC_LAST(module->stages);
        const char **stages = NEW_ARRAY(pool, const char *, module->stages.count + 1);
        for (size_t i = 0; i < module->stages.count; i++)
            stages[i] = module->stages.items[i]->stage;
        VEC_PUSH(pool, rows,
                 (struct module_row){module->name, last->id, stages, (int64_t)last->bytes.size, module->self_ps});
    }
    return rows;
}
