/* torch.c - which rule an operator falls under, and the rules for those that pass over their data once. */
#include "processing/derive/cost/torch.h"

enum form {
    FORM_MAP,     /* the result has the shape to which the inputs broadcast */
    FORM_TEST,    /* the same, of bools */
    FORM_LIKE,    /* the result is like one of the inputs */
    FORM_DROPOUT, /* the same, and a mask */
    FORM_PAIR,    /* two results like the first input */
    FORM_REDUCE,
    FORM_POOL,
    FORM_SELECT, /* rows of the first input, chosen by indices */
    FORM_UPDATE, /* an optimiser: every list but the gradients is written */
};

static const struct rule {
    const char *names; /* each between spaces */
    enum form form;
    unsigned read; /* a bit for each argument that is read; any other tensor is a result */
    double flops;  /* for each element */
    int like;
} rules[] = {
    {" neg abs sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan tanh erf erfinv floor ceil round "
     "trunc sign sgn relu bitwise_not ",
     FORM_MAP, 1, 1, 0},
    {" add sub rsub mul div pow remainder fmod floor_divide maximum minimum clamp_min clamp_max atan2 bitwise_and "
     "bitwise_or bitwise_xor threshold_backward masked_fill ",
     FORM_MAP, 3, 1, 0},
    {" threshold leaky_relu hardtanh ", FORM_MAP, 1, 2, 0},
    {" sigmoid silu softplus elu hardswish hardsigmoid mish log_sigmoid_forward ", FORM_MAP, 1, 4, 0},
    {" gelu ", FORM_MAP, 1, 8, 0},
    {" sigmoid_backward tanh_backward leaky_relu_backward hardtanh_backward native_dropout_backward ", FORM_MAP, 3, 3,
     0},
    {" silu_backward gelu_backward hardswish_backward ", FORM_MAP, 3, 10, 0},
    {" where clamp ", FORM_MAP, 7, 1, 0},
    {" addcmul addcdiv lerp mse_loss_backward ", FORM_MAP, 7, 3, 0},
    {" mse_loss ", FORM_MAP, 3, 2, 0},
    {" eq ne lt le gt ge logical_and logical_or ", FORM_TEST, 3, 1, 0},
    {" isnan logical_not ", FORM_TEST, 1, 1, 0},
    {" fill zero normal uniform bernoulli random exponential ", FORM_LIKE, 0, 0, 0},
    {" copy ", FORM_LIKE, 2, 0, 0},
    {" cat _cat flip roll tril triu ", FORM_LIKE, 1, 0, 0},
    {" cumsum cumprod ", FORM_LIKE, 1, 1, 0},
    {" _softmax _log_softmax ", FORM_LIKE, 1, 5, 0},
    {" _softmax_backward_data _log_softmax_backward_data ", FORM_LIKE, 3, 4, 0},
    {" native_layer_norm ", FORM_LIKE, 13, 7, 0},
    {" _fused_rms_norm ", FORM_LIKE, 5, 4, 0},
    {" native_group_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
     "cudnn_batch_norm miopen_batch_norm ",
     FORM_LIKE, 7, 7, 0},
    {" native_layer_norm_backward _fused_rms_norm_backward native_group_norm_backward native_batch_norm_backward "
     "cudnn_batch_norm_backward miopen_batch_norm_backward ",
     FORM_LIKE, 3, 11, 0},
    {" max_pool2d_with_indices_backward max_pool3d_with_indices_backward ", FORM_LIKE, 129, 1, 1},
    {" avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward ", FORM_LIKE, 1, 1, 1},
    {" native_dropout _fused_dropout ", FORM_DROPOUT, 1, 2, 0},
    {" sum mean prod amax amin max min argmax argmin all any ", FORM_REDUCE, 1, 1, 1},
    {" linalg_vector_norm norm ", FORM_REDUCE, 1, 2, 2},
    {" var std var_mean ", FORM_REDUCE, 1, 3, 1},
    {" max_pool2d_with_indices avg_pool2d ", FORM_POOL, 1, 1, 0},
    {" index_select gather ", FORM_SELECT, 4, 0, 0},
    {" embedding ", FORM_SELECT, 2, 0, 0},
    {" _fused_adam _fused_adamw ", FORM_UPDATE, 31, 12, 0},
    {" _C::rms_norm _C::rms_norm_static_fp8_quant ", FORM_LIKE, 6, 4, 0}, /* vLLM's take their result first */
    {" _C::silu_and_mul _C::gelu_and_mul _C::gelu_tanh_and_mul ", FORM_LIKE, 2, 5, 0},
    {" _C::static_scaled_fp8_quant _C::dynamic_per_token_scaled_fp8_quant ", FORM_LIKE, 2, 1, 0},
    {" _C::fused_add_rms_norm ", FORM_PAIR, 7, 5, 0},
    {" _fused_sgd ", FORM_UPDATE, 7, 4, 0},
};

/* An operator's name without "aten::", "_foreach_" and the underscore of the variant that works in place. */
struct stem {
    char text[80];
    bool is_aten, in_place;
};

static struct stem stem_of(const char *name)
{
    struct stem stem = {.is_aten = text_starts(name, "aten::")};
    name += stem.is_aten ? strlen("aten::") : 0;
    name += text_starts(name, "_foreach_") ? strlen("_foreach_") : 0;
    size_t size = strlen(name);
    stem.in_place = size > 0 && name[size - 1] == '_';
    if (size < sizeof stem.text && (stem.is_aten || strstr(name, "::")))
        memcpy(stem.text, name, size - stem.in_place);
    return stem;
}

static const struct rule *find_rule(const struct stem *stem)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (is_one_of_words(stem->text, rules[i].names))
            return &rules[i];
    return NULL;
}

/* What a rule reads. */
struct reading {
    const struct torch_input *tensors[TORCH_MAX_INPUTS], *widest;
    size_t count;
    double bytes;
};

/* A tensor without dimensions does not widen the result's type. */
static struct reading read_inputs(const struct torch_inputs *inputs, unsigned positions)
{
    struct reading reading = {.widest = &inputs->at[0]};
    for (int i = 0; i < TORCH_MAX_INPUTS; i++) {
        const struct torch_input *input = &inputs->at[i], *widest = reading.widest;
        if (!(positions >> i & 1) || (!input->is_tensor && !input->is_list))
            continue;
        reading.tensors[reading.count++] = input;
        reading.bytes += torch_bytes(input);
        bool is_float = strchr(input->type, 'f'), was_float = strchr(widest->type, 'f');
        if (reading.count == 1 || is_float > was_float ||
            (is_float == was_float && input->rank && (!widest->rank || input->element_bytes > widest->element_bytes)))
            reading.widest = input;
    }
    return reading;
}

/* Without the dimensions, the result counts as one element. */
static double reduced_elements(const struct torch_input *input, const struct torch_input *dims)
{
    double elements = torch_value_count(dims) ? input->elements : 1;
    for (int i = 0; i < torch_value_count(dims); i++) {
        double dim = torch_value(dims, i);
        elements /= fabs(dim) < TORCH_MAX_RANK ? torch_dim(input, (int)dim) : NAN;
    }
    return isfinite(elements) ? elements : 1;
}

static double pooled_elements(const struct torch_inputs *inputs, bool is_max, double *window)
{
    const struct torch_input *at = inputs->at;
    double elements = at[0].elements;
    *window = 1;
    for (int i = 0; i < 2; i++) {
        double size = torch_dim(&at[0], i - 2), kernel = torch_value(&at[1], i);
        double reach = (is_max ? torch_value(&at[4], i) : 1) * (kernel - 1) + 1;
        double steps =
            (size + 2 * torch_value(&at[3], i) - reach) / (torch_value_count(&at[2]) ? torch_value(&at[2], i) : kernel);
        elements = elements / size * ((torch_value(&at[is_max ? 5 : 4], 0) == 1 ? ceil(steps) : floor(steps)) + 1);
        *window *= kernel;
    }
    return elements;
}

static double selected_elements(const char *name, const struct torch_inputs *inputs, const struct torch_input *indices)
{
    double dim = text_is(name, "embedding") ? 0 : torch_value(&inputs->at[1], 0);
    if (text_is(name, "gather"))
        return indices->elements;
    return fabs(dim) < TORCH_MAX_RANK ? inputs->at[0].elements / torch_dim(&inputs->at[0], (int)dim) * indices->elements
                                      : NAN;
}

static struct cost pass_cost(struct pool *pool, const struct rule *rule, const struct stem *stem,
                             const struct torch_inputs *inputs)
{
    struct reading reading = read_inputs(inputs, rule->read);
    bool is_map = rule->form == FORM_MAP || rule->form == FORM_TEST;
    const struct torch_input *model =
        is_map && !stem->in_place ? reading.widest : &inputs->at[rule->form == FORM_LIKE ? rule->like : 0];
    double elements = is_map && !model->is_list ? torch_broadcast(reading.tensors, reading.count, 0) : model->elements;
    double written = elements * model->element_bytes, window = 1;
    if (rule->form == FORM_TEST && !stem->in_place) {
        written = elements;
    } else if (rule->form == FORM_DROPOUT) {
        written += elements;
    } else if (rule->form == FORM_PAIR) {
        written *= 2;
    } else if (rule->form == FORM_REDUCE) {
        written = reduced_elements(model, &inputs->at[rule->like]) * model->element_bytes;
    } else if (rule->form == FORM_POOL) {
        bool is_max = stem->text[0] == 'm';
        elements = pooled_elements(inputs, is_max, &window);
        written = elements * (model->element_bytes + (is_max ? sizeof(int64_t) : 0));
    } else if (rule->form == FORM_SELECT) {
        elements = reading.count ? selected_elements(stem->text, inputs, reading.tensors[0]) : NAN;
        written = elements * model->element_bytes;
        reading.bytes += written;
    } else if (rule->form == FORM_UPDATE) {
        written = reading.bytes - torch_bytes(&inputs->at[1]);
    }
    if ((!model->is_tensor && !model->is_list) || isnan(reading.bytes + written))
        return cost_unknown("The recorded inputs do not give its size.");
    const char *traffic =
        text_format(pool, "reads %s and writes %s", text_size(pool, reading.bytes), text_size(pool, written));
    double each = rule->flops * window;
    return cost_of(COST_FROM_SHAPES, each * elements, reading.bytes + written, model->type,
                   each > 0 ? text_format(pool, "%.0f × %.0f elements; %s", each, elements, traffic)
                            : text_format(pool, "No arithmetic; %s", traffic));
}

/* torch.compile names a kernel after the operators in it. Those that index touch only a part of their buffers. */
static bool is_generated_pass(const char *name)
{
    return text_starts_one_of(name, (const char *const[]){"triton_poi_", "triton_red_", "triton_per_", NULL}) &&
           !text_has_one_of(name, (const char *const[]){"embedding", "index", "gather", "scatter", "slice", "select",
                                                        "cat", "split", "nll_loss", NULL});
}

bool torch_has_cost(const struct label *label)
{
    struct stem stem = stem_of(label->name);
    return *label->facts[FACT_FLOPS] ||
           (*label->facts[FACT_SHAPES] && (find_rule(&stem) || torch_is_product(stem.text) ||
                                           torch_is_irregular(stem.text) || is_generated_pass(label->name)));
}

bool torch_needs_neighbours(const struct label *label)
{
    return strstr(label->name, "conv") && !*label->facts[FACT_CONCRETE_INPUTS];
}

struct cost torch_no_cost(const struct label *label)
{
    if (*label->facts[FACT_LONG_NAME])
        return cost_unknown(NO_TENSORFLOW_COST);
    bool is_own = text_starts_one_of(label->name, (const char *const[]){"aten::", "autograd::", "triton_", NULL}) ||
                  strstr(label->name, "Backward") || label->activity == ACTIVITY_COMMUNICATION;
    struct cost cost = cost_unknown(!is_own ? "A custom operator, which states no cost."
                                    : *label->facts[FACT_SHAPES] && text_starts(label->name, "triton_")
                                        ? "A generated kernel whose work cannot be told from the sizes of its buffers."
                                    : *label->facts[FACT_SHAPES] ? "There is no formula for this operator."
                                                                 : "Its input shapes are not recorded.");
    cost.is_opaque = !is_own;
    return cost;
}

/* PyTorch describes a collective in the arguments of its operator, of its kernel, or of both. */
static struct cost collective_cost(struct pool *pool, const struct label *label)
{
    double size = torch_type_bytes(label->facts[FACT_ELEMENT_TYPE]), members = fact_number(label, FACT_GROUP_SIZE);
    double in_bytes = size * fact_number(label, FACT_IN_ELEMENTS),
           out_bytes = size * fact_number(label, FACT_OUT_ELEMENTS);
    const char *name = text_shorten(pool, label->facts[FACT_COLLECTIVE], 60);
    double link_bytes = collective_link_bytes(name, in_bytes, out_bytes, members);
    if (isnan(link_bytes + in_bytes + out_bytes))
        return cost_unknown("The trace does not give the size of this collective.");
    struct cost cost = cost_of(COST_FROM_SHAPES, NAN, in_bytes + out_bytes, "",
                               text_format(pool, "%s of %s; each device sends %s", name,
                                           text_size(pool, fmax(in_bytes, out_bytes)), text_size(pool, link_bytes)));
    cost.link_bytes = link_bytes;
    return cost;
}

static struct cost computed_cost(struct pool *pool, const struct torch_call *call)
{
    struct stem stem = stem_of(call->label->name);
    const struct rule *rule = find_rule(&stem);
    const char *kernel = call->kernel ? call->kernel->name : "";
    if (call->kernel && call->kernel->activity == ACTIVITY_COMMUNICATION)
        return collective_cost(pool, *call->kernel->facts[FACT_COLLECTIVE] ? call->kernel : call->label);
    bool copies = call->kernel && call->kernel->activity == ACTIVITY_COPY &&
                  (text_is(stem.text, "copy") || text_is(stem.text, "_local_scalar_dense"));
    if (copies && (*call->kernel->facts[FACT_COPY_BYTES] || !*call->label->facts[FACT_SHAPES] || !rule))
        return copy_cost(call->kernel);
    struct torch_inputs inputs;
    if (!torch_inputs_read(call->label, kernel, &inputs))
        return torch_no_cost(call->label);
    if (torch_is_product(stem.text)) {
        struct cost cost = torch_product_cost(pool, stem.text, call, &inputs);
        cost.data_type = product_data_type(cost.data_type, kernel);
        return cost;
    }
    if (torch_is_irregular(stem.text))
        return torch_irregular_cost(pool, stem.text, &inputs);
    if (is_generated_pass(call->label->name)) {
        struct reading reading = read_inputs(&inputs, UINT32_MAX);
        return cost_of(COST_FROM_SHAPES, NAN, reading.count ? reading.bytes : NAN, reading.widest->type,
                       "A generated kernel, taken to pass over each of its buffers once");
    }
    if (!rule)
        return torch_no_cost(call->label);
    if (copies && copy_crosses_host(kernel)) {
        double bytes = inputs.at[0].elements * fmin(inputs.at[0].element_bytes, inputs.at[1].element_bytes);
        struct cost cost = cost_of(COST_FROM_SHAPES, isnan(bytes) ? NAN : 0, bytes, inputs.at[0].type,
                                   "A copy between the host and the device");
        cost_cross_host(&cost, bytes);
        return cost;
    }
    return pass_cost(pool, rule, &stem, &inputs);
}

struct cost torch_cost(struct pool *pool, const struct torch_call *call)
{
    struct cost cost = computed_cost(pool, call);
    double stated = fact_number(call->label, FACT_FLOPS);
    if (stated > 0) {
        cost.basis = stated == cost.flops ? cost.basis : "FLOPs as the file states them";
        cost.matrix_flops = torch_is_product(stem_of(call->label->name).text) ? stated : 0;
        cost.flops = stated;
        cost.flops_source = COST_FROM_FILE;
        cost.is_opaque = false;
    }
    return cost;
}
