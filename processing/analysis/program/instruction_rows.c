#include "processing/analysis/program/instruction_rows.h"

#include "processing/analysis/program/transfers.h"

struct instruction_row instruction_row_of(struct pool *pool, const struct instruction *instruction,
                                          const struct instruction_time *times)
{
    const struct instruction_time *time = &times[instruction->index];
    return (struct instruction_row){
        .name = instruction->name,
        .opcode = instruction_opcode(pool, instruction),
        .detail = instruction->detail,
        .shape = instruction->shape->text,
        .computation = instruction->parent->name,
        .fusion = instruction_is_fused(instruction) ? instruction->parent->caller->name : "",
        .sharding = instruction->sharding,
        .replica_groups = (instruction->wrapped ? instruction->wrapped : instruction)->replica_groups,
        .from = instruction_provenance(pool, instruction),
        .result_bytes = instruction->shape->bytes,
        .transfer_bytes = transfer_activity(instruction) == ACTIVITY_OTHER ? NAN : (double)transfer_bytes(instruction),
        .count = time->count ? (double)time->count : NAN,
        .self_ps = time->count ? time->self_ps : TIME_UNKNOWN,
        .total_ps = time->count ? time->total_ps : TIME_UNKNOWN,
    };
}

instruction_rows instruction_rows_build(struct pool *pool, const struct program *program,
                                        const struct instruction_time *times, enum activity only)
{
    instruction_rows rows = {0};
    text_lines lines = program_lines(pool, program);
    for (int fused = 0; fused <= 1; fused++)
        VEC_EACH (line, lines)
            if (line->instruction && instruction_is_fused(line->instruction) == fused &&
                (only == ACTIVITY_OTHER || transfer_activity(line->instruction) == only))
                VEC_PUSH(pool, rows, instruction_row_of(pool, line->instruction, times));
    return rows;
}

const struct instruction *instruction_find(const struct program *program, const char *name)
{
    const struct instruction *instruction = program_instruction(program, name);
    if (instruction && text_is(instruction->name, name))
        return instruction;
    VEC_EACH (computation, program->computations)
        if (text_is(computation->name, name))
            return computation->root;
    return instruction;
}

int64_t instruction_line_index(text_lines lines, const struct instruction *instruction)
{
    for (const struct instruction *each = instruction; each; each = each->parent->caller)
        for (size_t i = 0; i < lines.count; i++)
            if (lines.items[i].instruction == each)
                return (int64_t)i;
    return -1;
}
