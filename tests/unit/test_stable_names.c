/* test_stable_names.c - the parts of names and shapes by which two runs are compared. */
#include "processing/semantics/ops/stable_names.h"
#include "tests/unit/host_from_text.h"

GUARDED_TEST(the_compilers_numbers_are_removed)
{
    ck_assert_str_eq(name_without_number(test_pool, "fusion.12"), "fusion");
    ck_assert_str_eq(name_without_number(test_pool, "loop_add_fusion_3.kd"), "loop_add_fusion");
    ck_assert_str_eq(name_without_number(test_pool, "dot.7.clone.1"), "dot");
    ck_assert_str_eq(name_without_number(test_pool, "log2"), "log2");
}

GUARDED_TEST(shapes_lose_their_layouts_and_scalars)
{
    const char *line = "%dot.1 = f32[8,4]{1,0} dot(f32[8,16]{1,0} %a, f32[16,4]{0,1} %b), lhs_contracting_dims={1}";
    ck_assert_str_eq(stable_hlo_shapes(test_pool, line, false), "f32[8,4]");
    ck_assert_str_eq(stable_hlo_shapes(test_pool, line, true), "f32[8,4] from f32[8,16], f32[16,4]");
    ck_assert_str_eq(stable_input_shapes(test_pool, "aten::add", "[[8, 128], [], [128]]"), "[8,128], [128]");
    ck_assert_str_eq(stable_input_shapes(test_pool, "aten::mm", "[[2, 3], [3, 4], [2, 4]]"), "[2,3], [3,4]");
}

TEST_CASE("stable names", tests)
{
    tcase_add_test(tests, the_compilers_numbers_are_removed);
    tcase_add_test(tests, shapes_lose_their_layouts_and_scalars);
}
