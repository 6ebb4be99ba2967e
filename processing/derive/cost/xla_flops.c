/* xla_flops.c - the arithmetic in an instruction, in what it calls, and in the libraries that XLA hands work to. */
#include <stdlib.h>

#include "processing/derive/cost/xla.h"

/* Calls can nest without end, and one computation can be called many times over. */
enum { MAX_CALL_DEPTH = 8, MAX_VISITS = 200000, MAX_WINDOW_STEPS = 1 << 20 };

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

struct counting {
    struct pool *pool;
    struct arithmetic sum;
    int depth, visits;
};

const struct shape *xla_operand(const struct instruction *instruction, size_t number)
{
    static const struct shape none = {.text = "", .bare_text = "", .type = ""};
    return number < instruction->operands.count ? instruction->operands.items[number]->shape : &none;
}

const struct shape *xla_first_array(const struct shape *shape)
{
    while (shape->parts.count)
        shape = shape->parts.items[0];
    return shape;
}

static double unknown(struct counting *counting, const char *why)
{
    counting->sum.basis = why;
    return NAN;
}

static double add_product(struct counting *counting, const struct instruction *instruction, double flops,
                          const char *basis)
{
    struct arithmetic *sum = &counting->sum;
    if (isnan(flops))
        return unknown(counting, "Its shapes and settings do not give its size.");
    sum->matrix_flops += flops;
    if (!sum->product || flops > sum->product_flops) {
        sum->product = instruction;
        sum->product_flops = flops;
        sum->basis = basis;
    }
    return flops;
}

static double add_dot(struct counting *counting, const struct instruction *instruction, double results, double terms)
{
    return add_product(counting, instruction, 2 * results * terms,
                       text_format(counting->pool, "2 × %.0f results × %.0f terms for each", results, terms));
}

static double size_along(const struct shape *shape, struct numbers axes)
{
    double size = 1;
    for (size_t i = 0; i < axes.count; i++)
        size *= (double)shape_size(shape, axes.items[i]);
    return size;
}

/* The pairs of a result and a tap of the window that meet an element of the input, and not padding or a hole. */
static double useful_taps(const struct window_axis *axis, int64_t inputs, int64_t results)
{
    int64_t stride = MAX(axis->stride, 1), spacing = MAX(axis->window_dilation, 1), holes = MAX(axis->base_dilation, 1);
    if (MAX(MAX(inputs, results), MAX(stride, spacing)) > INT32_MAX || axis->padding_low > INT32_MAX ||
        axis->padding_low < INT32_MIN || (double)MAX(axis->size, 1) * (double)holes > MAX_WINDOW_STEPS)
        return NAN;
    int64_t period = 1;
    while (period * stride % holes)
        period++;
    double count = 0;
    for (int64_t tap = 0; tap < axis->size; tap++) {
        int64_t offset = tap * spacing - axis->padding_low, room = (inputs - 1) * holes - offset;
        int64_t first = offset >= 0 ? 0 : (stride - 1 - offset) / stride;
        int64_t last = room < 0 ? -1 : MIN(room / stride, results - 1);
        for (int64_t at = first; at < first + period && at <= last; at++)
            if ((at * stride + offset) % holes == 0) {
                int64_t meetings = (last - at) / period + 1;
                count += (double)meetings;
            }
    }
    return count;
}

/* `input` and `output` are those of the forward convolution. */
static double add_convolution(struct counting *counting, const struct instruction *instruction,
                              const struct shape *input, const struct shape *output)
{
    const struct geometry *geometry = instruction->geometry;
    size_t axes = geometry->window.count;
    if (!geometry->is_convolution || geometry->input.spatial.count != axes || geometry->output.spatial.count != axes)
        return add_product(counting, instruction, NAN, "");
    double taps = 1;
    for (size_t i = 0; i < axes && !isnan(taps); i++)
        taps *= useful_taps(&geometry->window.items[i], shape_size(input, geometry->input.spatial.items[i]),
                            shape_size(output, geometry->output.spatial.items[i]));
    double batch = (double)shape_size(input, geometry->input.major) / (double)geometry->batch_groups;
    double from = (double)shape_size(input, geometry->input.minor) / (double)geometry->feature_groups;
    double to = (double)shape_size(output, geometry->output.minor);
    return add_product(counting, instruction, 2 * batch * from * to * taps,
                       text_format(counting->pool,
                                   "2 × batch %.0f × %.0f × %.0f features × %.0f taps outside the padding", batch, from,
                                   to, taps));
}

/* Where the value of a key starts in JSON text, or "". */
static const char *setting(const char *config, const char *quoted_key)
{
    const char *at = strstr(config, quoted_key);
    return at ? at + strlen(quoted_key) + strspn(at + strlen(quoted_key), " :") : "";
}

/* A list such as ["1", "2"], of which at most `room` are read. */
static struct numbers read_numbers(const char *list, int64_t *items, size_t room)
{
    size_t count = 0;
    for (char *at = (char *)list; *list == '[' && count < room && is_digit(*(at += strspn(at, "[\", ")));)
        items[count++] = strtoll(at, &at, 10);
    return (struct numbers){items, count};
}

static double add_library_dot(struct counting *counting, const struct instruction *call)
{
    const struct shape *left = xla_operand(call, 0), *result = xla_first_array(call->shape);
    int64_t room[8], rank = (int64_t)left->dimensions.count;
    const char *axes = setting(call->backend_config, "\"lhs_contracting_dimensions\"");
    double terms = *axes ? size_along(left, read_numbers(axes, room, COUNT_OF(room))) : NAN;
    if (text_starts(call->detail, "__onednn"))
        terms =
            (double)shape_size(left, rank - 1 - text_starts(setting(call->backend_config, "\"transpose_a\""), "true"));
    /* However two matrices lie, [M, K] and [K, N] give [M, N]. */
    if (!*axes && rank == 2 && xla_operand(call, 1)->dimensions.count == 2)
        terms = round(sqrt(left->elements * xla_operand(call, 1)->elements / result->elements));
    return add_dot(counting, call, result->elements, call->operands.count >= 2 ? terms : NAN);
}

static double last_size(const struct shape *shape)
{
    return shape->dimensions.count ? (double)shape->dimensions.items[shape->dimensions.count - 1] : NAN;
}

#define UNEVEN_ATTENTION "Its work depends on the lengths of padded or packed sequences, or on a sliding window."

struct attention {
    double heads, queries, keys, width, value_width; /* the heads are those of the whole batch */
    bool is_causal, aligns_last, is_backward;
};

static double add_attention(struct counting *counting, const struct instruction *call, struct attention a)
{
    double pairs = a.is_causal ? causal_pairs(a.queries, a.keys, a.aligns_last) : a.queries * a.keys;
    double features = a.is_backward ? 3 * a.width + 2 * a.value_width : a.width + a.value_width;
    return add_product(counting, call, 2 * a.heads * pairs * features,
                       text_format(counting->pool, "2 × %.0f heads × %.0f pairs of query and key × %.0f features%s",
                                   a.heads, pairs, features,
                                   a.is_causal ? "; pairs that the causal mask hides are left out" : ""));
}

/* A whole number in MLIR's "{key = 3 : i64, ...}", or NaN. */
static double attribute(const struct instruction *call, const char *key)
{
    for (const char *at = call->backend_config; (at = strstr(at, key)); at++)
        if (at > call->backend_config && strchr("{ ", at[-1]) && text_starts(at + strlen(key), " = "))
            return (double)strtoll(at + strlen(key) + 3, NULL, 10);
    return NAN;
}

/* Transformer Engine's masks: 0 is none, 2 causal, and 4 causal from the last key. The odd ones add padding. */
static double add_engine_attention(struct counting *counting, const struct instruction *call)
{
    double mask = attribute(call, "mask_type"), width = attribute(call, "qk_head_dim");
    double value_width = attribute(call, "v_head_dim");
    if (isnan(width))
        width = value_width = attribute(call, "head_dim");
    if ((mask != 0 && mask != 2 && mask != 4) || attribute(call, "window_size_left") >= 0 ||
        attribute(call, "window_size_right") > 0 || attribute(call, "max_segments_per_seq") > 1)
        return unknown(counting, UNEVEN_ATTENTION);
    return add_attention(counting, call,
                         (struct attention){attribute(call, "input_batch") * attribute(call, "attn_heads"),
                                            attribute(call, "q_max_seqlen"), attribute(call, "kv_max_seqlen"), width,
                                            value_width, mask > 0, mask == 4,
                                            strstr(call->detail, "backward") != NULL});
}

static double add_cudnn_attention(struct counting *counting, const struct instruction *call)
{
    const char *config = call->backend_config, *mask = setting(config, "\"mask_type\"");
    int64_t room[4];
    struct numbers scores =
        read_numbers(setting(setting(config, "\"intermediate_tensor_shape\""), "\"dimensions\""), room, 4);
    if (scores.count != 4)
        return add_product(counting, call, NAN, "");
    if (text_starts(mask, "\"PADDING") || strtol(setting(config, "\"sliding_window_length\""), NULL, 10) > 0 ||
        strtol(setting(config, "\"max_seg_per_batch\""), NULL, 10) > 1)
        return unknown(counting, UNEVEN_ATTENTION);
    return add_attention(counting, call,
                         (struct attention){(double)room[0] * (double)room[1], (double)room[2], (double)room[3],
                                            last_size(xla_operand(call, 0)), last_size(xla_operand(call, 2)),
                                            text_starts(mask, "\"CAUSAL"), false,
                                            strstr(call->detail, "Backward") != NULL});
}

static double library_flops(struct counting *counting, const struct instruction *call)
{
    const char *target = call->detail;
    const struct shape *result = xla_first_array(call->shape);
    if (text_starts_one_of(target, LIST("__cublas$gemm", "__cublas$lt$matmul", "__onednn$matmul")))
        return add_library_dot(counting, call);
    if (text_starts(target, "__cudnn$convBackwardInput"))
        return add_convolution(counting, call, result, xla_operand(call, 0));
    if (text_starts(target, "__cudnn$convBackwardFilter"))
        return add_convolution(counting, call, xla_operand(call, 0), xla_operand(call, 1));
    if (text_starts(target, "__cudnn$conv"))
        return add_convolution(counting, call, xla_operand(call, 0), result);
    if (text_starts(target, "__cudnn$fmha"))
        return add_cudnn_attention(counting, call);
    if (text_starts(target, "te_fused_attn_"))
        return add_engine_attention(counting, call);
    counting->sum.is_opaque = !text_starts_one_of(
        target, LIST("__cublas", "__cudnn", "__cub", "__cusolver", "__onednn", "cusolver", "lapack", "blas", "TopK"));
    return unknown(counting, "There is no formula for this library call.");
}

static double flops_of(struct counting *counting, const struct instruction *instruction);

static double callee_flops(struct counting *counting,
                           const struct instruction *instruction, // NOLINT(misc-no-recursion): bounded
                           size_t number)
{
    if (number >= instruction->called.count || counting->depth == MAX_CALL_DEPTH)
        return unknown(counting, "What it calls is missing, or nests too deep.");
    double flops = 0;
    counting->depth++;
    VEC_EACH (part, instruction->called.items[number]->instructions)
        if (!isnan(flops))
            flops += flops_of(counting, part);
    counting->depth--;
    return flops;
}

static double window_elements(const struct instruction *instruction)
{
    double elements = 1;
    VEC_EACH (axis, instruction->geometry->window)
        elements *= (double)axis->size;
    return MAX(elements, 1);
}

static double flops_of(struct counting *counting,
                       const struct instruction *instruction) // NOLINT(misc-no-recursion): bounded
{
    const struct shape *first = xla_operand(instruction, 0);
    double results = xla_first_array(instruction->shape)->elements;
    if (++counting->visits > MAX_VISITS)
        return unknown(counting, "It holds too many instructions.");
    if (xla_is(instruction,
               " parameter constant bitcast broadcast reshape transpose copy copy-start slice dynamic-slice "
               "dynamic-update-slice concatenate pad reverse gather iota tuple get-tuple-element "
               "exponential exponential-minus-one log log-plus-one logistic power sqrt cbrt rsqrt tanh "
               "sine cosine tan atan2 erf acos acosh asin asinh atanh cosh sinh rng rng-bit-generator "
               "rng-get-and-update-state partition-id replica-id all-gather all-gather-start all-to-all "
               "collective-permute collective-permute-start collective-broadcast "))
        return 0;
    if (xla_is(instruction, " add subtract multiply divide remainder maximum minimum negate abs sign floor ceil "
                            "round-nearest-afz round-nearest-even compare select clamp convert bitcast-convert "
                            "reduce-precision and or xor not shift-left shift-right-logical shift-right-arithmetic "
                            "is-finite popcnt count-leading-zeros real imag complex "))
        return results;
    if (xla_is(instruction, " all-reduce all-reduce-start reduce-scatter "))
        return instruction->shape->elements;
    if (xla_is(instruction, " dot scaled-dot ragged-dot ")) {
        /* Groups that divide the contracted axis each give a result of their own. */
        bool splits_terms =
            xla_is(instruction, " ragged-dot ") && instruction->shape->dimensions.count > first->dimensions.count;
        return add_dot(counting, instruction, results / (splits_terms ? (double)shape_size(instruction->shape, 0) : 1),
                       size_along(first, instruction->geometry->lhs_contracting));
    }
    if (xla_is(instruction, " convolution "))
        return add_convolution(counting, instruction, first, instruction->shape);
    if (xla_is(instruction, " custom-call "))
        return library_flops(counting, instruction);
    if (xla_is(instruction, " fusion call "))
        return callee_flops(counting, instruction, 0);
    if (xla_is(instruction, " map "))
        return results * callee_flops(counting, instruction, 0);
    if (xla_is(instruction, " reduce "))
        return fmax(first->elements - results, 0) * callee_flops(counting, instruction, 0);
    if (xla_is(instruction, " reduce-window "))
        return results * (window_elements(instruction) - 1) * callee_flops(counting, instruction, 0);
    if (xla_is(instruction, " select-and-scatter "))
        return xla_operand(instruction, 1)->elements *
               ((window_elements(instruction) - 1) * callee_flops(counting, instruction, 0) +
                callee_flops(counting, instruction, 1));
    if (xla_is(instruction, " scatter "))
        return xla_operand(instruction, instruction->operands.count - 1)->elements *
               callee_flops(counting, instruction, 0);
    if (xla_is(instruction, " sort "))
        return first->elements * ceil(log2(fmax(first->elements, 1)));
    return unknown(counting, "There is no formula for this instruction.");
}

struct arithmetic xla_arithmetic(struct pool *pool, const struct instruction *instruction)
{
    struct counting counting = {.pool = pool, .sum = {.basis = ""}};
    counting.sum.flops = flops_of(&counting, instruction);
    return counting.sum;
}
