/* test_xla_cost.c - the FLOPs and bytes of HLO instructions. */
#include "processing/derive/cost/xla.h"
#include "tests/unit/program_by_hand.h"

/* A builder whose open computation has two parameters, with the ids 1 and 2. */
static struct program_builder *with_parameters(const struct shape *first, const struct shape *second)
{
    struct program_builder *builder = tiny_program();
    begin_computation(builder, 1, "first");
    ADD(builder, 1, "a", "parameter", first);
    ADD(builder, 2, "b", "parameter", second, .number = 1);
    return builder;
}

GUARDED_TEST(a_dot_takes_two_flops_for_each_term)
{
    struct program_builder *builder = with_parameters(F32(2, 3), F32(3, 5));
    struct op_geometry axes = {.lhs_contracting = INTS(1)};
    const struct instruction *dot =
        ADD(builder, 3, "dot", "dot", F32(2, 5), .operand_ids = INTS(1, 2), .geometry = &axes);
    struct cost cost = xla_cost(test_pool, dot, NULL);

    ck_assert_double_eq(cost.matrix_flops, 2 * 10 * 3);
    ck_assert_double_eq(cost.bytes, 4 * (6 + 15 + 10));
    ck_assert_str_eq(cost.data_type, "f32");
    ck_assert_str_eq(xla_cost(test_pool, dot, "gemm_fusion").data_type, "tf32");
}

GUARDED_TEST(a_convolution_does_not_count_its_padding)
{
    struct program_builder *builder = with_parameters(F32(1, 1, 4), F32(1, 1, 3));
    struct convolution_axes axes = {.major = 0, .minor = 1, .spatial = INTS(2)};
    struct op_geometry geometry = {.is_convolution = true, .input = axes, .kernel = axes, .output = axes};
    VEC_PUSH(test_pool, geometry.window,
             (struct window_axis){.size = 3, .stride = 1, .padding_low = 1, .padding_high = 1});
    const struct instruction *convolution =
        ADD(builder, 3, "conv", "convolution", F32(1, 1, 4), .operand_ids = INTS(1, 2), .geometry = &geometry);

    ck_assert_double_eq(xla_cost(test_pool, convolution, NULL).flops, 2 * (2 + 3 + 3 + 2));
}

GUARDED_TEST(a_fusion_reads_only_the_slice_that_it_needs)
{
    struct program_builder *builder = with_parameters(F32(1000), F32(10));
    ADD(builder, 3, "head", "slice", F32(10), .operand_ids = INTS(1));
    ADD(builder, 4, "sum", "add", F32(10), .operand_ids = INTS(3, 2));
    ADD(builder, 5, "exp", "exponential", F32(10), .operand_ids = INTS(4));
    end_computation(builder);
    begin_computation(builder, 2, "main");
    struct cost cost = xla_cost(test_pool, ADD(builder, 1, "fusion", "fusion", F32(10), .callee_ids = INTS(1)), NULL);

    ck_assert_double_eq(cost.flops, 10);
    ck_assert_double_eq(cost.bytes, 4 * (10 + 10 + 10));
}

GUARDED_TEST(a_custom_call_has_a_cost_only_if_it_runs_a_known_library)
{
    struct program_builder *builder = with_parameters(F32(2, 3), F32(3, 5));
    const struct instruction *gemm =
        ADD(builder, 3, "gemm", "custom-call", F32(2, 5), .detail = "__cublas$gemm", .operand_ids = INTS(1, 2));
    const struct instruction *own = ADD(builder, 4, "own", "custom-call", F32(2, 5), .detail = "my_kernel");

    ck_assert_double_eq(xla_cost(test_pool, gemm, NULL).flops, 2 * 10 * 3);
    ck_assert_double_nan(xla_cost(test_pool, own, NULL).flops);
    ck_assert(xla_cost(test_pool, own, NULL).is_opaque);
}

TEST_CASE("xla_cost", tests)
{
    tcase_add_test(tests, a_dot_takes_two_flops_for_each_term);
    tcase_add_test(tests, a_convolution_does_not_count_its_padding);
    tcase_add_test(tests, a_fusion_reads_only_the_slice_that_it_needs);
    tcase_add_test(tests, a_custom_call_has_a_cost_only_if_it_runs_a_known_library);
}
