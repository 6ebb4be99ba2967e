/* test_hlo_names.c - the meaning of HLO's opcodes, targets, stages and lines of text. */
#include "processing/semantics/hlo/line.h"
#include "processing/semantics/hlo/stage.h"
#include "processing/semantics/hlo/target.h"
#include "processing/semantics/hlo_opcode.h"
#include "tests/unit/host_from_text.h"

/* This fails if a row is missing from the table or is out of order. */
GUARDED_TEST(every_opcode_is_found_by_its_name)
{
    for (enum hlo_opcode op = HLO_UNKNOWN_DONE + 1; op < HLO_OPCODE_COUNT; op++)
        ck_assert_int_eq(hlo_opcode_from_name(str_of(hlo_opcode_name(op))), op);
}

GUARDED_TEST(an_unknown_opcode_keeps_its_asynchronous_phase)
{
    ck_assert_int_eq(hlo_opcode_from_name(str_of("dots")), HLO_UNKNOWN);
    ck_assert_int_eq(hlo_opcode_phase(hlo_opcode_from_name(str_of("slice-start"))), ASYNC_START);
    ck_assert_int_eq(hlo_opcode_phase(hlo_opcode_from_name(str_of("slice-done"))), ASYNC_DONE);
}

GUARDED_TEST(the_most_specific_prefix_names_a_target)
{
    ck_assert_int_eq(hlo_target_from_name("__cudnn$convBackwardInput"), HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_INPUT);
    ck_assert_int_eq(hlo_target_from_name("__cudnn$convForward"), HLO_TARGET_CUDNN_CONVOLUTION);
    ck_assert_int_eq(hlo_target_from_name("tpu_custom_call"), HLO_TARGET_HAND_WRITTEN);
}

GUARDED_TEST(stages_sort_in_the_order_of_compilation)
{
    ck_assert_int_lt(hlo_stage_compare("before_optimizations", "9.fusion"), 0);
    ck_assert_int_lt(hlo_stage_compare("9.fusion", "10.layout"), 0);
    ck_assert_int_lt(hlo_stage_compare("10.layout", "after_optimizations"), 0);
}

GUARDED_TEST(a_line_gives_its_bytes_by_memory_and_its_groups)
{
    struct hlo_line line =
        hlo_line_parse("%g = bf16[4,8]{1,0} all-gather(bf16[2,8]{1,0:S(1)} %x), replica_groups={{0,1},{2,3}}");

    ck_assert(str_is(line.opcode, "all-gather"));
    ck_assert(str_is(line.last_operand, "x"));
    ck_assert_double_eq(line.result.level_bytes[LEVEL_MAIN], 64);
    ck_assert_double_eq(line.operands.level_bytes[LEVEL_VMEM], 32);
    ck_assert_double_eq(hlo_line_group_size(&line), 2);
}

TEST_CASE("hlo_names", tests)
{
    tcase_add_test(tests, every_opcode_is_found_by_its_name);
    tcase_add_test(tests, an_unknown_opcode_keeps_its_asynchronous_phase);
    tcase_add_test(tests, the_most_specific_prefix_names_a_target);
    tcase_add_test(tests, stages_sort_in_the_order_of_compilation);
    tcase_add_test(tests, a_line_gives_its_bytes_by_memory_and_its_groups);
}
