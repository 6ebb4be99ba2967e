#include "processing/analysis/program/program_order.h"

/* The callees of other instructions, such as fusions and reducers, are not scheduled as ops of their own. */
static bool runs_callees(const struct instruction *instruction)
{
    return instruction_has(instruction, HLO_CONTROL_FLOW) || instruction->op == HLO_ASYNC_START;
}

/* Whether the operands' memory stays in use for as long as the instruction's result does. */
static bool keeps_operands_alive(const struct instruction *instruction)
{
    return instruction_has(instruction, HLO_ALIASES_OPERANDS | HLO_STARTS);
}

struct schedule_frame {
    const struct computation *computation;
    size_t next, next_callee;
};

/* This keeps a stack of its own, because calls may nest as deep as there are computations. */
static void flatten(struct pool *pool, const struct program *program, struct program_order *order)
{
    bool *is_seen = NEW_ARRAY(pool, bool, program->computations.count);
    VEC(struct schedule_frame) stack = {0};
    VEC_PUSH(pool, stack, (struct schedule_frame){program->entry, 0, 0});
    while (stack.count) {
        struct schedule_frame *top = &VEC_LAST(stack);
        if (top->next == top->computation->sequence.count) {
            stack.count--;
            continue;
        }
        const struct instruction *instruction = top->computation->sequence.items[top->next];
        size_t callees = runs_callees(instruction) ? instruction->called.count : 0;
        if (top->next_callee == callees) {
            order->positions[instruction->index] = (uint32_t)order->instructions.count;
            VEC_PUSH(pool, order->instructions, instruction);
            *top = (struct schedule_frame){top->computation, top->next + 1, 0};
            continue;
        }
        /* A loop lists its body first, but its condition runs first. */
        size_t which = top->next_callee++;
        const struct computation *callee =
            instruction->called.items[instruction->op == HLO_WHILE ? callees - 1 - which : which];
        if (!is_seen[callee - program->computations.items])
            VEC_PUSH(pool, stack, (struct schedule_frame){callee, 0, 0});
        is_seen[callee - program->computations.items] = true;
    }
}

struct program_order program_order_new(struct pool *pool, const struct program *program)
{
    struct program_order order = {.positions = NEW_ARRAY(pool, uint32_t, program->instruction_count),
                                  .last_uses = NEW_ARRAY(pool, uint32_t, program->instruction_count)};
    memset(order.positions, 0xff, program->instruction_count * sizeof *order.positions);
    flatten(pool, program, &order);
    for (size_t position = order.instructions.count; position-- > 0;) {
        const struct instruction *instruction = order.instructions.items[position];
        const struct instruction *caller = instruction->parent->caller;
        uint32_t last = (uint32_t)position;
        if (instruction == instruction->parent->root && caller)
            last = MAX(last, order.last_uses[caller->index]);
        VEC_EACH (user, instruction->users)
            last = MAX(last, (keeps_operands_alive(*user) ? order.last_uses : order.positions)[(*user)->index]);
        order.last_uses[instruction->index] = last;
    }
    return order;
}
