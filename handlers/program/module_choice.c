#include "handlers/program/module_choice.h"

#include "handlers/selection_parameters.h"
#include "processing/aggregate/host_visit.h"
#include "processing/analysis/program/instruction_rows.h"
#include "processing/semantics/hlo/stage.h"

const struct parameter_spec module_parameter = {
    .name = "module",
    .type = PARAMETER_TEXT,
    .meaning =
        "A name such as `jit_f(12)`, a program's id, or a name without the id, which means the costliest of that name.",
    .group = "program",
    .default_note = "the main module",
};

const struct parameter_spec stage_parameter = {
    .name = "stage",
    .type = PARAMETER_TEXT,
    .meaning = "A stage of compilation, as in `stages`.",
    .group = "program",
    .default_note = "the last stage",
};

static site_totals choice_totals(struct pool *pool, struct module_choice *choice)
{
    if (!choice->has_totals)
        choice->totals = modules_op_totals(pool, &choice->selection);
    choice->has_totals = true;
    return choice->totals;
}

const struct program_source *choose_stage(const struct request *request, const struct module *module,
                                          const struct parameter_spec *spec, const struct program_source *fallback)
{
    const char *stage = parameter_text(request, spec);
    if (!stage)
        return fallback;
    VEC_EACH (source, module->stages)
        if (text_is((*source)->stage, stage))
            return *source;
    fail(ERR_NOT_FOUND, "%s: %.200s has no stage \"%.200s\". The view `modules` lists those there are", spec->name,
         module->name, stage);
}

const struct program *open_stage(const struct module *module, const struct program_source *source)
{
    const struct program *program = module_open(module, source);
    const char *file = source->path ? source->path : module->member->file_name;
    const struct error *failure = program ? NULL : module_failure(module, source);
    if (failure)
        fail(failure->code, "%.1000s: %.1000s", file, failure->message);
    if (!program)
        fail(ERR_CORRUPT,
             "%.1000s: the HLO of %.200s is empty, cut short, damaged or unreadable. Copy or record it again", file,
             module->name);
    return program;
}

struct module_choice choose_module(const struct request *request)
{
    struct pool *pool = request->pool;
    struct module_choice choice = {.selection = request_selection(request)};
    module_list modules = modules_list(pool, &choice.selection);
    const char *key = parameter_text(request, &module_parameter);
    if (modules.count == 0)
        return choice;
    choice.module = key ? modules_find(modules, key) : NULL;
    if (key && !choice.module)
        fail(ERR_NOT_FOUND,
             "module: there is no HLO for \"%.200s\". The view `modules` lists the programs that have it. To get all, "
             "run with XLA_FLAGS=\"--xla_dump_to=FOLDER\" and put those files beside the "
             "capture",
             key);
    /* Ranking needs the ops' times, so it is done only if several modules could be meant. */
    if (!key || (!text_is(key, choice.module->name) && text_is(key, VEC_LAST(choice.module->stages)->name))) {
        if (modules.count > 1)
            modules_rank(pool, &modules, choice_totals(pool, &choice));
        choice.module = key ? modules_find(modules, key) : &modules.items[0];
    }
    choice.source = choose_stage(request, choice.module, &stage_parameter, VEC_LAST(choice.module->stages));
    choice.program = open_stage(choice.module, choice.source);
    return choice;
}

struct mesh_axis_namer choice_axis_namer(struct pool *pool, const struct module_choice *choice)
{
    return (struct mesh_axis_namer){.pool = pool,
                                    .host = member_hold(choice->module->session, choice->module->member),
                                    .program = choice->program,
                                    .program_id = choice->source->id};
}

const struct instruction_time *choice_times(struct pool *pool, struct module_choice *choice)
{
    bool ran = hlo_stage_is_final(choice->source->stage);
    return module_times(pool, choice->module, choice->program, ran ? choice_totals(pool, choice) : (site_totals){0});
}

const struct instruction *choose_instruction(const struct request *request, const struct parameter_spec *spec,
                                             const struct module_choice *choice)
{
    const char *name = parameter_text(request, spec);
    if (!name)
        return NULL;
    name += name[0] == '%';
    const struct instruction *instruction = instruction_find(choice->program, name);
    if (!instruction)
        fail(ERR_NOT_FOUND,
             "op: %.200s has no instruction \"%.200s\" at this stage. The view `instructions` lists them",
             choice->module->name, name);
    return instruction;
}

bool write_module(struct buffer *out, const struct module_choice *choice)
{
    if (!choice->module) {
        json_add_text(out, "unavailable", NO_PROGRAMS);
        return false;
    }
    json_add_text(out, "module", choice->module->name);
    json_add_text_or_null(out, "program_id", choice->source->id);
    json_add_text(out, "stage", choice->source->stage);
    json_add_text(out, "problem", choice->program->problem);
    json_open(out, "stages", '[');
    VEC_EACH (source, choice->module->stages)
        json_add_text(out, NULL, (*source)->stage);
    json_close(out, ']');
    return true;
}
