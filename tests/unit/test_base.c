/* test_base.c - decimals, quantiles, sorting and UTF-8, each against a slower way to the same answer. */
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/base/json_writer.h"
#include "processing/base/sort.h"
#include "tests/unit/unit.h"

static const char *scaled_text(wide_t value, int scale)
{
    char text[DECIMAL_MAX_BYTES];
    return text_copy(test_pool, str_between(text, decimal_write_scaled(text, value, scale)));
}

START_TEST(decimals_parse_exactly)
{
    static const char *const cases[][2] = {
        {"0", "0"},
        {"-0.0", "0"},
        {"1715000000000000.123", "1715000000000000123000"},
        {"1.715000000000000123e15", "1715000000000000123000"},
        {"25E-1", "2500000"},
        {"1e+2", "100000000"},
        {"0.0000005", "1"},
        {"0.00000049999999999999999999999999999999999999999", "0"},
        {"-1.0000015", "-1000002"},
        {"0.000000000000000000000000000000000000000000000007e48", "7000000"},
        {"1e-99999999999999999999", "0"},
        {"0e99999999999999999999", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wide_t value;
        ck_assert_msg(decimal_parse(str_of(cases[i][0]), 6, &value), "%s", cases[i][0]);
        ck_assert_str_eq(scaled_text(value, 0), cases[i][1]);
    }
}
END_TEST

START_TEST(decimals_refuse_other_text_and_saturate)
{
    static const char *const others[] = {"", "-", ".", "e5", "1e", "1e+", "1.2.3", "1x", "0x10", "NaN", "inf", "--1"};
    wide_t value, quintillion = 1000000000000000000;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!decimal_parse(str_of(others[i]), 6, &value), "%s", others[i]);
    ck_assert(decimal_parse(str_of("1e99999999999999999999"), 6, &value) && value > quintillion * quintillion / 10);
    ck_assert(decimal_parse(str_of("-9999999999999999999999999999999999999999999"), 6, &value) &&
              value < -quintillion * quintillion / 10);
}
END_TEST

START_TEST(numbers_read_back_the_same)
{
    struct dice dice = {0};
    for (int round = 0; round < 20000; round++) {
        int64_t integer = round ? (int64_t)dice_any_size(&dice, 64) : INT64_MIN;
        char text[DECIMAL_MAX_BYTES + 1];
        *decimal_write(text, integer) = 0;
        EXPECT(text_is(text, text_format(test_pool, "%" PRId64, integer)), "%s", text);

        wide_t wide = (wide_t)integer * (int64_t)dice_any_size(&dice, 40), parsed;
        int scale = (int)dice_below(&dice, 7);
        const char *scaled = scaled_text(wide, scale);
        EXPECT(decimal_parse(str_of(scaled), scale, &parsed) && parsed == wide, "%s", scaled);
        EXPECT(!strchr(scaled, '.') || !text_ends_any_case(scaled, "0"), "%s has a trailing zero", scaled);

        double real;
        uint64_t bits = dice_bits(&dice);
        memcpy(&real, &bits, sizeof real);
        *decimal_write_double(text, real) = 0;
        EXPECT(isfinite(real) ? strtod(text, NULL) == real : text_is(text, "null"), "%s", text);
    }
}
END_TEST

START_TEST(fractions_are_written_as_printf_writes_them)
{
    struct dice dice = {0};
    for (int trial = 0; trial < 60000; trial++) {
        /* Any bits, few digits, few bits (which tie), and the neighbours of a power of ten. */
        double ten = pow(10, (double)dice_below(&dice, 26) - 10), value = ten;
        if (trial % 4 == 0)
            value = (double)(dice_bits(&dice) >> 11) * 0x1p-53 * ten;
        else if (trial % 4 == 1)
            value = -(double)dice_below(&dice, 100000) / pow(10, (double)dice_below(&dice, 14));
        else if (trial % 4 == 2)
            value = ldexp((double)(dice_bits(&dice) >> (11 + dice_below(&dice, 50))), -(int)dice_below(&dice, 30));
        for (int nudges = trial % 4 == 3 ? (int)dice_below(&dice, 9) : 0; nudges > 0; nudges--)
            value = nextafter(value, trial % 8 == 3 ? 0 : INFINITY);
        if (value == trunc(value))
            continue;
        char text[DECIMAL_MAX_BYTES], expected[DECIMAL_MAX_BYTES];
        *decimal_write_double(text, value) = 0;
        snprintf(expected, sizeof expected, "%.15g", value);
        if (strtod(expected, NULL) != value)
            snprintf(expected, sizeof expected, "%.17g", value);
        EXPECT(text_is(text, expected), "%s is not %s", text, expected);
    }
}
END_TEST

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t *random_values(struct dice *dice, size_t count)
{
    int64_t *values = NEW_ARRAY(test_pool, int64_t, count);
    uint64_t spread = 1 + dice_any_size(dice, 12), slope = dice_below(dice, 3);
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)dice_below(dice, spread) + ((int64_t)slope - 1) * (int64_t)i;
    return values;
}

START_TEST(quantiles_are_nearest_ranks)
{
    struct dice dice = {0};
    for (size_t count = 1; count <= 400; count++) {
        int64_t *values = random_values(&dice, count), *sorted = NEW_ARRAY(test_pool, int64_t, count);
        memcpy(sorted, values, count * sizeof *values);
        qsort(sorted, count, sizeof *sorted, compare_values);
        static const size_t percents[] = {50, 99, 0, 25, 100};
        for (size_t i = 0; i < COUNT_OF(percents); i++) {
            size_t rank = MAX((count * percents[i] + 99) / 100, 1);
            EXPECT(quantile(values, count, (double)percents[i] / 100) == sorted[rank - 1], "p%zu of %zu", percents[i],
                   count);
        }
        int64_t sought = sorted[count / 2] + (int64_t)dice_below(&dice, 3) - 1;
        size_t at = lower_bound(sorted, count, sought);
        EXPECT((at == count || sorted[at] >= sought) && (at == 0 || sorted[at - 1] < sought), "bound in %zu", count);
    }
}
END_TEST

static bool is_less(const void *values, uint32_t a, uint32_t b)
{
    return ((const int64_t *)values)[a] < ((const int64_t *)values)[b];
}

START_TEST(sorting_is_stable)
{
    struct dice dice = {0};
    for (size_t count = 0; count <= 300; count++) {
        const int64_t *values = random_values(&dice, count);
        const uint32_t *order = sorted_order(test_pool, count, is_less, values);
        for (size_t i = 1; i < count; i++) {
            uint32_t a = order[i - 1], b = order[i];
            EXPECT(b < count && (values[a] < values[b] || (values[a] == values[b] && a < b)), "%zu of %zu", i, count);
        }
    }
}
END_TEST

static bool converts(iconv_t converter, struct str text)
{
    char out[1024], *to = out, *from = (char *)text.data;
    size_t room = sizeof out;
    iconv(converter, NULL, NULL, NULL, NULL);
    return iconv(converter, &from, &text.size, &to, &room) != (size_t)-1;
}

START_TEST(utf8_agrees_with_iconv)
{
    static const unsigned char edges[] = {0x00, 0x1f, '"',  '\\', 'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                          0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    size_t base = COUNT_OF(edges);
    for (size_t number = 0; number < base * base * base * base; number++) {
        char bytes[] = "0123456789abcdefghij"; /* the four move about, across the words that a fast path reads */
        for (size_t i = 0, rest = number; i < 4; i++, rest /= base)
            bytes[number % 17 + i] = (char)edges[rest % base];
        struct str text = {bytes, sizeof bytes - 1};
        bool is_clean = converts(converter, text) && !memchr(bytes, 0, text.size);
        EXPECT(str_is_clean(text) == is_clean, "case %zu", number);

        struct buffer out = {.pool = pool_new(test_pool)};
        const char *cleaned = text_clean(out.pool, text);
        EXPECT(converts(converter, str_of(cleaned)) && str_is(text, cleaned) == is_clean, "cleaning case %zu", number);
        json_quote(&out, text);
        EXPECT(converts(converter, buffer_str(&out)), "quoting case %zu", number);
        for (size_t i = 0; i < out.size; i++)
            EXPECT((unsigned char)out.data[i] >= ' ', "quoting case %zu leaves a control character", number);
        pool_free(out.pool);
    }
    iconv_close(converter);
}
END_TEST

START_TEST(shortening_never_splits_a_character)
{
    const char *text = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\xe2\x82\xac\xc3\xa9z";
    for (size_t limit = 1; limit < strlen(text); limit++)
        ck_assert(str_is_clean(str_of(text_shorten(test_pool, text, limit))));
    ck_assert_str_eq(text_shorten(test_pool, text, strlen(text)), text);
}
END_TEST

START_TEST(names_match_in_any_case_and_sort_by_number)
{
    ck_assert(text_has_any_case("le CAF\xc3\x89 noir", "caf\xc3\xa9"));
    ck_assert(text_has_any_case("aaab", "AAB"));
    ck_assert(!text_has_any_case("cafe", "caf\xc3\xa9"));
    ck_assert(!text_has_any_case("a[", "A{"));
    ck_assert_int_lt(text_compare_natural("GPU 2", "GPU 10"), 0);
    ck_assert_int_gt(text_compare_natural("t100000000000000000000000", "t99999999999999999999999"), 0);
    ck_assert_int_eq(text_compare_natural("GPU 2", "GPU 2"), 0);
}
END_TEST

enum { NARROW_CELLS = 20000 };

static int64_t narrow_sample(size_t index, uint64_t seed)
{
    struct dice dice = {seed, 3 * index};
    static const int64_t edges[] = {0, -1, ((int64_t)1 << 39) - 1, (int64_t)1 << 39, INT64_MAX, INT64_MIN};
    return dice_below(&dice, 8) ? (int64_t)dice_any_size(&dice, 64) : edges[index % 6];
}

static void set_narrow_cell(void *column, size_t index, unsigned worker)
{
    (void)worker;
    narrow_set(column, index, narrow_sample(index, 1));
}

START_TEST(a_narrow_column_holds_any_number)
{
    struct narrow column = narrow_new(test_pool, NARROW_CELLS);
    parallel_for(NARROW_CELLS, set_narrow_cell, &column);
    for (size_t i = 0; i < NARROW_CELLS; i += 2)
        narrow_replace(&column, i, narrow_sample(i, 2));
    for (size_t i = 0; i < NARROW_CELLS; i++)
        EXPECT(narrow_get(&column, i) == narrow_sample(i, i % 2 ? 1 : 2), "cell %zu", i);
}
END_TEST

TEST_CASE("base", tests)
{
    tcase_add_test(tests, decimals_parse_exactly);
    tcase_add_test(tests, decimals_refuse_other_text_and_saturate);
    tcase_add_test(tests, numbers_read_back_the_same);
    tcase_add_test(tests, fractions_are_written_as_printf_writes_them);
    tcase_add_test(tests, quantiles_are_nearest_ranks);
    tcase_add_test(tests, sorting_is_stable);
    tcase_add_test(tests, a_narrow_column_holds_any_number);
    tcase_add_test(tests, utf8_agrees_with_iconv);
    tcase_add_test(tests, shortening_never_splits_a_character);
    tcase_add_test(tests, names_match_in_any_case_and_sort_by_number);
}
