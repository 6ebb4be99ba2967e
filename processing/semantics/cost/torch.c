#include "processing/semantics/cost/torch.h"

#include "processing/semantics/cost/torch_attention.h"
#include "processing/semantics/cost/torch_irregular.h"
#include "processing/semantics/cost/torch_products.h"
#include "processing/semantics/cost/torch_single_pass.h"
#include "processing/semantics/name_match.h"

/* An operator's name without "aten::", "_foreach_" and the underscore of the variant that works in place. */
struct operator_stem {
    char text[80];
    bool is_aten, in_place;
};

static struct operator_stem stem_of(const char *name)
{
    struct operator_stem stem = {.is_aten = text_starts(name, "aten::")};
    name += stem.is_aten ? strlen("aten::") : 0;
    name += text_starts(name, "_foreach_") ? strlen("_foreach_") : 0;
    size_t size = strlen(name);
    stem.in_place = size > 0 && name[size - 1] == '_';
    if (size < sizeof stem.text && (stem.is_aten || strstr(name, "::")))
        memcpy(stem.text, name, size - stem.in_place);
    return stem;
}

/* torch.compile names a kernel after the operators in it. A kernel that indexes touches only part of its buffers. */
static bool is_generated_pass(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("triton_poi_", "triton_red_", "triton_per_")) &&
           !text_has_one_of(name, NAME_LIST("embedding", "index", "gather", "scatter", "slice", "select", "cat",
                                            "split", "nll_loss"));
}

static bool is_generated_from_template(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("triton_tem_", "triton_flex_"));
}

bool torch_has_cost(struct event_texts op)
{
    struct operator_stem stem = stem_of(op.name);
    return *op.facts[FACT_FLOPS] ||
           (*op.facts[FACT_SHAPES] &&
            (torch_is_single_pass(stem.text) || torch_is_product(stem.text) || torch_is_irregular(stem.text) ||
             is_generated_pass(op.name) || is_generated_from_template(op.name)));
}

bool torch_needs_neighbours(struct event_texts op)
{
    return strstr(op.name, "conv") && !*op.facts[FACT_CONCRETE_INPUTS];
}

struct cost torch_no_cost(struct event_texts op)
{
    if (*op.facts[FACT_LONG_NAME])
        return cost_unknown(NO_TENSORFLOW_COST);
    bool is_builtin = text_starts_one_of(op.name, NAME_LIST("aten::", "autograd::", "triton_")) ||
                      strstr(op.name, "Backward") || op.activity == ACTIVITY_COMMUNICATION;
    struct cost cost = cost_unknown(!is_builtin ? "A custom operator, which states no cost."
                                    : *op.facts[FACT_SHAPES] && text_starts(op.name, "triton_")
                                        ? "A generated kernel whose work cannot be told from the sizes of its buffers."
                                    : *op.facts[FACT_SHAPES] ? "There is no formula for this operator."
                                                             : "Its input shapes are not recorded.");
    cost.is_opaque = !is_builtin;
    return cost;
}

bool torch_is_convolution_gradient(const char *name)
{
    return strstr(name, "ConvolutionBackward") && !strstr(name, "::");
}

/* PyTorch packs types of less than a byte, and counts the packed elements, so their width does not give the size. */
static double collective_bytes(struct event_texts event, enum fact elements)
{
    double element_bytes = data_type_bytes(data_type_from_name(event.facts[FACT_ELEMENT_TYPE]));
    return element_bytes >= 1 ? element_bytes * fact_to_count(event.facts[elements]) : NAN;
}

double torch_collective_bytes(struct event_texts event)
{
    return fmax(collective_bytes(event, FACT_IN_ELEMENTS), collective_bytes(event, FACT_OUT_ELEMENTS));
}

double torch_collective_output_bytes(struct event_texts event)
{
    return collective_bytes(event, FACT_OUT_ELEMENTS);
}

double torch_first_input_bytes(struct event_texts op)
{
    struct torch_inputs inputs;
    return torch_inputs_parse(op.facts, "", &inputs) ? torch_bytes(&inputs.at[0]) : NAN;
}

/* PyTorch describes a collective in the arguments of its operator, of its kernel, or of both. */
static struct cost collective_cost(struct pool *pool, struct event_texts event)
{
    double in_bytes = collective_bytes(event, FACT_IN_ELEMENTS), out_bytes = collective_bytes(event, FACT_OUT_ELEMENTS);
    double members = fact_to_count(event.facts[FACT_GROUP_SIZE]);
    const char *name = text_shorten(pool, event.facts[FACT_COLLECTIVE], 60);
    double link_bytes = collective_link_bytes(name, in_bytes, out_bytes, members);
    if (isnan(link_bytes + in_bytes + out_bytes))
        return cost_unknown("The trace does not give the size of this collective.");
    struct cost cost = cost_of(COST_FROM_SHAPES, NAN, in_bytes + out_bytes, "",
                               text_format(pool, "%s of %s; each device sends %s", name,
                                           text_size(pool, fmax(in_bytes, out_bytes)), text_size(pool, link_bytes)));
    cost.link_bytes = link_bytes;
    cost.group_size = fmax(members, 1);
    return cost;
}

static struct cost computed_cost(struct pool *pool, const struct torch_call *call)
{
    struct operator_stem stem = stem_of(call->op.name);
    bool is_single_pass = torch_is_single_pass(stem.text);
    const char *kernel = call->kernel.name ? call->kernel.name : "";
    if (call->kernel.name && call->kernel.activity == ACTIVITY_COMMUNICATION)
        return collective_cost(pool, *call->kernel.facts[FACT_COLLECTIVE] ? call->kernel : call->op);
    bool copies = call->kernel.name && call->kernel.activity == ACTIVITY_COPY &&
                  (text_is(stem.text, "copy") || text_is(stem.text, "_local_scalar_dense"));
    if (copies && (*call->kernel.facts[FACT_COPY_BYTES] || !*call->op.facts[FACT_SHAPES] || !is_single_pass))
        return copy_cost(call->kernel);
    struct torch_inputs inputs;
    if (!torch_inputs_parse(call->op.facts, kernel, &inputs))
        return torch_no_cost(call->op);
    if (torch_is_product(stem.text)) {
        struct cost cost = torch_product_cost(pool, stem.text, call, &inputs);
        cost.data_type = product_data_type(cost.data_type, kernel);
        return cost;
    }
    if (torch_is_irregular(stem.text))
        return torch_irregular_cost(pool, stem.text, &inputs);
    if (is_generated_pass(call->op.name))
        return torch_generated_pass_cost(&inputs);
    if (is_generated_from_template(call->op.name) && torch_is_flex_attention(&inputs))
        return torch_flex_attention_cost(pool, &inputs);
    if (!is_single_pass)
        return torch_no_cost(call->op);
    if (copies && copy_crosses_host(kernel)) {
        double bytes = inputs.at[0].elements * fmin(inputs.at[0].element_bytes, inputs.at[1].element_bytes);
        struct cost cost = cost_of(COST_FROM_SHAPES, isnan(bytes) ? NAN : 0, bytes, data_type_name(inputs.at[0].type),
                                   "A copy between the host and the device");
        cost_cross_host(&cost, bytes);
        return cost;
    }
    return torch_single_pass_cost(pool, stem.text, stem.in_place, &inputs);
}

struct cost torch_cost(struct pool *pool, const struct torch_call *call)
{
    struct cost cost = computed_cost(pool, call);
    double stated = fact_to_count(call->op.facts[FACT_FLOPS]);
    if (stated > 0) {
        cost.basis = stated == cost.flops ? cost.basis : "FLOPs as the file states them";
        cost.matrix_flops = torch_is_product(stem_of(call->op.name).text) ? stated : 0;
        cost.flops = stated;
        cost.flops_source = COST_FROM_FILE;
        cost.is_opaque = false;
    }
    return cost;
}
