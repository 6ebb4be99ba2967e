#include "handlers/program/instruction_output.h"

#include "handlers/table_output.h"
#include "processing/analysis/program/instruction_rows.h"
#include "processing/analysis/program/transfers.h"

static void write_names(struct buffer *out, const char *key, instruction_list instructions)
{
    json_open(out, key, '[');
    VEC_EACH (instruction, instructions)
        json_add_text(out, NULL, (*instruction)->name);
    json_close(out, ']');
}

void write_instruction(struct buffer *out, const struct module_choice *choice, const struct instruction *instruction,
                       const struct instruction_time *times)
{
    struct mesh_axis_namer namer = choice_axis_namer(out->pool, choice);
    struct instruction_row row = instruction_row_of(out->pool, &namer, instruction, times);
    json_open(out, "instruction", '{');
    table_write_cells(out, TABLE_OF_ROW(instructions, &row));
    json_add_text(out, "text", instruction_text(out->pool, instruction));
    json_add_text(out, "caller", instruction->parent->caller ? instruction->parent->caller->name : NULL);
    write_names(out, "operands", instruction->operands);
    write_names(out, "users", instruction->users);
    if (transfer_is_start(instruction))
        write_names(out, "meanwhile", transfer_meanwhile(out->pool, instruction));
    else
        json_add_null(out, "meanwhile");
    json_open(out, "calls", '[');
    VEC_EACH (callee, instruction->called)
        json_add_text(out, NULL, (*callee)->name);
    json_close(out, ']');
    json_open(out, "stack", '[');
    for (int32_t number = instruction->frame; number; number = choice->program->frames.items[number - 1].parent) {
        const struct stack_frame *frame = &choice->program->frames.items[number - 1];
        json_add_text(out, NULL, text_format(out->pool, "%s:%d %s", frame->file, frame->line, frame->function));
    }
    json_close(out, ']');
    json_close(out, '}');
}
