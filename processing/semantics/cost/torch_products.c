#include "processing/semantics/cost/torch_products.h"

#include "processing/semantics/cost/torch_attention.h"
#include "processing/semantics/name_match.h"

/* The numbers in the tables below are positions of arguments, counted from 0. For an optional argument, 0 means that
 * the operator has no such argument. */
static const struct matrix_rule {
    const char *name;
    int left;        /* the right operand is the next argument */
    int scales;      /* of the left operand; those of the right operand are the next argument */
    int offsets;     /* where each group ends, in a grouped product */
    int int4_scales; /* [groups, N, 2], beside a right operand of 4-bit integers in a layout of the kernel's own */
    bool is_linear;  /* the right operand is [N, K] */
    bool holds_fp4;  /* the operands are bytes with two FP4 values each, whatever their recorded type */
    bool sums_batch;
} matrix_rules[] = {
    {.name = "mm"},
    {.name = "bmm"},
    {.name = "mv"},
    {.name = "dot"},
    {.name = "matmul"},
    {.name = "_int_mm"},
    {"_scaled_mm", .scales = 2},
    {.name = "_scaled_mm_v2"},
    {"addmm", .left = 1},
    {"addmv", .left = 1},
    {"baddbmm", .left = 1},
    {"_addmm_activation", .left = 1},
    {"addbmm", .left = 1, .sums_batch = true},
    {"linear", .is_linear = true},
    {"mkldnn_linear", .is_linear = true},
    {"_weight_int8pack_mm", .is_linear = true},
    {"_weight_int4pack_mm", .int4_scales = 3},
    {"_weight_int4pack_mm_for_cpu", .int4_scales = 3},
    {"_grouped_mm", .offsets = 2},
    {"_scaled_grouped_mm", .scales = 2, .offsets = 4},
    {"_scaled_grouped_mm_v2", .offsets = 8},
    {"_C::cutlass_scaled_mm", .left = 1, .scales = 3},
    {"_C::cutlass_scaled_fp4_mm", .left = 1, .scales = 3, .is_linear = true, .holds_fp4 = true},
};

enum { ALWAYS = -1 }; /* as the position of `transposed`: the operator is always transposed */

static const struct convolution_rule {
    const char *name;
    int stride, padding, dilation, transposed, output_padding, groups;
} convolution_rules[] = {
    {"convolution", 3, 4, 5, 6, 7, 8},
    {"_convolution", 3, 4, 5, 6, 7, 8},
    {"convolution_overrideable", 3, 4, 5, 6, 7, 8},
    {"conv1d", 3, 4, 5, 0, 0, 6},
    {"conv2d", 3, 4, 5, 0, 0, 6},
    {"conv3d", 3, 4, 5, 0, 0, 6},
    {"cudnn_convolution", 3, 2, 4, 0, 0, 5},
    {"cudnn_convolution_relu", 3, 4, 5, 0, 0, 6},
    {"cudnn_convolution_add_relu", 5, 6, 7, 0, 0, 8},
    {"cudnn_convolution_transpose", 4, 2, 5, ALWAYS, 3, 6},
    {"miopen_convolution", 4, 3, 5, 0, 0, 6},
    {"miopen_depthwise_convolution", 4, 3, 5, 0, 0, 6},
    {"miopen_convolution_transpose", 5, 3, 6, ALWAYS, 4, 7},
    {"mkldnn_convolution", 4, 3, 5, 0, 0, 6},
    {"_nnpack_spatial_convolution", 4, 3, 0, 0, 0, 0},
    {"_slow_conv2d_forward", 4, 5, 0, 0, 0, 0},
    {"slow_conv3d_forward", 4, 5, 0, 0, 0, 0},
    {"slow_conv_dilated2d", 4, 5, 6, 0, 0, 0},
    {"slow_conv_dilated3d", 4, 5, 6, 0, 0, 0},
    {"slow_conv_transpose2d", 4, 5, 7, ALWAYS, 6, 0},
    {"slow_conv_transpose3d", 4, 5, 7, ALWAYS, 6, 0},
    {"_conv_depthwise2d", 4, 5, 6, 0, 0, 0},
    {"conv_depthwise3d", 4, 5, 6, 0, 0, 0},
};

static const struct gradient_rule {
    const char *name;
    int gradient, input, transposed, mask; /* the weight is third */
    bool is_half;                          /* computes one of the two gradients; the parent operator has the shapes */
} gradient_rules[] = {
    {"convolution_backward", 0, 1, 7, 10, false},
    {"convolution_backward_overrideable", 0, 1, 6, 9, false},
    {"cudnn_convolution_backward_input", 1, 0, 0, 0, true},
    {"cudnn_convolution_backward_weight", 1, 0, 0, 0, true},
    {"miopen_convolution_backward_input", 1, 0, 0, 0, true},
    {"miopen_convolution_backward_weight", 1, 0, 0, 0, true},
};

/* Searches any of the tables above, each of whose rows begins with a name. */
static const void *find_rule(const void *rules, size_t count, size_t size, const char *name)
{
    for (const char *rule = rules; count-- > 0; rule += size)
        if (text_is(*(const char *const *)(const void *)rule, name))
            return rule;
    return NULL;
}

#define FIND_RULE(rules, name) find_rule((rules), COUNT_OF(rules), sizeof *(rules), (name))

static enum data_type operand_type(const struct matrix_rule *rule, const struct torch_input *operand)
{
    return rule->holds_fp4 ? DATA_TYPE_F4 : operand->type;
}

/* The values along one axis of an operand. FP4 is packed along the axis that the product sums over. */
static double summed_values(const struct matrix_rule *rule, const struct torch_input *operand, int axis)
{
    return torch_dim(operand, axis) * (operand_type(rule, operand) == DATA_TYPE_F4 ? 2 : 1);
}

/* The bytes of a product's scales, and of the tensor that it adds. */
static double extra_bytes(const struct matrix_rule *rule, const struct torch_inputs *inputs)
{
    if (rule->scales)
        return torch_bytes(&inputs->at[rule->scales]) + torch_bytes(&inputs->at[rule->scales + 1]);
    if (rule->int4_scales)
        return torch_bytes(&inputs->at[rule->int4_scales]);
    return rule->left || rule->is_linear ? torch_bytes(&inputs->at[rule->left ? 0 : 2]) : 0;
}

/* In a grouped product, an operand of two dimensions is cut into the groups: along M if it is the left operand, along
 * N if it is the right one, and along K if both are. The groups together are then at most one product of M × N × K.
 * Groups along K each have a result of their own. */
static struct cost matrix_cost(struct pool *pool, const struct matrix_rule *rule, const struct torch_inputs *inputs)
{
    const struct torch_input *left = &inputs->at[rule->left], *right = left + 1;
    double m = left->rank > 1 ? torch_dim(left, -2) : 1, k = summed_values(rule, left, -1);
    double n = right->rank == 1 ? 1 : torch_dim(right, rule->is_linear ? -2 : -1);
    bool is_cut = rule->offsets && (left->rank == 2 || right->rank == 2);
    double batch = is_cut ? 1 : torch_broadcast((const struct torch_input *[]){left, right}, 2, 2);
    if (rule->int4_scales) {
        n = torch_dim(&inputs->at[rule->int4_scales], 1);
        batch = 1;
    } else if (k != summed_values(rule, right, right->rank == 1 || rule->is_linear ? -1 : -2)) {
        k = NAN;
    }
    double results = rule->sums_batch                      ? 1
                     : is_cut && left->rank == right->rank ? torch_dim(&inputs->at[rule->offsets], 0)
                                                           : batch;
    /* A product of FP4 with a wider type runs at the rate of the wider type. */
    enum data_type type = operand_type(rule, operand_type(rule, left) == DATA_TYPE_F4 ? right : left);
    /* The result of a product of narrow types is wider than its operands. */
    double result_bytes = left->element_bytes != 1 ? left->element_bytes : data_type_is_float(type) ? 2 : 4;
    double bytes = torch_bytes(left) + torch_bytes(right) + extra_bytes(rule, inputs) + results * m * n * result_bytes;
    const char *basis = batch == 1 ? text_format(pool, "2 × M %.0f × N %.0f × K %.0f", m, n, k)
                                   : text_format(pool, "2 × batch %.0f × M %.0f × N %.0f × K %.0f", batch, m, n, k);
    struct cost cost = product_cost(2 * batch * m * n * k, bytes, type, basis);
    return is_cut ? cost_at_most(pool, cost, "only a tensor says how much of the operands the groups fill") : cost;
}

static double value_or(const struct torch_inputs *inputs, int position, int index, double absent)
{
    return position > 0 ? torch_value(&inputs->at[position], index) : absent;
}

static double convolution_result(const struct convolution_rule *rule, const struct torch_inputs *inputs,
                                 bool transposed)
{
    const struct torch_input *input = &inputs->at[0], *weight = &inputs->at[1];
    double elements = input->rank == weight->rank ? torch_dim(input, 0) : 1;
    elements *= transposed ? torch_dim(weight, 1) * value_or(inputs, rule->groups, 0, 1) : torch_dim(weight, 0);
    for (int i = 0, count = weight->rank - 2; i < count; i++) {
        double size = torch_dim(input, i - count), stride = value_or(inputs, rule->stride, i, 1);
        double reach = value_or(inputs, rule->dilation, i, 1) * (torch_dim(weight, 2 + i) - 1) + 1;
        double padding = 2 * value_or(inputs, rule->padding, i, 0);
        elements *= transposed ? (size - 1) * stride - padding + reach + value_or(inputs, rule->output_padding, i, 0)
                               : floor((size + padding - reach) / stride) + 1;
    }
    return elements;
}

static struct cost convolve(struct pool *pool, int passes, double positions, const struct torch_input *weight,
                            double bytes)
{
    double taps = weight->rank >= 3 ? weight->elements / torch_dim(weight, 0) : NAN;
    struct cost cost = product_cost(2 * passes * positions * taps, bytes, weight->type,
                                    text_format(pool, "%s2 × %.0f elements × %.0f weights for each",
                                                passes == 2 ? "2 gradients × " : "", positions, taps));
    cost.convolves = true;
    return cost;
}

static struct cost convolution_cost(struct pool *pool, const struct convolution_rule *rule,
                                    const struct torch_call *call, const struct torch_inputs *inputs)
{
    const struct torch_input *input = &inputs->at[0], *weight = &inputs->at[1];
    double transposed = value_or(inputs, rule->transposed, 0, rule->transposed == ALWAYS);
    double result = isnan(transposed) ? NAN : convolution_result(rule, inputs, transposed == 1);
    struct torch_inputs *of_gradient =
        isnan(result) && call->gradient.name ? NEW_ARRAY(pool, struct torch_inputs, 1) : NULL;
    if (of_gradient && !isnan(transposed) && torch_inputs_parse(call->gradient.facts, "", of_gradient) &&
        of_gradient->at[0].rank == weight->rank && torch_dim(&of_gradient->at[0], 0) == torch_dim(input, 0) &&
        (transposed == 1 || torch_dim(&of_gradient->at[0], 1) == torch_dim(weight, 0)))
        result = of_gradient->at[0].elements;
    pool_release(pool, of_gradient);
    if (isnan(result) && transposed != 1)
        return cost_unknown("Its stride and padding are not recorded. Newer versions of PyTorch record them.");
    return convolve(pool, 1, transposed == 1 ? input->elements : result, weight,
                    torch_bytes(input) + torch_bytes(weight) + result * input->element_bytes);
}

/* Each gradient is a convolution of the same size as the forward one. */
static struct cost gradient_cost(struct pool *pool, const struct gradient_rule *rule, const struct torch_call *call,
                                 const struct torch_inputs *inputs)
{
    struct torch_inputs of_parent;
    if (rule->is_half && (!call->parent.name || !text_ends_any_case(call->parent.name, "_convolution_backward") ||
                          !torch_inputs_parse(call->parent.facts, "", &of_parent)))
        return cost_unknown(SIZE_UNKNOWN);
    inputs = rule->is_half ? &of_parent : inputs;
    const struct torch_input *gradient = &inputs->at[rule->gradient], *input = &inputs->at[rule->input];
    const struct torch_input *weight = &inputs->at[2];
    double passes = value_or(inputs, rule->mask, 0, 1) + value_or(inputs, rule->mask, 1, 0);
    double transposed = value_or(inputs, rule->transposed, 0, 0);
    if (isnan(transposed))
        transposed = gradient->elements / torch_dim(gradient, 1) > input->elements / torch_dim(input, 1);
    int count = isnan(passes) ? 2 : (passes >= 1) + (passes >= 2);
    struct cost cost = convolve(pool, count, transposed == 1 ? input->elements : gradient->elements, weight,
                                torch_bytes(gradient) + count * (torch_bytes(input) + torch_bytes(weight)));
    return isnan(passes) ? cost_at_most(pool, cost, "the trace does not say whether both were wanted") : cost;
}

/* A recurrent network multiplies each position by every weight once. The backward pass does that for the gradient of
 * the inputs, and again for the gradient of the weights. */
static struct cost recurrent_cost(struct pool *pool, bool is_backward, const struct torch_inputs *inputs)
{
    const struct torch_input *input = &inputs->at[0], *settings = &inputs->at[is_backward ? 10 : 6];
    double mode = torch_value(settings, 0), hidden = torch_value(settings + 1, 0);
    double projected = torch_value(settings + 2, 0), layers = torch_value(settings + 3, 0);
    double directions = 1 + torch_value(settings + 7, 0), gates = mode == 2 ? 4 : mode == 3 ? 3 : 1;
    double state = projected > 0 ? projected : hidden, positions = input->elements / torch_dim(input, -1);
    double incoming = torch_dim(input, -1) + (layers - 1) * directions * state;
    double weights = directions * hidden * (gates * (incoming + layers * state) + layers * projected);
    int passes = is_backward && torch_value(&inputs->at[21], 3) != 0 ? 2 : 1;
    double bytes = torch_bytes(input) + (weights + positions * directions * state) * input->element_bytes;
    return product_cost(2 * passes * positions * weights, passes * bytes, input->type,
                        text_format(pool, "%s2 × %.0f positions × %.0f weights", passes == 2 ? "2 gradients × " : "",
                                    positions, weights));
}

#define RECURRENT " _cudnn_rnn _cudnn_rnn_backward "

bool torch_is_product(const char *name)
{
    return is_one_of_words(name, RECURRENT) || FIND_RULE(matrix_rules, name) || FIND_RULE(convolution_rules, name) ||
           FIND_RULE(gradient_rules, name) || torch_is_attention(name);
}

struct cost torch_product_cost(struct pool *pool, const char *name, const struct torch_call *call,
                               const struct torch_inputs *inputs)
{
    if (is_one_of_words(name, RECURRENT))
        return recurrent_cost(pool, text_is(name, "_cudnn_rnn_backward"), inputs);
    const void *rule = FIND_RULE(matrix_rules, name);
    if (rule)
        return matrix_cost(pool, rule, inputs);
    rule = FIND_RULE(convolution_rules, name);
    if (rule)
        return convolution_cost(pool, rule, call, inputs);
    rule = FIND_RULE(gradient_rules, name);
    return rule ? gradient_cost(pool, rule, call, inputs) : torch_attention_cost(pool, name, inputs);
}
