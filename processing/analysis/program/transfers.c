#include "processing/analysis/program/transfers.h"

#include "processing/model/selection.h"

static bool is_later_part(const struct instruction *instruction)
{
    return instruction_has(instruction, HLO_CONTINUES | HLO_FINISHES);
}

/* An opcode that is not in the table may still be named like a collective. */
static bool communicates(const struct instruction *instruction)
{
    if (!*hlo_opcode_name(instruction->op))
        return op_is_collective(instruction->opcode);
    return hlo_opcode_collective(instruction->op) != COLLECTIVE_UNKNOWN;
}

static bool only_rearranges(const struct computation *computation)
{
    bool any = false;
    VEC_EACH (part, computation->instructions) {
        if (!instruction_has(part, HLO_REARRANGES) && !instruction_has(part, HLO_MOVES_NO_DATA))
            return false;
        any |= instruction_has(part, HLO_REARRANGES);
    }
    return any;
}

enum activity transfer_activity(const struct instruction *instruction)
{
    const struct instruction *caller = instruction->parent->caller;
    if (is_later_part(instruction) || (caller && caller->wrapped == instruction))
        return ACTIVITY_OTHER;
    const struct instruction *op = instruction->wrapped ? instruction->wrapped : instruction;
    if (communicates(op))
        return ACTIVITY_COMMUNICATION;
    bool copies = op->op == HLO_COPY_START || instruction_has(op, HLO_REARRANGES) ||
                  (op->op == HLO_FUSION && op->called.count && only_rearranges(op->called.items[0]));
    return copies && !instruction_is_fused(instruction) ? ACTIVITY_COPY : ACTIVITY_OTHER;
}

int64_t transfer_bytes(const struct instruction *transfer)
{
    int64_t input = 0;
    VEC_EACH (operand, transfer->operands)
        input = saturating_add(input, (*operand)->shape->bytes);
    const struct instruction *last = transfer->wrapped ? transfer->wrapped : transfer;
    VEC_EACH (user, transfer->users)
        if (transfer_is_start(transfer) && instruction_has(*user, HLO_FINISHES))
            last = *user;
    return MAX(input, last->shape->bytes);
}

bool transfer_is_start(const struct instruction *instruction)
{
    return instruction_has(instruction, HLO_STARTS);
}

const struct instruction *transfer_next_part(const struct instruction *part)
{
    VEC_EACH (user, part->users)
        if (instruction_has(part, HLO_STARTS | HLO_CONTINUES) && is_later_part(*user) &&
            (*user)->operands.items[0] == part && (*user)->index > part->index)
            return *user;
    return NULL;
}

instruction_list transfer_meanwhile(struct pool *pool, const struct instruction *start)
{
    instruction_list work = {0};
    const struct instruction *latest = NULL; /* the transfer's start, or its most recent update */
    VEC_EACH (each, start->parent->sequence) {
        const struct instruction *next = *each;
        if (next == start) {
            latest = next;
        } else if (latest && is_later_part(next) && next->operands.count && next->operands.items[0] == latest) {
            if (instruction_has(next, HLO_FINISHES))
                break;
            latest = next;
        } else if (latest && !instruction_has(next, HLO_MOVES_NO_DATA) && !is_later_part(next) &&
                   !transfer_is_start(next) && transfer_activity(next) != ACTIVITY_COMMUNICATION) {
            VEC_PUSH(pool, work, next);
        }
    }
    return work;
}
