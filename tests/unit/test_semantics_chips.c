/* test_semantics_chips.c - from what a capture states about a device to a row of the table of chips. */
#include "processing/semantics/chips/chip_match.h"
#include "processing/semantics/chips/platform.h"
#include "tests/unit/unit.h"

#define GIB 1073741824.0

START_TEST(a_chip_is_recognised_by_its_name_or_its_figures)
{
    static const struct {
        struct device_spec spec;
        const char *key;
    } cases[] = {
        {{.name = "TPU v5 Lite", .maker = MAKER_GOOGLE}, "tpu-v5e"},
        {{.name = "TPU v5", .maker = MAKER_GOOGLE}, "tpu-v5p"},
        {{.name = "TPU v99", .maker = MAKER_GOOGLE}, "none"},
        {{.name = "NVIDIA H100 80GB HBM3", .maker = MAKER_NVIDIA}, "h100-sxm"},
        {{.name = "NVIDIA H100 PCIe", .maker = MAKER_NVIDIA}, "h100-pcie"},
        {{.name = "NVIDIA A100", .maker = MAKER_NVIDIA, .capacity_bytes = 79 * GIB}, "a100-sxm-80gb"},
        {{.name = "NVIDIA A100-SXM4-80GB MIG 3g.40gb", .maker = MAKER_NVIDIA, .capacity_bytes = 40 * GIB},
         "a100-sxm-80gb"},
        {{.name = "", .maker = MAKER_NVIDIA, .capability = 75, .cores = 40}, "t4"},
        {{.name = "GeForce RTX 2070", .maker = MAKER_NVIDIA, .capability = 75, .cores = 40}, "none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct chip *chip = chip_recognise(test_pool, &cases[i].spec).chip;
        ck_assert_str_eq(chip ? chip->key : "none", cases[i].key);
    }
}
END_TEST

START_TEST(every_chip_has_a_key_of_its_own)
{
    for (size_t i = 0; i < chip_count; i++)
        ck_assert_ptr_eq(chip_by_key(chips[i].key), &chips[i]);
}
END_TEST

START_TEST(properties_become_a_spec)
{
    static const char *const properties[][2] = {
        {"computeMajor", "9"},     {"computeMinor", "0"},        {"numSms", "132"},
        {"clock_rate", "1980000"}, {"totalGlobalMem", "plenty"}, {"peak_hbm_bw_gigabytes_per_second", "3350"}};
    const char *values[DEVICE_SPEC_KEY_COUNT];
    for (size_t i = 0; i < DEVICE_SPEC_KEY_COUNT; i++) {
        values[i] = "";
        for (size_t j = 0; j < COUNT_OF(properties); j++)
            if (text_is(properties[j][0], device_spec_keys[i]))
                values[i] = properties[j][1];
    }
    struct device_spec spec = device_spec_parse("GPU 0", "", values);
    ck_assert_int_eq(spec.maker, MAKER_NVIDIA);
    ck_assert_int_eq(spec.capability, 90);
    ck_assert_double_eq(spec.cores, 132);
    ck_assert_double_eq(spec.clock_hz, 1.98e9);
    ck_assert_double_eq(spec.capacity_bytes, 0);
    ck_assert_double_eq(spec.peak_bytes_per_s[CEILING_HBM], 3.35e12);
}
END_TEST

START_TEST(a_report_names_its_chip_and_platform)
{
    ck_assert(path_names_chip("bench/H100_gemm.csv", chip_by_key("h100-sxm")));
    ck_assert(!path_names_chip("bench/gh200.csv", chip_by_key("h200-sxm")));
    ck_assert(path_names_chip("tpuv4/gemm.csv", chip_by_key("tpu-v4")));
    ck_assert(!path_names_chip("results-v4/gemm.csv", chip_by_key("tpu-v4")));
    ck_assert_int_eq(platform_from_name("tpu"), PLATFORM_TPU);
    ck_assert_int_eq(platform_from_name(""), PLATFORM_UNSTATED);
    ck_assert_int_eq(platform_from_name("metal"), PLATFORM_OTHER);
}
END_TEST

TEST_CASE("semantics_chips", tests)
{
    tcase_add_test(tests, a_chip_is_recognised_by_its_name_or_its_figures);
    tcase_add_test(tests, every_chip_has_a_key_of_its_own);
    tcase_add_test(tests, properties_become_a_spec);
    tcase_add_test(tests, a_report_names_its_chip_and_platform);
}
