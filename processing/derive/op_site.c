#include "processing/derive/op_site.h"

#include "processing/derive/cost/stated.h"
#include "processing/derive/cost/xla.h"
#include "processing/semantics/cost/torch.h"

struct str scope_take_name(const char **scope)
{
    const char *from = *scope + strspn(*scope, "/"), *at = from;
    for (int depth = 0; *at && (*at != '/' || depth > 0); at++)
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    *scope = at;
    return str_between(from, at);
}

static const char *first_of(const char *a, const char *b)
{
    return *a ? a : b;
}

/* "a/b/c:Type#key=value#" or "a/b/c;a/b/d" gives the scope "a/b" and the op "c". Returns the type. */
static const char *set_framework_name(struct pool *pool, struct op_site *site, const char *full_name)
{
    char *name = text_copy(pool, (struct str){full_name, strcspn(full_name, "#;")}), *colon = strrchr(name, ':');
    const char *type = "";
    if (colon && !strpbrk(colon, "/)]") && (colon == name || colon[-1] != ':')) {
        *colon = '\0';
        type = colon + 1;
    }
    struct str last = {name, 0};
    const char *rest = name;
    for (struct str part; (part = scope_take_name(&rest)).size;)
        last = part;
    site->scope = text_copy(pool, (struct str){name, (size_t)MAX(last.data - name - 1, 0)});
    site->framework_op = text_copy(pool, last);
    site->rematerialized |= strstr(name, "rematted_computation") != NULL;
    return type;
}

static const char *framework_name_in(const struct label *label)
{
    const char *name = label->facts[FACT_FRAMEWORK_OP];
    if (!*name || text_starts(name, "XlaModule"))
        name = label->facts[FACT_OP_NAME];
    return name[0] == '#' || text_starts(name, "XlaModule") ? "" : name;
}

bool site_is_in_label(const struct label *label)
{
    return *label->facts[FACT_HLO_OP] || *framework_name_in(label);
}

/* The element type of the first array in a shape or a list of operands. */
static const char *first_type(struct pool *pool, const char *shape)
{
    shape += strspn(shape, "( ");
    size_t size = strspn(shape, "abcdefghijklmnopqrstuvwxyz0123456789");
    return shape[size] == '[' ? text_copy(pool, (struct str){shape, size}) : "";
}

/* A matrix product counts under the type of its operands, since it often accumulates in a wider one. */
static bool multiplies_matrices(const char *category)
{
    return text_has_one_of(category, (const char *const[]){"dot", "convolution", "gemm", "custom", NULL});
}

static const char *precision_in_text(struct pool *pool, const char *hlo, const char *category)
{
    const char *result = hlo[0] == '%' ? strstr(hlo, " = ") : NULL;
    if (!result)
        return "";
    result += 3;
    const char *at = result;
    for (int depth = 0; *at && (*at != ' ' || depth > 0); at++)
        depth += (*at == '(') - (*at == ')');
    const char *operands = multiplies_matrices(category) ? strchr(at, '(') : NULL;
    const char *type = operands ? first_type(pool, operands) : "";
    return strchr(type, 'f') ? type : first_type(pool, result);
}

/* The matrix product inside a fusion, or the instruction itself. */
static const struct instruction *main_part(const struct instruction *instruction)
{
    if (text_is(instruction->opcode, "fusion") && instruction->called.count)
        VEC_EACH (part, instruction->called.items[0]->instructions)
            if (text_is(part->opcode, "dot") || text_is(part->opcode, "convolution"))
                return part;
    return instruction;
}

static const char *category_of(struct pool *pool, const struct instruction *instruction)
{
    const char *detail = instruction->detail;
    if (main_part(instruction) != instruction)
        return text_format(pool, "%s fusion", main_part(instruction)->opcode);
    if (text_is(instruction->opcode, "fusion") && detail[0] == 'k' && detail[1])
        return text_format(pool, "%c%s fusion", detail[1] | 0x20, detail + 2);
    if (text_is(instruction->opcode, "custom-call") && text_starts(detail, "__cublas"))
        return "library gemm";
    if (text_is(instruction->opcode, "custom-call") && text_starts(detail, "__cudnn$conv"))
        return "library convolution";
    if (text_is(instruction->opcode, "custom-call") &&
        (text_starts(detail, "__cudnn$fmha") || text_starts(detail, "te_fused_attn")))
        return "library attention";
    return instruction->opcode;
}

static void add_instruction(struct pool *pool, struct op_site *site, const struct instruction *instruction)
{
    const struct instruction *part = main_part(instruction);
    site->category = category_of(pool, instruction);
    site->source = first_of(site->source, first_of(instruction->source, part->source));
    if (multiplies_matrices(part->opcode) && part->operands.count)
        site->precision = first_type(pool, part->operands.items[0]->shape->text);
    if (!strchr(site->precision, 'f'))
        site->precision = first_type(pool, instruction->shape->text);
    if (!*site->framework_op)
        set_framework_name(pool, site, first_of(instruction->op_name, part->op_name));
}

/* Kernels of a command buffer all carry the buffer's name, but each is named after its own instruction. */
static const struct instruction *trace_back(struct pool *pool, const struct program *program, struct op_site *site)
{
    const char *kernel = site->label->name;
    if (text_ends_any_case(kernel, ".kd"))
        kernel = text_copy(pool, (struct str){kernel, strlen(kernel) - 3});
    const struct instruction *instruction = program_instruction(program, kernel);
    site->in_graph = !instruction;
    site->from_graph = instruction;
    site->scope = site->framework_op = "";
    if (instruction)
        site->name = instruction->name;
    else
        site->category = "command buffer";
    return instruction;
}

struct op_site site_unclaimed(const char *name, const char *category)
{
    static const struct cost none = {.flops = NAN,
                                     .matrix_flops = NAN,
                                     .bytes = NAN,
                                     .level_bytes = {NAN, NAN, NAN, NAN},
                                     .link_bytes = NAN,
                                     .data_type = "",
                                     .basis = "No op claims this work, so its shapes are unknown."};
    return (struct op_site){.name = name,
                            .program_id = "",
                            .module = "",
                            .category = category,
                            .scope = "",
                            .framework_op = "",
                            .source = "",
                            .precision = "",
                            .cost = &none,
                            .origin = SITE_UNCLAIMED,
                            .activity = ACTIVITY_COMPUTE};
}

void site_set_cost(struct pool *pool, struct op_site *site, struct cost cost)
{
    struct cost *kept = NEW(pool, struct cost);
    *kept = cost;
    site->cost = kept;
}

/* What the file states wins, but a library's product that it calls free is not. */
static struct cost find_cost(struct pool *pool, const struct host *host, const struct op_site *site)
{
    const struct label *label = site->label;
    struct cost stated = stated_cost(pool, label, site->name, first_of(label->facts[FACT_LONG_NAME], label->name));
    bool is_on_stream = label->kind != KIND_OP;
    if (stated.flops > 0 || ((cost_is_known(&stated) || stated.is_opaque) && !is_on_stream))
        return stated;
    const struct instruction *instruction = site_instruction(host, site);
    if (instruction && !is_on_stream && !instruction->in_entry && text_is(instruction->opcode, "sort"))
        return cost_unknown("In a loop on a CPU, a sort cannot be told from the copies that bear its name.");
    struct cost computed = instruction ? xla_cost(pool, instruction, is_on_stream ? label->name : NULL) : stated;
    if (cost_is_known(&stated) && !(computed.matrix_flops > 0))
        return stated;
    if (!instruction && !stated.is_opaque)
        computed.basis = site->in_graph ? "It ran in a command buffer, and could not be traced back to an op."
                                        : "The capture holds no HLO for it, and states no cost.";
    computed.crosses_host |= label->kind == KIND_COPY && copy_crosses_host(label->name) && !(computed.flops > 0);
    return computed;
}

struct op_site site_from_label(struct pool *pool, const struct host *host, const struct label *label)
{
    const char *const *facts = label->facts;
    struct op_site site =
        site_unclaimed(label->kind == KIND_OP ? label->name : facts[FACT_HLO_OP], facts[FACT_HLO_CATEGORY]);
    site.origin = SITE_HLO;
    site.label = label;
    site.activity = label->activity;
    site.program_id = facts[FACT_PROGRAM];
    site.module = facts[FACT_MODULE];
    site.source = facts[FACT_SOURCE];
    if (site.name[0] == '%') /* the whole line of HLO, with no short name beside it */
        site.name = text_copy(pool, (struct str){site.name + 1, strcspn(site.name + 1, " ")});
    const char *type = set_framework_name(pool, &site, framework_name_in(label));
    if (!*site.name) {
        site.origin = SITE_OPERATOR;
        site.name = *site.scope ? text_format(pool, "%s/%s", site.scope, site.framework_op) : site.framework_op;
        site.category = first_of(type, kind_name(label->kind));
        site.framework_op = first_of(type, site.framework_op);
        struct cost stated = stated_cost(pool, label, site.name, "");
        site_set_cost(pool, &site, cost_is_known(&stated) ? stated : cost_unknown(NO_TENSORFLOW_COST));
        return site;
    }
    site.precision = precision_in_text(pool, first_of(facts[FACT_LONG_NAME], label->name), site.category);
    site.rematerialized |= strstr(site.name, ".remat") != NULL;
    if (!*site.category) {
        const struct program *program = host_program(host, site.program_id, site.module);
        bool in_graph = text_starts(site.name, "command_buffer") || text_starts(site.name, "cuda_graph");
        const struct instruction *instruction =
            in_graph ? trace_back(pool, program, &site) : program_instruction(program, site.name);
        if (instruction)
            add_instruction(pool, &site, instruction);
    }
    if (!*site.category)
        site.category = text_copy(pool, (struct str){site.name, strcspn(site.name, ".")});
    VEC_EACH (source, host->programs)
        if (!*site.module && text_is(source->id, site.program_id))
            site.module = source->name;
    site_set_cost(pool, &site, find_cost(pool, host, &site));
    return site;
}

void site_place(struct pool *pool, struct op_site *site, const struct call *python, const struct call *annotation)
{
    site->python = python;
    site->scope = call_scope(pool, python, annotation);
    site->source = call_source(pool, python);
}

static const char *precision_of_inputs(const char *types)
{
    static const char *const names[][2] = {{"Float8", "f8"},     {"BFloat16", "bf16"},  {"Half", "f16"},
                                           {"\"float\"", "f32"}, {"\"double\"", "f64"}, {"long", "s64"},
                                           {"\"int\"", "s32"},   {"\"bool\"", "pred"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(types, names[i][0]))
            return names[i][1];
    return "";
}

static const char *operator_category(const char *name)
{
    static const struct {
        const char *category, *parts[12];
    } kinds[] = {
        {"attention", {"attention", "Attention", "attn"}},
        {"matrix product", {"::mm", "addmm", "bmm", "matmul", "linear", "gemm", "_scaled_mm", "einsum"}},
        {"convolution", {"conv1d", "conv2d", "conv3d", "convolution"}},
        {"normalisation", {"_norm", "softmax"}},
        {"copy", {"copy", "::to", "clone", "contiguous", "::cat", "::stack"}},
        {"indexing", {"index", "embedding", "gather", "scatter", "masked_"}},
        {"reduction", {"::sum", "::mean", "::max", "::min", "argm", "pool", "topk", "sort", "::all", "::any"}},
        {"autograd", {"autograd::", "Backward"}},
        {"other tensor op", {"aten::"}},
    };
    /* torch.compile names a kernel after all that was split up to make it, products that run elsewhere included. */
    if (text_starts(name, "triton_poi_") || text_starts(name, "triton_for_"))
        return "generated pointwise";
    if (text_starts(name, "triton_red_") || text_starts(name, "triton_per_"))
        return "generated reduction";
    if (text_starts(name, "triton_tem_"))
        return strstr(name, "attention") ? "attention" : strstr(name, "convolution") ? "convolution" : "matrix product";
    name += text_starts(name, "fbgemm::") ? strlen("fbgemm") : 0; /* mostly embeddings, despite its name */
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_has_one_of(name, kinds[i].parts))
            return kinds[i].category;
    return "custom operator";
}

struct op_site site_from_operator(struct pool *pool, const struct label *label, const struct call *python,
                                  const struct call *annotation)
{
    struct op_site site = site_unclaimed(label->name, label->name);
    site.origin = SITE_OPERATOR;
    site.label = label;
    site.activity = label->activity;
    if (*label->facts[FACT_LONG_NAME]) {
        set_framework_name(pool, &site, label->facts[FACT_LONG_NAME]);
        site.name = *site.scope ? text_format(pool, "%s/%s", site.scope, site.framework_op) : site.framework_op;
    } else {
        site.category = label->activity == ACTIVITY_COMMUNICATION ? "communication" : operator_category(label->name);
        site_place(pool, &site, python, annotation);
    }
    site.framework_op = label->name;

    site.precision = precision_of_inputs(label->facts[FACT_TYPES]);
    site.rematerialized |= python && python->recomputes;
    return site;
}

const struct instruction *site_instruction(const struct host *host, const struct op_site *site)
{
    if (site->origin != SITE_HLO)
        return NULL;
    return program_instruction(host_program(host, site->program_id, site->module), site->name);
}

const char *site_hlo(struct pool *pool, const struct host *host, const struct op_site *site)
{
    const char *own = site->label ? first_of(site->label->facts[FACT_LONG_NAME], site->label->name) : "";
    if (own[0] == '%')
        return own;
    const struct instruction *instruction = site_instruction(host, site);
    return instruction ? instruction_text(pool, instruction) : NULL;
}

text_list site_stack(struct pool *pool, const struct host *host, const struct op_site *site)
{
    text_list stack = {0};
    for (const struct call *call = site->python; call; call = call->caller)
        VEC_PUSH(pool, stack, call->label->name);
    const struct instruction *instruction = site_instruction(host, site);
    int32_t number = instruction ? (instruction->frame ? instruction->frame : main_part(instruction)->frame) : 0;
    while (number) {
        const struct stack_frame *frame = &host_program(host, site->program_id, site->module)->frames.items[number - 1];
        VEC_PUSH(pool, stack, text_format(pool, "%s:%d %s", frame->file, frame->line, frame->function));
        number = frame->parent;
    }
    bool has_frames = stack.count > 0;
    for (const char *at = site->label && !has_frames ? site->label->facts[FACT_STACK] : ""; *at;) {
        size_t size = strcspn(at, "\n;");
        if (size)
            VEC_PUSH(pool, stack, text_copy(pool, (struct str){at, size}));
        at += size + (at[size] != '\0');
    }
    if (stack.count == 0 && *site->source)
        VEC_PUSH(pool, stack, site->source);
    return stack;
}
