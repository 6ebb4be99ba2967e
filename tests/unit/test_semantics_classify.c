/* test_semantics_classify.c - what events, arguments, frames and ops are, from their names. */
#include "processing/semantics/classify/argument_keys.h"
#include "processing/semantics/classify/counter_samples.h"
#include "processing/semantics/classify/event.h"
#include "processing/semantics/classify/op_activity.h"
#include "processing/semantics/host/python_frames.h"
#include "processing/semantics/ops/op_scope.h"
#include "processing/semantics/ops/operator_category.h"
#include "processing/semantics/ops/xla_op_names.h"
#include "tests/unit/unit.h"

START_TEST(an_event_has_a_kind_and_an_activity)
{
    static const struct {
        enum role role;
        const char *category, *name, *kind, *activity;
    } cases[] = {
        {ROLE_STREAM, "kernel", "ampere_sgemm_128x64_nn", "kernel", "compute"},
        {ROLE_STREAM, "kernel", "ncclDevKernel_AllReduce_Sum(ncclWork*)", "kernel", "communication"},
        {ROLE_STREAM, "kernel", "void (anonymous namespace)::all_reduce_kernel<4>()", "kernel", "communication"},
        {ROLE_STREAM, "kernel", "void scale<ncclDataType>(int)", "kernel", "compute"},
        {ROLE_STREAM, "kernel", "triton_poi_fused_all_reduce_0", "kernel", "compute"},
        {ROLE_STREAM, "", "MemcpyH2D", "copy", "copy"},
        {ROLE_STREAM, "", "Trace Buffers Dropped", "dropped", "other"},
        {ROLE_OPS, "", "all-gather-start.2", "op", "communication"},
        {ROLE_MODULES, "", "jit_step(12)", "module", "other"},
        {ROLE_THREAD, "cuda_runtime", "cudaLaunchKernel", "launch", "launch"},
        {ROLE_THREAD, "cuda_runtime", "cudaStreamSynchronize", "launch", "sync"},
        {ROLE_THREAD, "user_annotation", "ProfilerStep#3", "step", "other"},
        {ROLE_THREAD, "user_annotation", "nccl:all_reduce", "annotation", "communication"},
        {ROLE_THREAD, "cpu_op", "aten::mm", "operator", "compute"},
        {ROLE_THREAD, "cpu_op", "aten::item", "operator", "sync"},
        {ROLE_THREAD, "cpu_op", "enumerate(DataLoader)#_SingleProcess", "annotation", "input"},
        {ROLE_THREAD, "", "$train.py:10 load_batch", "python", "input"},
        {ROLE_THREAD, "", "$train.py:10 get_batch_size", "python", "other"},
        {ROLE_THREAD, "", "$compiler.py:20 backend_compile", "python", "compile"},
        {ROLE_THREAD, "", "Iterator::Prefetch", "input_stage", "other"},
        {ROLE_THREAD, "", "[memory]", "allocation", "other"},
    };
    struct str facts[FACT_COUNT];
    for (size_t i = 0; i < FACT_COUNT; i++)
        facts[i] = str_of("");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event_class found = classify_event(&(struct unclassified_event){.name = str_of(cases[i].name),
                                                                               .category = str_of(cases[i].category),
                                                                               .facts = facts,
                                                                               .role = cases[i].role});
        const char *kind = kind_name(found.kind), *activity = activity_name(found.activity);
        EXPECT(text_is(kind, cases[i].kind) && text_is(activity, cases[i].activity), "%s: %s, %s", cases[i].name, kind,
               activity);
    }
}
END_TEST

START_TEST(an_op_has_an_activity_by_its_category_or_name)
{
    static const char *const cases[][3] = {
        {"fusion.1", "all-reduce", "communication"},
        {"%psum.4", "", "communication"},
        {"send.1", "host send", "copy"},
        {"copy-start.7", "", "copy"},
        {"while.2", "", "control"},
        {"while.2", "loop fusion", "compute"},
        {"infeed.1", "", "input"},
        {"sender", "", "compute"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(activity_name(activity_of_op(cases[i][0], cases[i][1])), cases[i][2]);
}
END_TEST

START_TEST(an_argument_is_a_fact_a_tag_or_a_sample)
{
    ck_assert_int_eq(classify_key(str_of("Input Dims")), FACT_SHAPES);
    ck_assert_int_eq(classify_key(str_of("correlation_id")), KEY_CORRELATION);
    ck_assert_int_eq(classify_key(str_of("dram__bytes_read.sum")), KEY_METRIC);
    ck_assert_int_eq(classify_key(str_of("__init__")), KEY_OTHER);
    ck_assert(str_is(classify_copy_size(str_of("kind_src:pinned size:4096 async:1")), "4096"));
    ck_assert(str_is(classify_copy_size(str_of("async:1")), ""));
    ck_assert(str_is(classify_counter_name(str_of("counter_value"), "MXU busy", false), "MXU busy"));
    ck_assert(str_is(classify_counter_name(str_of("cycles"), "sample", true), "cycles"));
    ck_assert(str_is(classify_counter_name(str_of("cycles"), "sample", false), ""));
    ck_assert(str_is(classify_counter_name(str_of("group_id"), "sample", true), ""));
}
END_TEST

START_TEST(a_python_frame_has_a_location_or_a_module)
{
    struct frame_location at = frame_location("model/net.py(12): forward");
    ck_assert(str_is(at.file, "model/net.py") && str_is(at.line, "12"));
    ck_assert_uint_eq(frame_location("<built-in method mm>").line.size, 0);
    ck_assert_uint_eq(frame_location("12): forward").line.size, 0);
    ck_assert_str_eq(frame_module_name("nn.Module: Linear_0"), "Linear_0");
    ck_assert_ptr_null(frame_module_name("model/net.py(12): forward"));
    ck_assert(frame_is_framework("site-packages/torch/nn/functional.py(9): relu"));
    ck_assert(!frame_is_framework("torchvision/resnet.py(9): forward"));
}
END_TEST

START_TEST(a_framework_name_has_a_scope_an_op_and_a_type)
{
    static const char *const cases[][4] = {
        {"model/dense/MatMul:MatMul#id=3#", "model/dense", "MatMul", "MatMul"},
        {"jit(f)/a/add;jit(f)/a/mul", "jit(f)/a", "add", ""},
        {"jit(f)/transpose(jvp(a/b))", "jit(f)", "transpose(jvp(a/b))", ""},
        {"aten::mm", "", "aten::mm", ""},
        {"", "", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct framework_name name = framework_name_parse(test_pool, cases[i][0]);
        ck_assert_str_eq(name.scope, cases[i][1]);
        ck_assert_str_eq(name.op, cases[i][2]);
        ck_assert_str_eq(name.type, cases[i][3]);
    }
}
END_TEST

START_TEST(an_op_has_a_category_and_a_precision)
{
    ck_assert_str_eq(operator_category("aten::addmm"), "matrix product");
    ck_assert_str_eq(operator_category("aten::relu"), "other tensor op");
    ck_assert_str_eq(operator_category("triton_poi_fused_addmm_0"), "generated pointwise");
    ck_assert_str_eq(operator_category("fbgemm::dense_embedding"), "indexing");
    ck_assert_str_eq(operator_category("mine::thing"), "custom operator");
    ck_assert_str_eq(xla_fusion_category(test_pool, "kLoop"), "loop fusion");
    ck_assert_str_eq(xla_op_short_name(test_pool, "%dot.1 = f32[8] dot()"), "dot.1");
    ck_assert_str_eq(xla_line_precision(test_pool, "dot", "%d = f32[8] dot(bf16[8,2] %a, bf16[2] %b)"), "bf16");
    ck_assert_str_eq(xla_line_precision(test_pool, "dot", "%d = s32[8] dot(s8[8,2] %a, s8[2] %b)"), "s32");
    ck_assert_str_eq(xla_line_precision(test_pool, "loop fusion", "%f = (f32[8], s32[]) fusion(bf16[8] %a)"), "f32");
    ck_assert_str_eq(xla_line_precision(test_pool, "dot", "dot.1"), "");
}
END_TEST

TEST_CASE("semantics_classify", tests)
{
    tcase_add_test(tests, an_event_has_a_kind_and_an_activity);
    tcase_add_test(tests, an_op_has_an_activity_by_its_category_or_name);
    tcase_add_test(tests, an_argument_is_a_fact_a_tag_or_a_sample);
    tcase_add_test(tests, a_python_frame_has_a_location_or_a_module);
    tcase_add_test(tests, a_framework_name_has_a_scope_an_op_and_a_type);
    tcase_add_test(tests, an_op_has_a_category_and_a_precision);
}
