/* program_by_hand.h - shorthand for building a tiny program in a test. Everything lives in `test_pool`. */
#pragma once

#include "processing/model/program_builder.h"
#include "tests/unit/host_from_text.h"

#define INTS(...) ((struct numbers){(const int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))})
#define NO_INTS ((struct numbers){0})

#define F32(...)                                                                                                       \
    shape_new_array(test_pool, &(struct array_spec){.data_type = DATA_TYPE_F32, .dimensions = INTS(__VA_ARGS__)})

/* Adds an instruction: ADD(builder, 3, "sum", "add", F32(8), .operand_ids = INTS(1, 2)). */
#define ADD(builder, its_id, its_name, its_opcode, ...)                                                                \
    program_builder_add_instruction(                                                                                   \
        builder,                                                                                                       \
        &(struct instruction_spec){.id = its_id, .name = its_name, .opcode = its_opcode, .shape = __VA_ARGS__})

enum { TINY_PROGRAM_LIMIT = 16 };

static inline struct program_builder *tiny_program(void)
{
    return program_builder_new(test_pool, test_pool, "tiny", str_of(""), TINY_PROGRAM_LIMIT, TINY_PROGRAM_LIMIT);
}

static inline void begin_computation(struct program_builder *builder, int64_t id, const char *name)
{
    program_builder_begin_computation(
        builder, &(struct computation_spec){.id = id, .name = name, .most_instructions = TINY_PROGRAM_LIMIT});
}

/* The last instruction becomes the root, and the instructions run in the order in which they were added. */
static inline void end_computation(struct program_builder *builder)
{
    program_builder_end_computation(builder, -1, NO_INTS);
}
