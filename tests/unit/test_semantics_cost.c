/* test_semantics_cost.c - the FLOPs and bytes of PyTorch's operators, of copies and of collectives. */
#include "processing/semantics/cost/torch.h"
#include "tests/unit/unit.h"

static const char **empty_facts(void)
{
    const char **facts = NEW_ARRAY(test_pool, const char *, FACT_COUNT);
    for (size_t i = 0; i < FACT_COUNT; i++)
        facts[i] = "";
    return facts;
}

static bool equal_or_both_nan(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

START_TEST(an_operator_costs_what_its_shapes_imply)
{
    static const struct {
        const char *name, *shapes, *types, *values;
        double flops, bytes;
    } cases[] = {
        {"aten::mm", "[[2,3],[3,4]]", "[\"float\",\"float\"]", "", 2 * 2 * 4 * 3, 4 * (6 + 12 + 8)},
        {"aten::bmm", "[[5,2,3],[5,3,4]]", "[\"c10::Half\",\"c10::Half\"]", "", 5 * 48, 5 * 2 * (6 + 12 + 8)},
        {"aten::mm", "[[2,3],[7,4]]", "[\"float\",\"float\"]", "", NAN, NAN},
        {"aten::add", "[[4,8],[8],[]]", "[\"float\",\"float\",\"Scalar\"]", "", 32, 4 * (32 + 8 + 32)},
        {"aten::relu_", "[[10]]", "[\"c10::BFloat16\"]", "", 10, 2 * (10 + 10)},
        {"aten::eq", "[[10],[10]]", "[\"int\",\"int\"]", "", 10, 4 * 20 + 10},
        {"aten::sum", "[[4,8],[]]", "[\"float\",\"ScalarList\"]", "[\"\",\"[1]\"]", 32, 4 * (32 + 4)},
        {"aten::sort", "[[8],[],[]]", "[\"float\",\"Scalar\",\"Scalar\"]", "[\"\",\"0\",\"False\"]", 8 * 3,
         32 + 8 * 12},
        {"aten::mm", "", "", "", NAN, NAN},
        {"mine::thing", "[[8]]", "[\"float\"]", "", NAN, NAN},
    };
    const char **facts = empty_facts();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        facts[FACT_SHAPES] = cases[i].shapes;
        facts[FACT_TYPES] = cases[i].types;
        facts[FACT_CONCRETE_INPUTS] = cases[i].values;
        struct cost cost = torch_cost(test_pool, &(struct torch_call){.op = {.name = cases[i].name, .facts = facts}});
        EXPECT(equal_or_both_nan(cost.flops, cases[i].flops) && equal_or_both_nan(cost.bytes, cases[i].bytes),
               "%s %s: %g FLOPs, %g bytes", cases[i].name, cases[i].shapes, cost.flops, cost.bytes);
    }
}
END_TEST

START_TEST(a_copy_on_the_device_is_read_and_written)
{
    static const struct {
        const char *name;
        double main_bytes, host_bytes, link_bytes;
    } cases[] = {
        {"Memcpy DtoD (Device -> Device)", 200, 0, 0},
        {"Memcpy HtoD (Pinned -> Device)", 100, 100, 0},
        {"Memcpy PtoP (Device -> Device)", 100, 0, 100},
        {"Memset (Device)", 100, 0, 0},
    };
    const char **facts = empty_facts();
    facts[FACT_COPY_BYTES] = "100";
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cost cost = copy_cost((struct event_texts){cases[i].name, facts, KIND_COPY, ACTIVITY_COPY});
        ck_assert_double_eq(cost.level_bytes[LEVEL_MAIN], cases[i].main_bytes);
        ck_assert_double_eq(cost.level_bytes[LEVEL_HOST], cases[i].host_bytes);
        ck_assert_double_eq(cost.link_bytes, cases[i].link_bytes);
    }
}
END_TEST

START_TEST(a_collective_has_the_size_of_its_larger_side)
{
    const char **facts = empty_facts();
    struct event_texts event = {.name = "record_param_comms", .facts = facts};
    facts[FACT_IN_ELEMENTS] = "10";
    facts[FACT_OUT_ELEMENTS] = "40";
    facts[FACT_ELEMENT_TYPE] = "BFloat16";
    ck_assert_double_eq(torch_collective_bytes(event), 80);
    facts[FACT_ELEMENT_TYPE] = "Float4_e2m1fn_x2";
    ck_assert_double_nan(torch_collective_bytes(event));
    ck_assert_double_eq(collective_link_bytes("all-to-all", 100, 100, 4), 75);
    ck_assert_double_nan(collective_link_bytes("ragged-all-to-all", 100, 100, 4));
}
END_TEST

START_TEST(an_absurd_count_is_unknown)
{
    ck_assert_double_eq(fact_to_count("12"), 12);
    ck_assert_double_nan(fact_to_count(""));
    ck_assert_double_nan(fact_to_count("-1"));
    ck_assert_double_nan(fact_to_count("1e31"));
}
END_TEST

TEST_CASE("semantics_cost", tests)
{
    tcase_add_test(tests, an_operator_costs_what_its_shapes_imply);
    tcase_add_test(tests, a_copy_on_the_device_is_read_and_written);
    tcase_add_test(tests, a_collective_has_the_size_of_its_larger_side);
    tcase_add_test(tests, an_absurd_count_is_unknown);
}
