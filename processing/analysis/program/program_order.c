#include "processing/analysis/program/program_order.h"

static bool runs_callees(const struct instruction *instruction)
{
    const char *opcode = instruction->opcode;
    return text_is(opcode, "while") || text_is(opcode, "call") || text_is(opcode, "conditional") ||
           text_is(opcode, "async-start");
}

/* Its result is, or holds, its operands' memory. */
static bool passes_on(const struct instruction *instruction)
{
    static const char *const opcodes[] = {"bitcast", "get-tuple-element", "tuple",
                                          "while",   "opt-barrier",       "dynamic-update-slice"};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        if (text_is(instruction->opcode, opcodes[i]))
            return true;
    return text_ends_any_case(instruction->opcode, "-start");
}

struct visit {
    const struct computation *computation;
    size_t next, next_callee;
};

static void flatten(struct pool *pool, const struct program *program, struct program_order *order)
{
    bool *is_seen = NEW_ARRAY(pool, bool, program->computations.count);
    VEC(struct visit) stack = {0};
    VEC_PUSH(pool, stack, (struct visit){program->entry, 0, 0});
    while (stack.count) {
        struct visit *top = &VEC_LAST(stack);
        if (top->next == top->computation->sequence.count) {
            stack.count--;
            continue;
        }
        const struct instruction *instruction = top->computation->sequence.items[top->next];
        size_t callees = runs_callees(instruction) ? instruction->called.count : 0;
        if (top->next_callee == callees) {
            order->positions[instruction->index] = (uint32_t)order->instructions.count;
            VEC_PUSH(pool, order->instructions, instruction);
            *top = (struct visit){top->computation, top->next + 1, 0};
            continue;
        }
        size_t which = top->next_callee++; /* a loop's condition runs before its body */
        const struct computation *callee =
            instruction->called.items[text_is(instruction->opcode, "while") ? callees - 1 - which : which];
        if (!is_seen[callee - program->computations.items])
            VEC_PUSH(pool, stack, (struct visit){callee, 0, 0});
        is_seen[callee - program->computations.items] = true;
    }
}

struct program_order order_program(struct pool *pool, const struct program *program)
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
            last = MAX(last, (passes_on(*user) ? order.last_uses : order.positions)[(*user)->index]);
        order.last_uses[instruction->index] = last;
    }
    return order;
}
