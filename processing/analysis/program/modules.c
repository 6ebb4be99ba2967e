#include "processing/analysis/program/modules.h"

#include "processing/base/sort.h"
#include "processing/semantics/hlo/stage.h"

static int by_stage(const void *left, const void *right)
{
    const char *a = (*(const struct program_source *const *)left)->stage;
    const char *b = (*(const struct program_source *const *)right)->stage;
    return hlo_stage_compare(a, b);
}

static int by_time_then_size(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    int order = COMPARE(b->self_ps, a->self_ps);
    order = order ? order : COMPARE(VEC_LAST(b->stages)->bytes.size, VEC_LAST(a->stages)->bytes.size);
    order = order ? order : text_compare_natural(a->name, b->name);
    return order ? order : strcmp(a->name, b->name);
}

module_list modules_list(struct pool *pool, const struct selection *selection)
{
    module_list modules = {0};
    struct map numbers = {0};
    VEC_EACH (member, selection->hosts)
        VEC_EACH (source, (*member)->host->programs) {
            size_t number = map_number(pool, &numbers, hash_text(source->name, hash_text(source->id, 0)));
            if (number >= modules.count)
                VEC_PUSH(pool, modules,
                         (struct module){.name = *source->id ? text_format(pool, "%s(%s)", source->name, source->id)
                                                             : source->name,
                                         .member = *member,
                                         .self_ps = TIME_UNKNOWN});
            if (modules.items[number].member == *member)
                VEC_PUSH(pool, modules.items[number].stages, source);
        }
    VEC_EACH (module, modules)
        VEC_SORT(module->stages, by_stage);
    VEC_SORT(modules, by_time_then_size);
    return modules;
}

/* Ops name their program by its id or, in older captures, by its name alone. */
static uint64_t program_key(const char *id, const char *name)
{
    return *id ? hash_text(id, 0) : hash_text(name, 1);
}

/* Whether the op belongs to the program. A dump from another run may use the same id, so a program in a file of its own
 * must match by name too. */
static bool program_has_op(const struct program_source *source, const struct op_site *site)
{
    if (site->origin != SITE_HLO || (*site->module && source->path && !text_is(site->module, source->name)))
        return false;
    return *site->program_id ? text_is(site->program_id, source->id) : text_is(site->module, source->name);
}

void modules_rank(struct pool *pool, module_list *modules, site_totals totals)
{
    struct map by_key = {0};
    VEC_EACH (module, *modules) {
        const struct program_source *source = VEC_LAST(module->stages);
        for (int named = 0; named <= 1; named++) {
            struct map_slot *slot = map_claim(pool, &by_key, program_key(named ? "" : source->id, source->name));
            slot->pointer = slot->pointer ? slot->pointer : module;
        }
    }
    VEC_EACH (total, totals) {
        struct module *module = map_get_pointer(&by_key, program_key(total->site->program_id, total->site->module));
        if (module && program_has_op(VEC_LAST(module->stages), total->site))
            module->self_ps = MAX(module->self_ps, 0) + total->self_ps;
    }
    VEC_SORT(*modules, by_time_then_size);
}

const struct module *modules_find(module_list modules, const char *key)
{
    for (int exactness = 0; exactness < 3 && *key; exactness++)
        VEC_EACH (module, modules) {
            const struct program_source *source = VEC_LAST(module->stages);
            if (text_is(key, (const char *[]){module->name, source->id, source->name}[exactness]))
                return module;
        }
    return NULL;
}

const struct instruction_time *module_times(struct pool *pool, const struct module *module,
                                            const struct program *program, site_totals totals)
{
    struct instruction_time *times = NEW_ARRAY(pool, struct instruction_time, program->instruction_count);
    VEC_EACH (total, totals) {
        const struct instruction *instruction = program_has_op(VEC_LAST(module->stages), total->site)
                                                    ? program_instruction(program, total->site->name)
                                                    : NULL;
        if (instruction) {
            times[instruction->index].self_ps += total->self_ps;
            times[instruction->index].total_ps += total->total_ps;
            times[instruction->index].count += total->count;
        }
    }
    return times;
}

/* How likely an instruction is to be slow, for programs without measurements. */
static int arithmetic_rank(const struct instruction *instruction)
{
    if (instruction_is_fused(instruction))
        return 0;
    bool multiplies =
        instruction_has(instruction, HLO_DENSE_PRODUCT) || hlo_target_is_cuda_library(instruction->target);
    return multiplies ? 3 : instruction->op == HLO_FUSION ? 2 : instruction->in_entry;
}

const struct instruction *hottest_instruction(const struct program *program, const struct instruction_time *times)
{
    const struct instruction *best = program->entry->root;
    VEC_EACH (computation, program->computations)
        VEC_EACH (each, computation->instructions) {
            int order = COMPARE(times[each->index].self_ps, times[best->index].self_ps);
            order = order ? order : COMPARE(arithmetic_rank(each), arithmetic_rank(best));
            if (order > 0 || (order == 0 && each->shape->bytes > best->shape->bytes))
                best = each;
        }
    return best;
}
