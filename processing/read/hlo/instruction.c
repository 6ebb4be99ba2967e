/* instruction.c - one instruction, from its message to the model. */
#include "processing/read/hlo/parser.h"

struct origin {
    const char *op_name, *source, *text;
    int32_t frame;
};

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

static const char *metadata_text(struct parser *parser, const Hlo__Metadata *from)
{
    struct buffer *out = &parser->text;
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
    return hlo_keep_text(parser);
}

static const struct origin *read_origin(struct parser *parser, ProtobufCBinaryData bytes)
{
    static const struct origin none = {"", "", "", 0};
    uint64_t key = hash_bytes(bytes.data, bytes.len, 0);
    struct origin *origin = map_get_pointer(&parser->origins, key);
    if (origin)
        return origin;
    const Hlo__Metadata *from =
        bytes.len ? hlo__metadata__unpack(&parser->brief.allocator, bytes.len, bytes.data) : NULL;
    if (!from)
        return &none;
    origin = NEW(parser->scratch, struct origin);
    *origin = (struct origin){.op_name = hlo_keep(parser, from->op_name), .text = metadata_text(parser, from)};
    struct stack_frame place = {.file = from->source_file, .line = from->source_line};
    if (from->stack_frame_id > 0 && (size_t)from->stack_frame_id <= parser->program->frames.count)
        origin->frame = from->stack_frame_id;
    if (origin->frame && !*place.file)
        place = parser->program->frames.items[origin->frame - 1];
    if (*place.file) {
        buffer_add_text(&parser->text, place.file);
        hlo_add_number(&parser->text, ":", place.line);
    }
    origin->source = hlo_keep_text(parser);
    map_claim(parser->scratch, &parser->origins, key)->pointer = origin;
    return origin;
}

static void read_convolution(const struct parser *parser, const Hlo__Instruction *from, struct geometry *geometry)
{
    const Hlo__Convolution *axes = from->convolution;
    geometry->is_convolution = true;
    geometry->input = (struct convolution_axes){axes->input_batch, axes->input_feature,
                                                hlo_keep_numbers(parser, NUMBERS(axes, input_spatial))};
    geometry->kernel = (struct convolution_axes){axes->kernel_output_feature, axes->kernel_input_feature,
                                                 hlo_keep_numbers(parser, NUMBERS(axes, kernel_spatial))};
    geometry->output = (struct convolution_axes){axes->output_batch, axes->output_feature,
                                                 hlo_keep_numbers(parser, NUMBERS(axes, output_spatial))};
    geometry->feature_groups = MAX(from->feature_group_count, 1);
    geometry->batch_groups = MAX(from->batch_group_count, 1);
}

static void read_geometry(struct parser *parser, const Hlo__Instruction *from, struct instruction *instruction)
{
    static const struct geometry none;
    struct geometry geometry = {0};
    hlo_add_replica_groups(&parser->text, from, &geometry);
    instruction->replica_groups = hlo_keep_text(parser);
    instruction->geometry = &none;
    const Hlo__Dot *dot = from->ragged_dot ? from->ragged_dot->dot : from->dot;
    if (!dot && !from->window && !from->convolution && !geometry.group_count)
        return;
    if (dot) {
        geometry.lhs_contracting = hlo_keep_numbers(parser, NUMBERS(dot, lhs_contracting));
        geometry.rhs_contracting = hlo_keep_numbers(parser, NUMBERS(dot, rhs_contracting));
        geometry.lhs_batch = hlo_keep_numbers(parser, NUMBERS(dot, lhs_batch));
        geometry.rhs_batch = hlo_keep_numbers(parser, NUMBERS(dot, rhs_batch));
    }
    for (size_t i = 0; from->precision && i < from->precision->n_operands; i++)
        geometry.precision = MAX(geometry.precision, from->precision->operands[i]);
    if (from->precision && from->precision->algorithm)
        geometry.algorithm = hlo_algorithm(from->precision->algorithm);
    for (size_t i = 0; from->window && i < from->window->n_dimensions; i++) {
        const Hlo__WindowDimension *axis = from->window->dimensions[i];
        VEC_PUSH(parser->pool, geometry.window,
                 (struct window_axis){axis->size, axis->stride, axis->padding_low, axis->padding_high,
                                      axis->window_dilation, axis->base_dilation});
    }
    if (from->convolution)
        read_convolution(parser, from, &geometry);
    instruction->geometry = memcpy(NEW(parser->pool, struct geometry), &geometry, sizeof geometry);
}

/* Taking only the operands and callees that were seen so far rules out cycles. */
static void read_edges(struct parser *parser, const Hlo__Instruction *from, const struct map *siblings,
                       struct instruction *instruction)
{
    if (from->n_operand_ids)
        instruction->operands.items = pool_small(parser->pool, from->n_operand_ids * sizeof(void *));
    for (size_t i = 0; i < from->n_operand_ids; i++) {
        struct instruction *operand = map_get_pointer(siblings, (uint32_t)from->operand_ids[i]);
        if (operand) {
            instruction->operands.items[instruction->operands.count++] = operand;
            operand->users.capacity++;
        }
    }
    for (size_t i = 0; i < from->n_called_computation_ids; i++) {
        struct computation *callee = map_get_pointer(&parser->computations, (uint64_t)from->called_computation_ids[i]);
        if (callee) {
            VEC_PUSH(parser->pool, instruction->called, callee);
            callee->caller = callee->caller ? callee->caller : instruction;
        }
    }
}

static const struct instruction *find_wrapped(const struct instruction *instruction)
{
    if (text_is(instruction->opcode, "async-start") && instruction->called.count) {
        const struct computation *callee = instruction->called.items[0];
        bool is_one_op =
            callee->instructions.count == callee->parameters.count + 1 && !text_is(callee->root->opcode, "parameter");
        return is_one_op ? callee->root : NULL;
    }
    bool follows = text_is(instruction->opcode, "async-done") || text_is(instruction->opcode, "async-update");
    return follows && instruction->operands.count ? instruction->operands.items[0]->wrapped : NULL;
}

static const char *read_annotations(struct parser *parser, const Hlo__Instruction *from, const struct map *siblings)
{
    hlo_add_settings(&parser->text, from->frontend_attributes);
    for (size_t i = 0; i < from->n_control_predecessor_ids; i++) {
        const struct instruction *before = map_get_pointer(siblings, (uint32_t)from->control_predecessor_ids[i]);
        buffer_add_format(&parser->text, "%s%%%s%s", i ? ", " : ", control-predecessors={", before ? before->name : "?",
                          i + 1 == from->n_control_predecessor_ids ? "}" : "");
    }
    return hlo_keep_text(parser);
}

/* Newer programs keep each distinct one in a table of the module. */
static const char *read_backend_config(struct parser *parser, const Hlo__Instruction *from)
{
    ProtobufCBinaryData bytes = from->backend_config;
    const Hlo__Payload *payload = from->backend_payload;
    if (payload && (payload->value.len || (uint64_t)payload->id < parser->module->n_payloads))
        bytes = payload->value.len ? payload->value : parser->module->payloads[payload->id];
    struct str text = {(const char *)bytes.data, bytes.len};
    if (text.size == 0)
        return "";
    if (text.data[0] == '{' && text.data[text.size - 1] == '}')
        buffer_add(&parser->text, text);
    else
        hlo_add_quoted(&parser->text, "", text);
    return hlo_keep_text(parser);
}

void hlo_read_instruction(struct parser *parser, const Hlo__Instruction *from, const struct map *siblings,
                          struct instruction *instruction)
{
    const struct origin *origin = read_origin(parser, from->metadata);
    *instruction = (struct instruction){
        .name = text_clean(parser->pool, str_of(from->name)),
        .opcode = hlo_keep(parser, from->opcode),
        .detail = hlo_keep(parser, *from->fusion_kind ? from->fusion_kind : from->custom_call_target),
        .shape = hlo_shape(parser, from->shape),
        .dimensions = hlo_keep_numbers(parser, NUMBERS(from, dimensions)),
        .number = text_is(from->opcode, "parameter") ? from->parameter_number : from->tuple_index,
        .op_name = origin->op_name,
        .source = origin->source,
        .frame = origin->frame,
        .metadata = origin->text,
    };
    instruction->op = hlo_opcode_from_name(str_of(from->opcode));
    if (instruction->op == HLO_CUSTOM_CALL)
        instruction->target = hlo_target_from_name(instruction->detail);
    read_edges(parser, from, siblings, instruction);
    read_geometry(parser, from, instruction);
    instruction->wrapped = find_wrapped(instruction);
    if (text_is(from->opcode, "constant"))
        hlo_add_literal(parser, instruction->shape, from->literal);
    instruction->literal = hlo_keep_text(parser);
    if (from->sharding)
        hlo_add_sharding(parser, from->sharding);
    instruction->sharding = hlo_keep_text(parser);
    hlo_add_attributes(parser, from, instruction);
    instruction->attributes = hlo_keep_text(parser);
    instruction->annotations = read_annotations(parser, from, siblings);
    instruction->backend_config = read_backend_config(parser, from);
}
