#include "processing/read/hlo/instruction.h"

#include "processing/read/hlo/attributes.h"
#include "processing/read/hlo/literal.h"
#include "processing/read/hlo/shape.h"
#include "processing/read/hlo/sharding.h"
#include "processing/read/hlo/text.h"

static void add_name(struct buffer *out, const char *key, const char *value)
{
    if (*value)
        hlo_add_quoted(out, key, str_of(value));
}

static void add_count(struct buffer *out, const char *key, int32_t value)
{
    if (value)
        hlo_add_number(out, key, value);
}

/* `out` must be empty, because the space before the first field is turned into the opening brace. */
static void add_metadata(struct buffer *out, const Hlo__Metadata *from)
{
    add_name(out, " op_type=", from->op_type);
    add_name(out, " op_name=", from->op_name);
    add_name(out, " source_file=", from->source_file);
    add_count(out, " source_line=", from->source_line);
    add_count(out, " source_end_line=", from->source_end_line);
    add_count(out, " source_column=", from->source_column);
    add_count(out, " source_end_column=", from->source_end_column);
    add_name(out, " deduplicated_name=", from->deduplicated_name);
    add_name(out, " scheduling_name=", from->scheduling_name);
    add_count(out, " stack_frame_id=", from->stack_frame_id);
    if (out->size) {
        out->data[0] = '{';
        buffer_add_char(out, '}');
    }
}

/* Returns NULL if the instruction has no metadata. Many instructions share theirs, so each is decoded once. */
static const struct instruction_origin *read_origin(struct hlo_decoder *decoder, ProtobufCBinaryData bytes)
{
    uint64_t key = hash_bytes(bytes.data, bytes.len, 0);
    const struct instruction_origin *origin = map_get_pointer(&decoder->origins, key);
    if (origin || bytes.len == 0)
        return origin;
    const Hlo__Metadata *from = hlo__metadata__unpack(&decoder->instruction_arena.allocator, bytes.len, bytes.data);
    if (!from)
        return NULL;
    add_metadata(&decoder->text, from);
    origin = program_builder_origin(decoder->builder, from->op_name, from->source_file, from->source_line,
                                    from->stack_frame_id, buffer_str(&decoder->text));
    decoder->text.size = 0;
    map_claim(decoder->scratch, &decoder->origins, key)->pointer = (void *)origin;
    return origin;
}

static void read_convolution(const Hlo__Instruction *from, struct op_geometry *geometry)
{
    const Hlo__Convolution *axes = from->convolution;
    geometry->is_convolution = true;
    geometry->input = (struct convolution_axes){axes->input_batch, axes->input_feature, NUMBERS(axes, input_spatial)};
    geometry->kernel = (struct convolution_axes){axes->kernel_output_feature, axes->kernel_input_feature,
                                                 NUMBERS(axes, kernel_spatial)};
    geometry->output =
        (struct convolution_axes){axes->output_batch, axes->output_feature, NUMBERS(axes, output_spatial)};
    geometry->feature_groups = from->feature_group_count;
    geometry->batch_groups = from->batch_group_count;
}

/* Fills all of `geometry` except the replica groups. Returns whether the instruction has any geometry. The window is
 * allocated in `scratch`, and the lists of axes point into the message. */
static bool read_geometry(struct pool *scratch, const Hlo__Instruction *from, struct op_geometry *geometry)
{
    const Hlo__Dot *dot = from->ragged_dot ? from->ragged_dot->dot : from->dot;
    if (!dot && !from->window && !from->convolution && !geometry->group_count)
        return false;
    if (dot) {
        geometry->lhs_contracting = NUMBERS(dot, lhs_contracting);
        geometry->rhs_contracting = NUMBERS(dot, rhs_contracting);
        geometry->lhs_batch = NUMBERS(dot, lhs_batch);
        geometry->rhs_batch = NUMBERS(dot, rhs_batch);
    }
    for (size_t i = 0; from->precision && i < from->precision->n_operands; i++)
        geometry->precision = MAX(geometry->precision, from->precision->operands[i]);
    if (from->precision && from->precision->algorithm)
        geometry->algorithm = hlo_algorithm_name(from->precision->algorithm);
    for (size_t i = 0; from->window && i < from->window->n_dimensions; i++) {
        const Hlo__WindowDimension *axis = from->window->dimensions[i];
        VEC_PUSH(scratch, geometry->window,
                 (struct window_axis){axis->size, axis->stride, axis->padding_low, axis->padding_high,
                                      axis->window_dilation, axis->base_dilation});
    }
    if (from->convolution)
        read_convolution(from, geometry);
    return true;
}

static const char *read_annotations(struct hlo_decoder *decoder, const Hlo__Instruction *from)
{
    hlo_add_frontend_attributes(&decoder->text, from->frontend_attributes);
    for (size_t i = 0; i < from->n_control_predecessor_ids; i++) {
        const struct instruction *before =
            program_builder_find_instruction(decoder->builder, hlo_local_id(from->control_predecessor_ids[i]));
        buffer_add_format(&decoder->text, "%s%%%s%s", i ? ", " : ", control-predecessors={",
                          before ? before->name : "?", i + 1 == from->n_control_predecessor_ids ? "}" : "");
    }
    return hlo_take_text(decoder);
}

/* Newer versions of XLA keep each distinct backend config in a table of the module, and refer to it by its position. */
static const char *read_backend_config(struct hlo_decoder *decoder, const Hlo__Instruction *from)
{
    ProtobufCBinaryData bytes = from->backend_config;
    const Hlo__Payload *payload = from->backend_payload;
    if (payload && (payload->value.len || (uint64_t)payload->id < decoder->module->n_payloads))
        bytes = payload->value.len ? payload->value : decoder->module->payloads[payload->id];
    struct str text = {(const char *)bytes.data, bytes.len};
    if (text.size == 0)
        return "";
    if (text.data[0] == '{' && text.data[text.size - 1] == '}')
        buffer_add(&decoder->text, text);
    else
        hlo_add_quoted(&decoder->text, "", text);
    return hlo_take_text(decoder);
}

void hlo_read_instruction(struct hlo_decoder *decoder, const Hlo__Instruction *from)
{
    enum hlo_opcode op = hlo_opcode_from_name(str_of(from->opcode));
    struct op_geometry geometry = {0};
    if (hlo_opcode_has(op, HLO_REPLICA_GROUPS))
        hlo_add_replica_groups(&decoder->text, from, &geometry);
    const char *replica_groups = hlo_take_text(decoder), *annotations = read_annotations(decoder, from);
    struct instruction_spec spec = {
        .id = hlo_local_id(from->id),
        .name = from->name,
        .opcode = from->opcode,
        .detail = *from->fusion_kind ? from->fusion_kind : from->custom_call_target,
        .operand_ids = hlo_local_ids(from->operand_ids, from->n_operand_ids),
        .callee_ids = NUMBERS(from, called_computation_ids),
        .dimensions = NUMBERS(from, dimensions),
        .number = op == HLO_PARAMETER ? from->parameter_number : from->tuple_index,
    };
    spec.shape = hlo_read_shape(decoder, from->shape);
    spec.origin = read_origin(decoder, from->metadata);
    spec.geometry = read_geometry(decoder->scratch, from, &geometry) ? &geometry : NULL;
    struct instruction *instruction = program_builder_add_instruction(decoder->builder, &spec);
    pool_release(decoder->scratch, geometry.window.items);
    map_claim(decoder->scratch, &decoder->instructions, (uint64_t)from->id)->pointer = instruction;

    instruction->replica_groups = replica_groups;
    instruction->annotations = annotations;
    if (op == HLO_CONSTANT)
        hlo_add_literal(decoder, instruction->shape, from->literal);
    instruction->literal = hlo_take_text(decoder);
    if (from->sharding)
        hlo_add_sharding(decoder, from->sharding);
    instruction->sharding = hlo_take_text(decoder);
    hlo_add_attributes(decoder, from, instruction);
    instruction->attributes = hlo_take_text(decoder);
    instruction->backend_config = read_backend_config(decoder, from);
}
