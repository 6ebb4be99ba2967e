#include "processing/model/program_text.h"

#include <inttypes.h>

const char *instruction_opcode(struct pool *pool, const struct instruction *instruction)
{
    if (!instruction->wrapped)
        return instruction->opcode;
    return text_format(pool, "%s%s", instruction->wrapped->opcode, instruction->opcode + strlen("async"));
}

static void add_value(struct buffer *out, const char *key, const char *value)
{
    if (!*value)
        return;
    buffer_add_text(out, key);
    buffer_add_text(out, value);
}

static void add_operands(struct buffer *out, const struct instruction *instruction, bool with_shapes)
{
    if (instruction->op == HLO_PARAMETER)
        buffer_add_format(out, "%" PRId64, instruction->number);
    buffer_add_text(out, instruction->literal);
    for (size_t i = 0; i < instruction->operands.count; i++) {
        const struct instruction *operand = instruction->operands.items[i];
        tuple_add_separator(out, i);
        buffer_add_text(out, with_shapes ? operand->shape->text : "");
        add_value(out, with_shapes ? " %" : "%", operand->name);
    }
}

static void add_instruction(struct buffer *out, const struct instruction *instruction, bool with_shapes)
{
    add_value(out, "%", instruction->name);
    add_value(out, " = ", instruction->shape->text);
    add_value(out, " ", instruction_opcode(out->pool, instruction));
    buffer_add_char(out, '(');
    add_operands(out, instruction, with_shapes);
    buffer_add_char(out, ')');
    buffer_add_text(out, instruction->attributes);
    add_value(out, ", sharding=", instruction->sharding);
    buffer_add_text(out, instruction->annotations);
    add_value(out, ", metadata=", instruction->metadata);
    add_value(out, ", backend_config=", instruction->backend_config);
}

const char *instruction_text(struct pool *pool, const struct instruction *instruction)
{
    struct buffer text = {.pool = pool};
    add_instruction(&text, instruction, true);
    return buffer_text(&text);
}

static void add_signature(struct buffer *out, const struct program *program, const struct computation *computation)
{
    buffer_add_format(out, "%s%%%s (", computation == program->entry ? "ENTRY " : "", computation->name);
    VEC_EACH (parameter, computation->parameters)
        buffer_add_format(out, "%s%s: %s", parameter == computation->parameters.items ? "" : ", ", (*parameter)->name,
                          (*parameter)->shape->bare_text);
    buffer_add_format(out, ") -> %s {", computation->root->shape->bare_text);
}

text_lines program_lines(struct pool *pool, const struct program *program)
{
    text_lines lines = {0};
    VEC_RESERVE(pool, lines, 1 + program->instruction_count + 3 * program->computations.count);
    VEC_PUSH(pool, lines, (struct text_line){0});
    VEC_EACH (computation, program->computations) {
        /* A computation that holds one asynchronous op is shown as part of its caller's line. */
        if (computation->caller && computation->caller->wrapped == computation->root)
            continue;
        VEC_PUSH(pool, lines, (struct text_line){.mark = ""});
        VEC_PUSH(pool, lines, (struct text_line){.computation = computation});
        VEC_EACH (instruction, computation->sequence)
            VEC_PUSH(pool, lines, (struct text_line){computation, *instruction, NULL});
        VEC_PUSH(pool, lines, (struct text_line){.computation = computation, .mark = "}"});
    }
    return lines;
}

void program_add_line(struct buffer *out, const struct program *program, const struct text_line *line)
{
    if (line->mark) {
        buffer_add_text(out, line->mark);
        if (line->computation && *line->computation->thread)
            buffer_add_format(out, ", execution_thread=\"%s\"", line->computation->thread);
    } else if (line->instruction) {
        buffer_add_text(out, line->instruction == line->computation->root ? "  ROOT " : "  ");
        add_instruction(out, line->instruction, false);
    } else if (line->computation) {
        add_signature(out, program, line->computation);
    } else {
        buffer_add_format(out, "HloModule %s%s", program->name, program->attributes);
    }
}
