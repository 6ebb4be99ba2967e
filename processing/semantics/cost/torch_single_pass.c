#include "processing/semantics/cost/torch_single_pass.h"

#include "processing/semantics/name_match.h"

enum result_form {
    FORM_MAP,     /* the result has the shape to which the inputs broadcast */
    FORM_TEST,    /* like FORM_MAP, but the result holds bools */
    FORM_LIKE,    /* the result has the shape and type of one input */
    FORM_DROPOUT, /* like FORM_LIKE, with a mask as a second result */
    FORM_PAIR,    /* two results like the first input */
    FORM_REDUCE,
    FORM_POOL,
    FORM_SELECT, /* rows of the first input, chosen by indices */
    FORM_UPDATE, /* an optimiser: every list but the gradients is written */
};

static const struct single_pass_rule {
    const char *names; /* for is_one_of_words() */
    enum result_form form;
    unsigned read; /* a bit for each argument that is read; any other tensor is a result */
    double flops;  /* for each element */
    int argument;  /* FORM_LIKE: the input that the result is like; FORM_REDUCE: the list of dimensions */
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

static const struct single_pass_rule *find_rule(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (is_one_of_words(name, rules[i].names))
            return &rules[i];
    return NULL;
}

/* The tensors that an operator reads. `widest` is the one whose type the result takes by PyTorch's type promotion. */
struct tensors_read {
    const struct torch_input *tensors[TORCH_MAX_INPUTS], *widest;
    size_t count;
    double bytes;
};

/* A tensor without dimensions does not widen the result's type. */
static struct tensors_read read_inputs(const struct torch_inputs *inputs, unsigned positions)
{
    struct tensors_read read_set = {.widest = &inputs->at[0]};
    for (int i = 0; i < TORCH_MAX_INPUTS; i++) {
        const struct torch_input *input = &inputs->at[i], *widest = read_set.widest;
        if (!(positions >> i & 1) || (!input->is_tensor && !input->is_list))
            continue;
        read_set.tensors[read_set.count++] = input;
        read_set.bytes += torch_bytes(input);
        bool is_float = data_type_is_float(input->type), was_float = data_type_is_float(widest->type);
        if (read_set.count == 1 || is_float > was_float ||
            (is_float == was_float && input->rank && (!widest->rank || input->element_bytes > widest->element_bytes)))
            read_set.widest = input;
    }
    return read_set;
}

/* If the reduced dimensions are not recorded, the result counts as one element. */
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

bool torch_is_single_pass(const char *name)
{
    return find_rule(name);
}

struct cost torch_single_pass_cost(struct pool *pool, const char *name, bool in_place,
                                   const struct torch_inputs *inputs)
{
    const struct single_pass_rule *rule = find_rule(name);
    struct tensors_read read_set = read_inputs(inputs, rule->read);
    bool is_map = rule->form == FORM_MAP || rule->form == FORM_TEST;
    const struct torch_input *like =
        is_map && !in_place ? read_set.widest : &inputs->at[rule->form == FORM_LIKE ? rule->argument : 0];
    double elements = is_map && !like->is_list ? torch_broadcast(read_set.tensors, read_set.count, 0) : like->elements;
    double written = elements * like->element_bytes, window = 1;
    if (rule->form == FORM_TEST && !in_place) {
        written = elements;
    } else if (rule->form == FORM_DROPOUT) {
        written += elements;
    } else if (rule->form == FORM_PAIR) {
        written *= 2;
    } else if (rule->form == FORM_REDUCE) {
        written = reduced_elements(like, &inputs->at[rule->argument]) * like->element_bytes;
    } else if (rule->form == FORM_POOL) {
        bool is_max = name[0] == 'm';
        elements = pooled_elements(inputs, is_max, &window);
        written = elements * (like->element_bytes + (is_max ? sizeof(int64_t) : 0));
    } else if (rule->form == FORM_SELECT) {
        elements = read_set.count ? selected_elements(name, inputs, read_set.tensors[0]) : NAN;
        written = elements * like->element_bytes;
        read_set.bytes += written;
    } else if (rule->form == FORM_UPDATE) {
        written = read_set.bytes - torch_bytes(&inputs->at[1]);
    }
    if ((!like->is_tensor && !like->is_list) || isnan(read_set.bytes + written))
        return cost_unknown(SIZE_UNKNOWN);
    const char *traffic =
        text_format(pool, "reads %s and writes %s", text_size(pool, read_set.bytes), text_size(pool, written));
    double each = rule->flops * window;
    return cost_of(COST_FROM_SHAPES, each * elements, read_set.bytes + written, data_type_name(like->type),
                   each > 0 ? text_format(pool, "%.0f × %.0f elements; %s", each, elements, traffic)
                            : text_format(pool, "No arithmetic; %s", traffic));
}

struct cost torch_generated_pass_cost(const struct torch_inputs *inputs)
{
    struct tensors_read read_set = read_inputs(inputs, UINT32_MAX);
    return cost_of(COST_FROM_SHAPES, NAN, read_set.count ? read_set.bytes : NAN, data_type_name(read_set.widest->type),
                   "A generated kernel, taken to pass over each of its buffers once");
}
