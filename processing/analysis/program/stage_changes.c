#include "processing/analysis/program/stage_changes.h"

#include <stdlib.h>

#include "processing/analysis/program/modules.h"
#include "processing/base/sort.h"

static const char *group_name(struct pool *pool, const struct instruction *instruction, bool by_scope)
{
    if (by_scope) {
        const char *scope = instruction_provenance(pool, instruction).scope;
        return *scope ? scope : "(no scope)";
    }
    if (text_is(instruction->opcode, "custom-call"))
        return text_format(pool, "custom-call %s", instruction->detail);
    return instruction_opcode(pool, instruction);
}

static bool makes_result(const struct instruction *instruction)
{
    static const char *const opcodes[] = {"parameter", "tuple", "get-tuple-element", "bitcast",
                                          "while",     "call",  "conditional",       "opt-barrier"};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        if (text_is(instruction->opcode, opcodes[i]))
            return false;
    return !text_ends_any_case(instruction->opcode, "-start");
}

static int by_change(const void *left, const void *right)
{
    const struct stage_change *a = left, *b = right;
    return llabs(a->change) != llabs(b->change) ? COMPARE(llabs(b->change), llabs(a->change))
                                                : strcmp(a->name, b->name);
}

stage_changes compare_stages(struct pool *pool, const struct program *from, const struct program *to, bool by_scope)
{
    stage_changes changes = {0};
    struct map numbers = {0};
    for (int side = 0; side < 2; side++) {
        text_lines lines = program_lines(pool, side ? to : from);
        VEC_EACH (line, lines) {
            const struct instruction *instruction = line->instruction;
            bool is_fused = instruction && instruction_is_fused(instruction);
            if (!instruction || (is_fused && text_is(instruction->opcode, "parameter")))
                continue;
            const char *name = group_name(pool, instruction, by_scope);
            size_t number = map_number(pool, &numbers, hash_text(name, 0));
            if (number >= changes.count)
                VEC_PUSH(pool, changes, (struct stage_change){.name = name});
            struct stage_side *sums = &changes.items[number].sides[side];
            changes.items[number].change += side ? 1 : -1;
            sums->count++;
            sums->fused_count += is_fused;
            if (!is_fused && makes_result(instruction))
                sums->result_bytes = size_clamp(sums->result_bytes + instruction->shape->bytes);
        }
    }
    VEC_SORT(changes, by_change);
    return changes;
}
