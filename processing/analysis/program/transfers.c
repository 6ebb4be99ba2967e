#include "processing/analysis/program/transfers.h"

#include "processing/analysis/program/modules.h"

static bool is_later_part(const struct instruction *instruction)
{
    return text_ends_any_case(instruction->opcode, "-done") || text_ends_any_case(instruction->opcode, "-update");
}

/* It only names or regroups values. */
static bool is_free(const struct instruction *instruction)
{
    static const char *const opcodes[] = {"parameter", "constant",    "tuple",        "get-tuple-element", "bitcast",
                                          "after-all", "opt-barrier", "partition-id", "replica-id"};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        if (text_is(instruction->opcode, opcodes[i]))
            return true;
    return false;
}

static bool rearranges(const struct instruction *instruction)
{
    return text_is(instruction->opcode, "copy") || text_is(instruction->opcode, "transpose");
}

static bool only_rearranges(const struct computation *computation)
{
    bool any = false;
    VEC_EACH (part, computation->instructions) {
        if (!rearranges(part) && !is_free(part))
            return false;
        any |= rearranges(part);
    }
    return any;
}

enum activity transfer_activity(const struct instruction *instruction)
{
    const struct instruction *caller = instruction->parent->caller;
    if (is_later_part(instruction) || (caller && caller->wrapped == instruction))
        return ACTIVITY_OTHER;
    const struct instruction *op = instruction->wrapped ? instruction->wrapped : instruction;
    if (*op->replica_groups || text_starts(op->opcode, "collective-") || text_is(op->opcode, "send") ||
        text_is(op->opcode, "recv"))
        return ACTIVITY_COMMUNICATION;
    bool copies = text_is(op->opcode, "copy-start") || rearranges(op) ||
                  (text_is(op->opcode, "fusion") && op->called.count && only_rearranges(op->called.items[0]));
    return copies && !instruction_is_fused(instruction) ? ACTIVITY_COPY : ACTIVITY_OTHER;
}

int64_t transfer_bytes(const struct instruction *transfer)
{
    int64_t input = 0;
    VEC_EACH (operand, transfer->operands)
        input = saturating_add(input, (*operand)->shape->bytes);
    const struct instruction *last = transfer->wrapped ? transfer->wrapped : transfer;
    VEC_EACH (user, transfer->users)
        if (transfer_is_start(transfer) && text_ends_any_case((*user)->opcode, "-done"))
            last = *user;
    return MAX(input, last->shape->bytes);
}

bool transfer_is_start(const struct instruction *instruction)
{
    return text_ends_any_case(instruction->opcode, "-start");
}

instruction_list transfer_meanwhile(struct pool *pool, const struct instruction *start)
{
    instruction_list work = {0};
    const struct instruction *latest = NULL; /* of the transfer's own parts */
    VEC_EACH (each, start->parent->sequence) {
        const struct instruction *next = *each;
        if (next == start) {
            latest = next;
        } else if (latest && is_later_part(next) && next->operands.count && next->operands.items[0] == latest) {
            if (text_ends_any_case(next->opcode, "-done"))
                break;
            latest = next;
        } else if (latest && !is_free(next) && !is_later_part(next) && !transfer_is_start(next) &&
                   transfer_activity(next) != ACTIVITY_COMMUNICATION) {
            VEC_PUSH(pool, work, next);
        }
    }
    return work;
}
