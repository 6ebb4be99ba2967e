#include "processing/analysis/program/modules.h"

#include <stdlib.h>

#include "processing/base/sort.h"

enum { MOST_STEPS_TO_A_USER = 4 };

static int stage_rank(const char *stage)
{
    return text_is(stage, "before_optimizations") ? 0 : text_is(stage, FINAL_STAGE) ? 3 : is_digit(*stage) ? 1 : 2;
}

static int by_stage(const void *left, const void *right)
{
    const char *a = (*(const struct program_source *const *)left)->stage;
    const char *b = (*(const struct program_source *const *)right)->stage;
    return stage_rank(a) != stage_rank(b) ? COMPARE(stage_rank(a), stage_rank(b)) : text_compare_natural(a, b);
}

static int by_weight(const void *left, const void *right)
{
    const struct module *a = left, *b = right;
    int order = COMPARE(b->self_ps, a->self_ps);
    order = order ? order : COMPARE(VEC_LAST(b->stages)->bytes.size, VEC_LAST(a->stages)->bytes.size);
    order = order ? order : text_compare_natural(a->name, b->name);
    return order ? order : strcmp(a->name, b->name);
}

module_list list_modules(struct pool *pool, const struct selection *selection)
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
    VEC_SORT(modules, by_weight);
    return modules;
}

/* Ops name their program by its id or, in older captures, by its name alone. */
static uint64_t program_key(const char *id, const char *name)
{
    return *id ? hash_text(id, 0) : hash_text(name, 1);
}

static bool runs_site(const struct program_source *source, const struct op_site *site)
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
        if (module && runs_site(VEC_LAST(module->stages), total->site))
            module->self_ps = MAX(module->self_ps, 0) + total->self_ps;
    }
    VEC_SORT(*modules, by_weight);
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

const struct measured *module_times(struct pool *pool, const struct module *module, const struct program *program,
                                    site_totals totals)
{
    struct measured *times = NEW_ARRAY(pool, struct measured, program->instruction_count);
    VEC_EACH (total, totals) {
        const struct instruction *instruction =
            runs_site(VEC_LAST(module->stages), total->site) ? program_instruction(program, total->site->name) : NULL;
        if (instruction) {
            times[instruction->index].self_ps += total->self_ps;
            times[instruction->index].total_ps += total->total_ps;
            times[instruction->index].count += total->count;
        }
    }
    return times;
}

static int arithmetic_rank(const struct instruction *instruction)
{
    if (instruction_is_fused(instruction))
        return 0;
    bool multiplies = text_is(instruction->opcode, "dot") || text_is(instruction->opcode, "convolution") ||
                      text_starts(instruction->detail, "__cu");
    return multiplies ? 3 : text_is(instruction->opcode, "fusion") ? 2 : instruction->in_entry;
}

const struct instruction *hottest_instruction(const struct program *program, const struct measured *times)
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

struct provenance instruction_provenance(struct pool *pool, const struct instruction *instruction)
{
    bool has_inside = instruction->called.count && (instruction->wrapped || text_is(instruction->opcode, "fusion"));
    const struct instruction *inside = has_inside ? instruction->called.items[0]->root : instruction;
    const char *op_name = *instruction->op_name ? instruction->op_name : inside->op_name;
    const char *name = text_copy(pool, (struct str){op_name, strcspn(op_name, "#;")}), *rest = name;
    struct str last = {name, 0};
    for (struct str part; (part = scope_take_name(&rest)).size;)
        last = part;
    return (struct provenance){text_copy(pool, (struct str){name, (size_t)MAX(last.data - name - 1, 0)}),
                               text_copy(pool, last), *instruction->source ? instruction->source : inside->source,
                               NULL};
}

struct provenance value_provenance(struct pool *pool, const struct value *value)
{
    const struct instruction *maker = value->instruction;
    if (*value->index && maker->called.count && text_is(maker->opcode, "fusion")) {
        const struct instruction *root = maker->called.items[0]->root;
        size_t part = strtoul(value->index + 1, NULL, 10);
        if (text_is(root->opcode, "tuple") && part < root->operands.count && *root->operands.items[part]->op_name)
            maker = root->operands.items[part];
    }
    struct provenance from = instruction_provenance(pool, maker);
    const struct instruction *user = value->instruction;
    bool is_named = *from.framework_op || text_is(user->opcode, "parameter");
    for (int step = 0; !is_named && step < MOST_STEPS_TO_A_USER && user->users.count; step++) {
        user = user->users.items[0];
        struct provenance borrowed = instruction_provenance(pool, user);
        if (*borrowed.framework_op)
            return (struct provenance){borrowed.scope, borrowed.framework_op, borrowed.source, user->name};
        if (user->shape->is_tuple && user->users.count > 1)
            break; /* which of them takes this value is not known */
    }
    return from;
}
