#include "processing/read/hlo/attributes.h"

#include "processing/read/hlo/shape.h"
#include "processing/read/hlo/text.h"

enum { MAX_LABELLED_AXES = 12 };

static void add_flag(struct buffer *out, const char *key, bool is_set)
{
    if (is_set)
        buffer_add_format(out, ", %s=true", key);
}

static void add_list_if_any(struct buffer *out, const char *before, struct numbers numbers)
{
    if (numbers.count)
        hlo_add_numbers(out, before, numbers, "{}");
}

static int64_t window_value(const Hlo__WindowDimension *axis, size_t part)
{
    return (int64_t[]){axis->size,          axis->stride,          axis->padding_low,
                       axis->base_dilation, axis->window_dilation, axis->is_reversed}[part];
}

/* A part of the window is left out if it has its default value on every axis. */
static void add_window(struct buffer *out, const Hlo__Window *window)
{
    enum { SIZE, PADDING = 2 };
    static const char *const keys[] = {
        ", window={size=", " stride=", " pad=", " lhs_dilate=", " rhs_dilate=", " rhs_reversal="};
    static const int64_t defaults[] = {0, 1, 0, 1, 1, 0};
    if (!window || window->n_dimensions == 0)
        return;
    for (size_t part = 0; part < COUNT_OF(keys); part++) {
        size_t start = out->size;
        bool is_needed = part == SIZE;
        for (size_t i = 0; i < window->n_dimensions; i++) {
            const Hlo__WindowDimension *axis = window->dimensions[i];
            hlo_add_number(out, i ? "x" : keys[part], window_value(axis, part));
            if (part == PADDING)
                hlo_add_number(out, "_", axis->padding_high);
            is_needed |= window_value(axis, part) != defaults[part] || (part == PADDING && axis->padding_high);
        }
        out->size = is_needed ? out->size : start;
    }
    buffer_add_char(out, '}');
}

/* Writes one letter or digit for each axis of a convolution's operand, such as "b01f". */
static void add_labels(struct buffer *out, const char *before, const char *letters, int64_t major, int64_t minor,
                       struct numbers spatial)
{
    buffer_add_text(out, before);
    for (int64_t axis = 0; axis < (int64_t)MIN(spatial.count + 2, MAX_LABELLED_AXES); axis++) {
        const char *label = axis == major ? &letters[0] : axis == minor ? &letters[1] : "?";
        for (size_t i = 0; i < MIN(spatial.count, 10); i++)
            label = spatial.items[i] == axis ? &"0123456789"[i] : label;
        buffer_add_char(out, *label);
    }
}

static void add_convolution(struct buffer *out, const Hlo__Instruction *from)
{
    const Hlo__Convolution *axes = from->convolution;
    if (axes) {
        add_labels(out, ", dim_labels=", "bf", axes->input_batch, axes->input_feature, NUMBERS(axes, input_spatial));
        add_labels(out, "_", "oi", axes->kernel_output_feature, axes->kernel_input_feature,
                   NUMBERS(axes, kernel_spatial));
        add_labels(out, "->", "bf", axes->output_batch, axes->output_feature, NUMBERS(axes, output_spatial));
    }
    if (from->feature_group_count > 1)
        hlo_add_number(out, ", feature_group_count=", from->feature_group_count);
    if (from->batch_group_count > 1)
        hlo_add_number(out, ", batch_group_count=", from->batch_group_count);
}

const char *hlo_algorithm_name(int32_t algorithm)
{
    return NAME_OF(algorithm, "unset", "dot_any_f8_any_f8_f32", "dot_any_f8_any_f8_f32_fast_accum", "dot_f16_f16_f16",
                   "dot_f16_f16_f32", "dot_bf16_bf16_bf16", "dot_bf16_bf16_f32", "dot_bf16_bf16_f32_x3",
                   "dot_bf16_bf16_f32_x6", "dot_tf32_tf32_f32", "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32",
                   "dot_f64_f64_f64", "dot_bf16_bf16_f32_x9");
}

static void add_product(struct buffer *out, const Hlo__Instruction *from)
{
    const Hlo__Dot *dot = from->ragged_dot ? from->ragged_dot->dot : from->dot;
    if (dot) {
        add_list_if_any(out, ", lhs_batch_dims=", NUMBERS(dot, lhs_batch));
        hlo_add_numbers(out, ", lhs_contracting_dims=", NUMBERS(dot, lhs_contracting), "{}");
        add_list_if_any(out, ", rhs_batch_dims=", NUMBERS(dot, rhs_batch));
        hlo_add_numbers(out, ", rhs_contracting_dims=", NUMBERS(dot, rhs_contracting), "{}");
    }
    if (from->ragged_dot) {
        hlo_add_numbers(out, ", lhs_ragged_dims=", NUMBERS(from->ragged_dot, lhs_ragged), "{}");
        add_list_if_any(out, ", rhs_group_dims=", NUMBERS(from->ragged_dot, rhs_group));
    }
    if (!from->precision)
        return;
    size_t start = out->size;
    bool is_needed = false;
    for (size_t i = 0; i < from->precision->n_operands; i++) {
        buffer_add_text(out, i ? "," : ", operand_precision={");
        buffer_add_text(out, NAME_OF(from->precision->operands[i], "default", "high", "highest"));
        is_needed |= from->precision->operands[i] != 0;
    }
    buffer_add_char(out, '}');
    out->size = is_needed ? out->size : start;
    if (from->precision->algorithm)
        buffer_add_format(out, ", algorithm=%s", hlo_algorithm_name(from->precision->algorithm));
}

static void add_indexing(struct buffer *out, const Hlo__Indexing *axes, const char *const *keys)
{
    if (!axes)
        return;
    hlo_add_numbers(out, keys[0], NUMBERS(axes, window), "{}");
    hlo_add_numbers(out, keys[1], NUMBERS(axes, dropped), "{}");
    hlo_add_numbers(out, keys[2], NUMBERS(axes, index_map), "{}");
    add_list_if_any(out, keys[3], NUMBERS(axes, operand_batching));
    add_list_if_any(out, keys[4], NUMBERS(axes, indices_batching));
    hlo_add_number(out, ", index_vector_dim=", axes->index_vector);
}

static void add_slicing(struct buffer *out, const Hlo__Instruction *from, const struct instruction *instruction)
{
    static const char *const gather[] = {", offset_dims=", ", collapsed_slice_dims=", ", start_index_map=",
                                         ", operand_batching_dims=", ", start_indices_batching_dims="};
    static const char *const scatter[] = {
        ", update_window_dims=", ", inserted_window_dims=", ", scatter_dims_to_operand_dims=", ", input_batching_dims=",
        ", scatter_indices_batching_dims="};
    bool has_strides = false, has_interior = false;
    for (size_t i = 0; i < from->n_slices; i++)
        has_strides |= from->slices[i]->stride != 1;
    for (size_t i = 0; i < from->n_slices; i++) {
        hlo_add_number(out, i ? ", [" : ", slice={[", from->slices[i]->start);
        hlo_add_number(out, ":", from->slices[i]->limit);
        if (has_strides)
            hlo_add_number(out, ":", from->slices[i]->stride);
        buffer_add_text(out, i + 1 == from->n_slices ? "]}" : "]");
    }
    for (size_t i = 0; from->padding && i < from->padding->n_dimensions; i++)
        has_interior |= from->padding->dimensions[i]->interior != 0;
    for (size_t i = 0; from->padding && i < from->padding->n_dimensions; i++) {
        hlo_add_number(out, i ? "x" : ", padding=", from->padding->dimensions[i]->low);
        hlo_add_number(out, "_", from->padding->dimensions[i]->high);
        if (has_interior)
            hlo_add_number(out, "_", from->padding->dimensions[i]->interior);
    }
    if (instruction->op == HLO_DYNAMIC_SLICE)
        hlo_add_numbers(out, ", dynamic_slice_sizes=", NUMBERS(from, dynamic_slice_sizes), "{}");
    add_indexing(out, from->gather, gather);
    if (from->gather)
        hlo_add_numbers(out, ", slice_sizes=", NUMBERS(from, gather_slice_sizes), "{}");
    add_indexing(out, from->scatter, scatter);
    add_flag(out, "indices_are_sorted", from->indices_are_sorted);
    add_flag(out, "unique_indices", from->unique_indices);
}

static void add_dimensions(struct buffer *out, const Hlo__Instruction *from, const struct instruction *instruction)
{
    if (instruction->op == HLO_IOTA && from->n_dimensions)
        hlo_add_number(out, ", iota_dimension=", from->dimensions[0]);
    else if (instruction->op == HLO_RESHAPE && from->n_dimensions && from->dimensions[0] >= 0)
        hlo_add_number(out, ", inferred_dimension=", from->dimensions[0]);
    else if ((from->n_dimensions && instruction->op != HLO_RESHAPE) || instruction->op == HLO_BROADCAST ||
             instruction->op == HLO_REDUCE || instruction->op == HLO_TRANSPOSE || instruction->op == HLO_REVERSE)
        hlo_add_numbers(out, ", dimensions=", NUMBERS(from, dimensions), "{}");
    add_flag(out, "is_stable", from->is_stable);
}

static void add_communication(struct buffer *out, const Hlo__Instruction *from, const struct instruction *instruction)
{
    bool scatters = instruction->op == HLO_REDUCE_SCATTER;
    if (from->channel_id > 0)
        hlo_add_number(out, ", channel_id=", from->channel_id);
    if (*instruction->replica_groups) {
        buffer_add_format(out, ", replica_groups=%s", instruction->replica_groups);
        add_flag(out, "constrain_layout", from->constrain_layout);
    }
    add_flag(out, "use_global_device_ids", from->use_global_device_ids && scatters);
    add_dimensions(out, from, instruction);
    add_flag(out, "use_global_device_ids", from->use_global_device_ids && !scatters);
    if (instruction->op == HLO_COLLECTIVE_PERMUTE || instruction->op == HLO_COLLECTIVE_PERMUTE_START) {
        buffer_add_text(out, ", source_target_pairs={");
        for (size_t i = 0; i < from->n_source_target_pairs; i++) {
            const Hlo__Pair *pair = from->source_target_pairs[i];
            hlo_add_numbers(out, i ? "," : "", (struct numbers){(int64_t[]){pair->source, pair->target}, 2}, "{}");
        }
        buffer_add_char(out, '}');
    }
    add_flag(out, "is_host_transfer", from->is_host_transfer);
}

static void add_call(struct hlo_decoder *decoder, const Hlo__Instruction *from, const struct instruction *instruction)
{
    struct buffer *out = &decoder->text;
    bool is_custom = instruction->op == HLO_CUSTOM_CALL;
    if (*from->fusion_kind)
        buffer_add_format(out, ", kind=%s", from->fusion_kind);
    if (is_custom)
        hlo_add_quoted(out, ", custom_call_target=", str_of(from->custom_call_target));
    if (is_custom && from->constrain_layout) {
        buffer_add_text(out, ", operand_layout_constraints={");
        hlo_add_shapes(decoder, from->operand_layouts, from->n_operand_layouts, false);
        buffer_add_char(out, '}');
    }
    add_flag(out, "custom_call_has_side_effect", from->has_side_effect);
    for (size_t i = 0; i < from->n_aliases; i++) {
        const Hlo__Alias *alias = from->aliases[i];
        hlo_add_numbers(out, i ? ", " : ", output_to_operand_aliasing={", NUMBERS(alias, output_index), "{}");
        hlo_add_number(out, ": (", alias->input);
        hlo_add_numbers(out, ", ", NUMBERS(alias, input_index), "{}");
        buffer_add_text(out, i + 1 == from->n_aliases ? ")}" : ")");
    }
    if (from->call_schedule)
        buffer_add_format(out, ", schedule=SCHEDULE_%s", NAME_OF(from->call_schedule, "NONE", "LATEST", "EARLIEST"));
    if (is_custom && from->api_version != 1)
        buffer_add_format(out, ", api_version=API_VERSION_%s",
                          NAME_OF(from->api_version, "UNSPECIFIED", "ORIGINAL", "STATUS_RETURNING",
                                  "STATUS_RETURNING_UNIFIED", "TYPED_FFI"));
}

/* HLO text leaves out a comparison's type if the operands imply that type. */
static const char *default_comparison_type(const struct instruction *instruction)
{
    enum data_type type = instruction_operand_shape(instruction, 0)->data_type;
    return data_type_is_signed_integer(type) ? "SIGNED" : data_type_is_unsigned_integer(type) ? "UNSIGNED" : "FLOAT";
}

static void add_arithmetic(struct buffer *out, const Hlo__Instruction *from, const struct instruction *instruction)
{
    if (*from->comparison_direction)
        buffer_add_format(out, ", direction=%s", from->comparison_direction);
    if (*from->comparison_type && !text_is(from->comparison_type, default_comparison_type(instruction)))
        buffer_add_format(out, ", type=%s", from->comparison_type);
    if (instruction->op == HLO_REDUCE_PRECISION)
        buffer_add_format(out, ", exponent_bits=%d, mantissa_bits=%d", from->exponent_bits, from->mantissa_bits);
    if (instruction->op == HLO_BATCH_NORM_GRAD || instruction->op == HLO_BATCH_NORM_INFERENCE ||
        instruction->op == HLO_BATCH_NORM_TRAINING) {
        buffer_add_format(out, ", epsilon=%g", from->epsilon);
        hlo_add_number(out, ", feature_index=", from->feature_index);
    }
    if (instruction->op == HLO_FFT) {
        buffer_add_format(out, ", fft_type=%s", NAME_OF(from->fft_type, "FFT", "IFFT", "RFFT", "IRFFT"));
        hlo_add_numbers(out, ", fft_length=", NUMBERS(from, fft_length), "{}");
    }
    if (instruction->op == HLO_TOPK) {
        hlo_add_number(out, ", k=", from->k);
        buffer_add_format(out, ", largest=%s", from->largest ? "true" : "false");
    }
    if (instruction->op == HLO_RNG)
        buffer_add_format(out, ", distribution=rng_%s", NAME_OF(from->distribution, "invalid", "uniform", "normal"));
    if (instruction->op == HLO_RNG_BIT_GENERATOR)
        buffer_add_format(out, ", algorithm=rng_%s", NAME_OF(from->rng_algorithm, "default", "three_fry", "philox"));
    if (instruction->op == HLO_RNG_GET_AND_UPDATE_STATE)
        hlo_add_number(out, ", delta=", from->delta);
    const Hlo__Triangle *triangle = from->triangle;
    add_flag(out, "left_side", triangle && triangle->left_side);
    add_flag(out, "lower", (triangle && triangle->lower) || (from->cholesky && from->cholesky->lower));
    add_flag(out, "unit_diagonal", triangle && triangle->unit_diagonal);
    if (triangle && triangle->transpose)
        buffer_add_format(out, ", transpose_a=%s",
                          NAME_OF(triangle->transpose, "", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"));
}

static void add_value_passing(struct hlo_decoder *decoder, const Hlo__Instruction *from,
                              const struct instruction *instruction)
{
    struct buffer *out = &decoder->text;
    const Hlo__Flags *replication = from->parameter_replication;
    if (instruction->op == HLO_GET_TUPLE_ELEMENT)
        hlo_add_number(out, ", index=", from->tuple_index);
    for (size_t i = 0; replication && i < replication->n_values; i++)
        buffer_add_format(out, "%s%s%s", i ? "," : ", parameter_replication={",
                          replication->values[i] ? "true" : "false", i + 1 == replication->n_values ? "}" : "");
    if (from->prefetch_case)
        hlo_add_number(out, ", cross_program_prefetch_index=", from->prefetch_index);
    if (from->outfeed_shape.len)
        buffer_add_format(out, ", outfeed_shape=%s", hlo_read_shape(decoder, from->outfeed_shape)->text);
    if (*from->async_thread && !text_is(from->async_thread, "main") && instruction->op == HLO_ASYNC_START)
        hlo_add_quoted(out, ", async_execution_thread=", str_of(from->async_thread));
}

static void add_callees(struct buffer *out, const struct instruction *instruction)
{
    const struct computation *const *called = instruction->called.items;
    size_t count = instruction->called.count;
    bool is_conditional = instruction->op == HLO_CONDITIONAL, is_custom = instruction->op == HLO_CUSTOM_CALL;
    if (count == 0 || instruction->op == HLO_ASYNC_UPDATE || instruction->op == HLO_ASYNC_DONE)
        return;
    if (instruction->wrapped) {
        buffer_add_text(out, instruction->wrapped->attributes);
    } else if (count == 2 && instruction->op == HLO_WHILE) {
        buffer_add_format(out, ", condition=%%%s, body=%%%s", called[1]->name, called[0]->name);
    } else if (count == 2 && instruction->op == HLO_SELECT_AND_SCATTER) {
        buffer_add_format(out, ", select=%%%s, scatter=%%%s", called[0]->name, called[1]->name);
    } else if (count == 2 && is_conditional && instruction->operands.count &&
               instruction->operands.items[0]->shape->data_type == DATA_TYPE_PRED) {
        buffer_add_format(out, ", true_computation=%%%s, false_computation=%%%s", called[0]->name, called[1]->name);
    } else {
        bool calls = instruction->op == HLO_FUSION || instruction->op == HLO_ASYNC_START;
        buffer_add_text(out, is_conditional ? ", branch_computations={"
                             : is_custom    ? ", called_computations={"
                             : calls        ? ", calls="
                                            : ", to_apply=");
        for (size_t i = 0; i < count; i++)
            buffer_add_format(out, "%s%%%s", i ? ", " : "", called[i]->name);
        buffer_add_text(out, is_conditional || is_custom ? "}" : "");
    }
}

void hlo_add_attributes(struct hlo_decoder *decoder, const Hlo__Instruction *from,
                        const struct instruction *instruction)
{
    struct buffer *out = &decoder->text;
    add_communication(out, from, instruction);
    add_window(out, from->window);
    add_convolution(out, from);
    add_product(out, from);
    add_slicing(out, from, instruction);
    add_call(decoder, from, instruction);
    add_arithmetic(out, from, instruction);
    add_value_passing(decoder, from, instruction);
    add_callees(out, instruction);
    add_flag(out, "is_composite", from->is_composite);
}
