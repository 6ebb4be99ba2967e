/* test_memory_plan.c - the replay of a buffer assignment. */
#include "processing/analysis/memory/memory_plan.h"
#include "tests/unit/program_by_hand.h"

enum { X = 1, A, B, C };

/* x -> a -> b -> c, where x is a parameter of 1000 bytes and a, b and c are temporaries of 100, 20 and 4 bytes. */
static struct program_builder *chain(int64_t b_offset_bytes)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "main");
    const struct instruction *x = ADD(builder, X, "x", "parameter", F32(250));
    const struct instruction *a = ADD(builder, A, "a", "slice", F32(25), .operand_ids = INTS(X));
    const struct instruction *b = ADD(builder, B, "b", "slice", F32(5), .operand_ids = INTS(A));
    const struct instruction *c = ADD(builder, C, "c", "slice", F32(1), .operand_ids = INTS(B));
    end_computation(builder);
    program_builder_begin_assignment(builder, 4, 2);
    program_builder_declare_value(builder, X, 1000, x, NO_INTS);
    program_builder_declare_value(builder, A, 100, a, NO_INTS);
    program_builder_declare_value(builder, B, 20, b, NO_INTS);
    program_builder_declare_value(builder, C, 4, c, NO_INTS);
    program_builder_add_allocation(builder, (struct allocation){.size_bytes = 1000, .is_parameter = true});
    program_builder_place_value(builder, X, 0);
    program_builder_add_allocation(builder, (struct allocation){.size_bytes = 124});
    program_builder_place_value(builder, A, 0);
    program_builder_place_value(builder, B, b_offset_bytes);
    program_builder_place_value(builder, C, 120);
    program_builder_begin_heap_trace(builder);
    return builder;
}

/* The bytes in use at each point, as "instruction:bytes". */
static const char *curve_of(struct program_builder *builder)
{
    struct memory_plan plan = memory_plan_new(test_pool, program_builder_finish(builder), 0);
    struct buffer text = {.pool = test_pool};
    VEC_EACH (point, plan.points)
        buffer_add_format(&text, "%s%s:%d", text.size ? " " : "", point->instruction->name, (int)point->used_bytes);
    return buffer_text(&text);
}

GUARDED_TEST(without_a_trace_a_value_lives_until_its_last_use)
{
    ck_assert_str_eq(curve_of(chain(100)), "x:1000 a:1100 b:1120 c:1024");
}

GUARDED_TEST(the_trace_can_keep_a_value_beyond_its_last_use)
{
    struct program_builder *builder = chain(100);
    program_builder_add_heap_event(builder, HEAP_TAKE, A, 0);
    program_builder_add_heap_event(builder, HEAP_TAKE, B, 0);
    program_builder_add_heap_event(builder, HEAP_TAKE, C, 0);
    program_builder_add_heap_event(builder, HEAP_FREE, A, 0);

    ck_assert_str_eq(curve_of(builder), "x:1000 a:1100 b:1120 c:1124");
}

GUARDED_TEST(values_that_share_memory_count_once_until_the_last_is_freed)
{
    struct program_builder *builder = chain(0);
    program_builder_add_heap_event(builder, HEAP_TAKE, A, 0);
    program_builder_add_heap_event(builder, HEAP_SHARE, B, A);
    program_builder_add_heap_event(builder, HEAP_FREE, A, 0);
    program_builder_add_heap_event(builder, HEAP_TAKE, C, 0);
    program_builder_add_heap_event(builder, HEAP_FREE, B, 0);

    ck_assert_str_eq(curve_of(builder), "x:1000 a:1100 b:1100 c:1104");
}

GUARDED_TEST(memory_that_is_freed_and_reused_does_not_count_twice)
{
    struct program_builder *builder = chain(0);
    program_builder_add_heap_event(builder, HEAP_TAKE, A, 0);
    program_builder_add_heap_event(builder, HEAP_FREE, A, 0);
    program_builder_add_heap_event(builder, HEAP_TAKE, B, 0);
    program_builder_add_heap_event(builder, HEAP_TAKE, C, 0);

    ck_assert_str_eq(curve_of(builder), "x:1000 a:1100 b:1020 c:1024");
}

TEST_CASE("memory_plan", tests)
{
    tcase_add_test(tests, without_a_trace_a_value_lives_until_its_last_use);
    tcase_add_test(tests, the_trace_can_keep_a_value_beyond_its_last_use);
    tcase_add_test(tests, values_that_share_memory_count_once_until_the_last_is_freed);
    tcase_add_test(tests, memory_that_is_freed_and_reused_does_not_count_twice);
}
