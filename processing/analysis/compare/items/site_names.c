#include "processing/analysis/compare/items/site_names.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/semantics/ops/stable_names.h"

enum { MAX_SCOPE_BYTES = 2000 };

static const char *stable_scope(struct pool *pool, const struct op_site *site)
{
    struct buffer out = {.pool = pool};
    const char *rest = text_shorten(pool, site->scope, MAX_SCOPE_BYTES);
    for (struct str name; (name = scope_take_name(&rest)).size;) {
        if (!out.size && scope_starts_with_jit(name.data))
            continue;
        if (site->origin == SITE_OPERATOR && scope_name_is_compilers(name))
            continue;
        name = site->origin == SITE_OPERATOR ? module_name_without_instance(name) : name;
        buffer_add_text(&out, out.size ? "/" : "");
        for (size_t i = 0; i < name.size; i++)
            if (!is_digit(name.data[i]) || !out.size || out.data[out.size - 1] != '#')
                buffer_add_char(&out, name.data[i]);
    }
    return buffer_text(&out);
}

const char *site_shape(struct pool *pool, const struct host *host, const struct op_site *site)
{
    if (site->origin == SITE_OPERATOR && site->label) {
        const char *shapes = stable_input_shapes(pool, site->label->name, site->label->facts[FACT_SHAPES]);
        return *shapes && *site->precision ? text_format(pool, "%s %s", site->precision, shapes) : shapes;
    }
    const char *hlo = site->origin == SITE_HLO ? site_hlo(pool, host, site) : NULL;
    /* A product's result does not show what it sums over, so its operands are added. Other ops' operands change with
     * each fusion. */
    return hlo ? stable_hlo_shapes(pool, hlo, site->cost->matrix_flops > 0) : "";
}

static const char *stable_kind(struct pool *pool, const struct op_site *site)
{
    if (site->origin != SITE_HLO)
        return name_without_number(pool, *site->framework_op ? site->framework_op : site->name);
    /* Collectives that the compiler has combined list all their origins, in brackets. */
    bool is_named = *site->framework_op && *site->framework_op != '(';
    const char *op = name_without_number(pool, is_named ? site->framework_op : site->name);
    return !*site->category || text_is(op, site->category) ? op : text_format(pool, "%s (%s)", op, site->category);
}

/* XLA may put a fusion inside a fusion, but no deeper than a few levels. */
static void add_operations(struct pool *pool, const struct instruction *instruction, int levels, text_list *operations)
{
    const char *operation = hlo_operation(instruction->opcode, instruction->op_name, false);
    if (operation)
        VEC_PUSH(pool, *operations, operation);
    if (instruction->op == HLO_FUSION && instruction->called.count && levels > 0)
        VEC_EACH (part, instruction->called.items[0]->instructions)
            add_operations(pool, part, levels - 1, operations);
}

static struct op_contents site_contents(struct pool *pool, const struct host *host, const struct op_site *site)
{
    enum { FUSION_LEVELS = 3 };
    if (site->origin != SITE_HLO)
        return operator_contents(pool, site->name);
    text_list operations = {0};
    if (hlo_category_is_fusion(site->category)) {
        const struct instruction *instruction = site_instruction(host, site);
        if (!instruction)
            return (struct op_contents){PACKING_OPAQUE, ""};
        add_operations(pool, instruction, FUSION_LEVELS, &operations);
    } else {
        bool is_product = site->cost->matrix_flops > 0 && !site->cost->is_opaque;
        const char *operation = hlo_operation(site->category, site->framework_op, is_product);
        if (operation)
            VEC_PUSH(pool, operations, operation);
    }
    return op_contents_of(pool, operations);
}

struct stable_names_task {
    struct pool *pool;
    const struct host *host;
    struct stable_name *names;
};

static void name_sites(void *context, size_t first, size_t end)
{
    const struct stable_names_task *task = context;
    const struct op_site *const *sites = host_attribution(task->host)->sites.items;
    struct pool *texts = pool_new(task->pool), *scratch = pool_new(task->pool);
    for (size_t i = first; i < end; i++) {
        struct op_contents contents = site_contents(scratch, task->host, sites[i]);
        contents.operations = text_copy(texts, str_of(contents.operations));
        task->names[i] =
            (struct stable_name){text_copy(texts, str_of(stable_scope(scratch, sites[i]))),
                                 text_copy(texts, str_of(stable_kind(scratch, sites[i]))),
                                 text_copy(texts, str_of(site_shape(scratch, task->host, sites[i]))), contents};
    }
    pool_free(scratch);
}

static void *build_stable_names(struct pool *pool, const void *host)
{
    size_t count = host_attribution(host)->sites.count;
    struct stable_names_task task = {pool, host, NEW_ARRAY(pool, struct stable_name, count)};
    parallel_for_ranges(count, name_sites, &task);
    return task.names;
}

const struct stable_name *host_stable_names(const struct host *host)
{
    return host_memoize(host, build_stable_names);
}
