/* test_semantics_types.c - data types, collectives, kinds of process and roles of tracks, from their names. */
#include <math.h>

#include "processing/semantics/collective.h"
#include "processing/semantics/data_type.h"
#include "processing/semantics/name_match.h"
#include "processing/semantics/track_role.h"
#include "tests/unit/unit.h"

START_TEST(a_data_type_is_found_by_any_spelling)
{
    static const struct {
        const char *spelling, *name;
        int bits;
        enum ceiling_kind ceiling;
    } cases[] = {
        {"bf16", "bf16", 16, CEILING_BF16},
        {"torch.bfloat16", "bf16", 16, CEILING_BF16},
        {"c10::Half", "f16", 16, CEILING_FP16},
        {"FP32", "f32", 32, CEILING_FP32},
        {"Long", "s64", 64, CEILING_NONE},
        {"unsigned char", "u8", 8, CEILING_INT8},
        {"int4", "s4", 4, CEILING_INT4},
        {"f8e5m2", "f8e5m2", 8, CEILING_FP8},
        {"float8_e4m3fn", "f8", 8, CEILING_FP8},
        {"nvfp4", "f4", 4, CEILING_FP4},
        {"token", "token", 0, CEILING_NONE},
        {"floating", "", 0, CEILING_NONE},
        {"", "", 0, CEILING_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enum data_type type = data_type_from_name(cases[i].spelling);
        ck_assert_str_eq(data_type_name(type), cases[i].name);
        ck_assert_int_eq(data_type_bits(type), cases[i].bits);
        ck_assert_int_eq(data_type_ceiling(type), cases[i].ceiling);
    }
}
END_TEST

START_TEST(every_data_type_has_a_name_of_its_own)
{
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++) {
        ck_assert_int_eq(data_type_from_hlo(str_of(data_type_name(type))), type);
        ck_assert_int_eq(data_type_from_name(data_type_name(type)), type);
    }
}
END_TEST

START_TEST(each_vendor_has_its_own_spellings_and_numbers)
{
    ck_assert_int_eq(data_type_from_hlo(str_of("float")), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_kineto(str_of("long int")), DATA_TYPE_S64);
    ck_assert_int_eq(data_type_from_kineto(str_of("c10::Float8_e5m2")), DATA_TYPE_F8);
    ck_assert_int_eq(data_type_from_kineto(str_of("Scalar")), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_kineto_list("[\"long int\",\"float\",\"c10::Half\"]"), DATA_TYPE_F16);
    ck_assert_int_eq(data_type_from_xla_number(16), DATA_TYPE_BF16);
    ck_assert_int_eq(data_type_from_xla_number(0), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_xla_number(-1), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_tensorflow_number(14), DATA_TYPE_BF16);
    ck_assert_int_eq(data_type_from_tensorflow_number(0), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_kernel_name("sm90_xmma_gemm_bf16bf16_bf16f32_f32"), DATA_TYPE_BF16);
    ck_assert_int_eq(data_type_from_kernel_name("ampere_sgemm_128x64_nn"), DATA_TYPE_F32);
    ck_assert_int_eq(data_type_from_kernel_name("fusion_3"), DATA_TYPE_UNKNOWN);
    ck_assert_int_eq(data_type_from_kernel_template("multi_tensor_apply<float, c10::Half>"), DATA_TYPE_F32);
}
END_TEST

START_TEST(a_collective_is_found_by_any_name)
{
    static const struct {
        const char *name, *type;
        bool ends_together;
    } cases[] = {
        {"all-reduce-start.3", "all-reduce", true},
        {"ncclDevKernel_AllGather_RING_LL", "all-gather", true},
        {"nccl:_reduce_scatter_base", "reduce-scatter", true},
        {"psum_scatter.1", "reduce-scatter", true},
        {"psum.1", "all-reduce", true},
        {"ncclDevKernel_SendRecv", "send-recv", true},
        {"ncclKernel_Reduce_RING", "reduce", false},
        {"collective-permute-done", "collective-permute", false},
        {"deep_ep::intranode::dispatch", "all-to-all", true},
        {"deep_ep::get_dispatch_layout", "other", false},
        {"ncclDevKernel_Generic", "other", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enum collective_type type = collective_type_from_name(cases[i].name);
        ck_assert_str_eq(collective_type_name(type), cases[i].type);
        ck_assert_int_eq(collective_ends_together(type), cases[i].ends_together);
    }
}
END_TEST

START_TEST(a_collective_sends_what_a_ring_sends)
{
    ck_assert_double_eq(collective_sent_bytes(COLLECTIVE_ALL_REDUCE, 100, 100, 4), 150);
    ck_assert_double_eq(collective_sent_bytes(COLLECTIVE_ALL_GATHER, 100, 400, 4), 300);
    ck_assert_double_eq(collective_sent_bytes(COLLECTIVE_REDUCE_SCATTER, 400, 100, 4), 300);
    ck_assert_double_eq(collective_sent_bytes(COLLECTIVE_BROADCAST, 100, 100, NAN), 100);
    ck_assert_double_eq(collective_sent_bytes(COLLECTIVE_BROADCAST, 100, 100, 1), 0);
    ck_assert_double_nan(collective_sent_bytes(COLLECTIVE_ALL_REDUCE, 100, 100, NAN));
    ck_assert_double_nan(collective_sent_bytes(COLLECTIVE_BARRIER, 100, 100, 4));
}
END_TEST

START_TEST(the_phase_is_in_the_opcode_or_else_in_the_name)
{
    ck_assert_int_eq(collective_phase("all-gather-start", "ag.1"), ASYNC_START);
    ck_assert_int_eq(collective_phase("all-gather", "all-gather-done.1"), ASYNC_WHOLE);
    ck_assert_int_eq(collective_phase("fusion", "all-gather-done.1"), ASYNC_DONE);
    ck_assert_int_eq(collective_phase("", "send.2"), ASYNC_START);
}
END_TEST

START_TEST(a_line_has_a_role_by_its_name_and_its_process)
{
    static const struct {
        const char *process, *line;
        enum process_kind kind;
        enum role role;
    } cases[] = {
        {"/host:CPU", "python", PROCESS_HOST, ROLE_THREAD},
        {"/device:CPU:0", "XLA Ops", PROCESS_HOST, ROLE_NOTES},
        {"/device:CUSTOM:Megascale Trace", "rx", PROCESS_HOST, ROLE_THREAD},
        {"/device:TPU:0", "XLA Ops", PROCESS_TENSOR_CORE, ROLE_OPS},
        {"/device:TPU:0", "Steps", PROCESS_TENSOR_CORE, ROLE_STEPS},
        {"/device:TPU:0", "Scalar Unit", PROCESS_TENSOR_CORE, ROLE_NOTES},
        {"/device:TPU:0 SparseCore 1", "Sparse Core Ops", PROCESS_SPARSE_CORE, ROLE_OPS},
        {"TPU-box /device:GPU:1", "Stream #7", PROCESS_GPU, ROLE_STREAM},
        {"/device:GPU:1", "XLA Ops", PROCESS_GPU, ROLE_NOTES},
        {"/device:NPU:0", "queue", PROCESS_OTHER_DEVICE, ROLE_STREAM},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enum process_kind kind = process_kind_from_name(cases[i].process);
        EXPECT(kind == cases[i].kind && role_from_line_name(kind, cases[i].line) == cases[i].role, "%s, %s",
               cases[i].process, cases[i].line);
    }
    ck_assert_int_eq(process_kind_from_name("GPU 0"), PROCESS_HOST);
    ck_assert_int_eq(device_kind_from_name("GPU 0"), PROCESS_GPU);
}
END_TEST

START_TEST(names_match_only_at_their_boundaries)
{
    ck_assert(name_has_stem("while.3", NAME_LIST("call", "while")));
    ck_assert(!name_has_stem("callback", NAME_LIST("call", "while")));
    ck_assert(name_has_word("getNextBatch", NAME_LIST("batch")));
    ck_assert(!name_has_word("batched_dot", NAME_LIST("batch")));
    ck_assert(name_has_token("NVIDIA H200-SXM", "h200"));
    ck_assert(!name_has_token("NVIDIA GH200", "h200"));
    ck_assert(is_one_of_words("sub", " add sub "));
    ck_assert(!is_one_of_words("add sub", " add sub "));
    ck_assert(!is_one_of_words("", " add sub "));
}
END_TEST

TEST_CASE("semantics_types", tests)
{
    tcase_add_test(tests, a_data_type_is_found_by_any_spelling);
    tcase_add_test(tests, every_data_type_has_a_name_of_its_own);
    tcase_add_test(tests, each_vendor_has_its_own_spellings_and_numbers);
    tcase_add_test(tests, a_collective_is_found_by_any_name);
    tcase_add_test(tests, a_collective_sends_what_a_ring_sends);
    tcase_add_test(tests, the_phase_is_in_the_opcode_or_else_in_the_name);
    tcase_add_test(tests, a_line_has_a_role_by_its_name_and_its_process);
    tcase_add_test(tests, names_match_only_at_their_boundaries);
}
