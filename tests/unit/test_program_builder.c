/* test_program_builder.c - linking, repairs and limits of the program builder. */
#include "processing/model/program_text.h"
#include "tests/unit/program_by_hand.h"

static const char *program_to_text(const struct program *program)
{
    struct buffer text = {.pool = test_pool};
    text_lines lines = program_lines(test_pool, program);
    VEC_EACH (line, lines) {
        program_add_line(&text, program, line);
        buffer_add_char(&text, '\n');
    }
    return buffer_text(&text);
}

GUARDED_TEST(a_program_is_linked_and_follows_its_schedule)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "main");
    const struct instruction *y = ADD(builder, 10, "y", "parameter", F32(8), .number = 1);
    ADD(builder, 11, "x", "parameter", F32(2, 4), .number = 0);
    const struct instruction *square = ADD(builder, 12, "square.1", "multiply", F32(8), .operand_ids = INTS(10, 10));
    ADD(builder, 13, "odd", "new-opcode", F32(8), .operand_ids = INTS(11));
    program_builder_end_computation(builder, 12, INTS(11, 13, 13, 99));
    const struct program *program = program_builder_finish(builder);

    ck_assert_str_eq(program_to_text(program), "HloModule tiny\n"
                                               "\n"
                                               "ENTRY %main (x: f32[2,4], y: f32[8]) -> f32[8] {\n"
                                               "  %x = f32[2,4] parameter(0)\n"
                                               "  %odd = f32[8] new-opcode(%x)\n"
                                               "  %y = f32[8] parameter(1)\n"
                                               "  ROOT %square.1 = f32[8] multiply(%y, %y)\n"
                                               "}\n");
    ck_assert_int_eq(square->op, HLO_MULTIPLY);
    ck_assert_uint_eq(y->users.count, 1);
    ck_assert_ptr_eq(y->users.items[0], square);
    ck_assert_ptr_eq(program_instruction(program, "square_1"), square);
}

GUARDED_TEST(references_that_would_form_a_cycle_are_dropped)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "main");
    const struct instruction *call =
        ADD(builder, 1, "a", "call", F32(1), .operand_ids = INTS(1, 2), .callee_ids = INTS(1, 2));
    ADD(builder, 2, "b", "negate", F32(1), .operand_ids = INTS(1));
    end_computation(builder);
    begin_computation(builder, 2, "empty");
    end_computation(builder);

    ck_assert_uint_eq(call->operands.count, 0);
    ck_assert_uint_eq(call->called.count, 0);
    ck_assert_uint_eq(program_builder_finish(builder)->computations.count, 1);
}

GUARDED_TEST(an_asynchronous_op_knows_what_it_wraps)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "wrapper");
    ADD(builder, 1, "p", "parameter", F32(8));
    const struct instruction *inner = ADD(builder, 2, "inner", "all-to-all", F32(8), .operand_ids = INTS(1));
    end_computation(builder);
    begin_computation(builder, 2, "main");
    const struct instruction *start = ADD(builder, 1, "start", "async-start", F32(8), .callee_ids = INTS(1));
    const struct instruction *done = ADD(builder, 2, "done", "async-done", F32(8), .operand_ids = INTS(1));
    end_computation(builder);

    ck_assert_ptr_eq(inner->parent->caller, start);
    ck_assert_ptr_eq(done->wrapped, inner);
    ck_assert_str_eq(instruction_opcode(test_pool, done), "all-to-all-done");
}

GUARDED_TEST(a_frame_gives_the_source_and_cannot_be_its_own_parent)
{
    struct program_builder *builder = tiny_program();
    program_builder_add_frame(builder, (struct stack_frame){"model.py", "attend", .line = 12, .parent = 1});

    ck_assert_int_eq(program_builder_peek(builder)->frames.items[0].parent, 0);
    ck_assert_str_eq(program_builder_origin(builder, "", "", 0, 1, str_of(""))->source, "model.py:12");
    ck_assert_str_eq(program_builder_origin(builder, "", "own.py", 3, 1, str_of(""))->source, "own.py:3");
    ck_assert_int_eq(program_builder_origin(builder, "", "", 0, 2, str_of(""))->frame, 0);
}

GUARDED_TEST(a_narrow_type_takes_a_byte_unless_its_layout_packs_it)
{
    struct array_spec spec = {.data_type = DATA_TYPE_S4, .dimensions = INTS(3, 5), .is_dynamic = (bool[]){true, false}};
    const struct shape *loose = shape_new_array(test_pool, &spec);
    spec.layout = str_of("{1,0:E(4)}");
    spec.element_bits = 4;
    const struct shape *packed = shape_new_array(test_pool, &spec);
    const struct shape *both = shape_new_tuple(test_pool, (const struct shape *[]){loose, packed}, 2);

    ck_assert_int_eq(loose->bytes, 15);
    ck_assert_int_eq(packed->bytes, 8);
    ck_assert_int_eq(both->bytes, 23);
    ck_assert_str_eq(both->text, "(s4[<=3,5], s4[<=3,5]{1,0:E(4)})");
    ck_assert_int_eq(F32(INT64_MAX, INT64_MAX)->bytes, SIZE_LIMIT_BYTES);
}

GUARDED_TEST(an_assignment_keeps_only_placed_values)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "main");
    const struct instruction *pair =
        ADD(builder, 1, "pair", "tuple", shape_new_tuple(test_pool, (const struct shape *[]){F32(1), F32(2)}, 2));
    end_computation(builder);
    program_builder_begin_assignment(builder, 2, 1);
    program_builder_declare_value(builder, 7, 8, pair, INTS(1));
    program_builder_declare_value(builder, 8, 4, pair, INTS(0));
    program_builder_add_allocation(builder, (struct allocation){.size_bytes = 64});
    program_builder_place_value(builder, 7, 16);
    program_builder_place_value(builder, 7, 32);
    program_builder_begin_heap_trace(builder);
    program_builder_add_heap_event(builder, HEAP_TAKE, 8, 0);
    const struct assignment *assignment = &program_builder_finish(builder)->assignment;

    ck_assert_uint_eq(assignment->values.count, 1);
    ck_assert_str_eq(assignment->values.items[0].index, "{1}");
    ck_assert_str_eq(assignment->values.items[0].shape->text, "f32[2]");
    ck_assert_int_eq(assignment->values.items[0].offset_bytes, 16);
    ck_assert_uint_eq(assignment->traces.count, 0);
}

GUARDED_TEST(an_assignment_with_absurd_sizes_is_left_empty)
{
    struct program_builder *builder = tiny_program();
    program_builder_begin_assignment(builder, 0, 1);
    program_builder_add_allocation(builder, (struct allocation){.size_bytes = INT64_MAX});
    const struct assignment *assignment = &program_builder_finish(builder)->assignment;

    ck_assert(assignment->is_damaged);
    ck_assert_uint_eq(assignment->allocations.count, 0);
}

TEST_CASE("program_builder", tests)
{
    tcase_add_test(tests, a_program_is_linked_and_follows_its_schedule);
    tcase_add_test(tests, references_that_would_form_a_cycle_are_dropped);
    tcase_add_test(tests, an_asynchronous_op_knows_what_it_wraps);
    tcase_add_test(tests, a_frame_gives_the_source_and_cannot_be_its_own_parent);
    tcase_add_test(tests, a_narrow_type_takes_a_byte_unless_its_layout_packs_it);
    tcase_add_test(tests, an_assignment_keeps_only_placed_values);
    tcase_add_test(tests, an_assignment_with_absurd_sizes_is_left_empty);
}
