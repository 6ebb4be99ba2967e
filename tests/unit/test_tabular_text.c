/* test_tabular_text.c - one table, saved in the ways that programs and spreadsheets save it. */
#include "processing/base/budget.h"
#include "processing/read/tabular/encoding.h"
#include "processing/read/tabular/number.h"
#include "processing/read/tabular/tabular_text.h"
#include "tests/unit/host_from_text.h"

#define BYTES(literal) ((struct str){literal, sizeof(literal) - 1})

static bool is_known(const char *key)
{
    return text_is(key, "size") || text_is(key, "rate");
}

static const char *const forms[] = {
    "A title\nSize,Rate\n1000,2.5\n2000,NaN\n",
    "size;rate\r\n1 000;2,5\r\nsize;rate\r\n2 000;n/a\r\n",
    "{\"size\": 1000, \"result\": {\"rate\": 2.5}}\n{\"size\": 2e3, \"rate\": NaN}\n",
    "```json\n[{\"size\": \"1000\", \"rate\": 2.5},\n {\"size\": 2000, \"rate\": null}]\n```\n",
};

GUARDED_TEST(every_form_gives_the_same_numbers)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tabular_text table = tabular_read(test_pool, str_of(forms[i]), is_known);
        struct buffer text = {.pool = test_pool};
        VEC_EACH (record, table.records)
            buffer_add_format(&text, "%g %g; ",
                              tabular_number(table.decimal_mark, record, tabular_find(record, "size")),
                              tabular_number(table.decimal_mark, record, tabular_find(record, "rate")));
        ck_assert_str_eq(buffer_text(&text), "1000 2.5; 2000 nan; ");
    }
}

GUARDED_TEST(utf16_is_read_with_or_without_its_mark_and_may_be_cut)
{
    ck_assert_str_eq(tabular_decode(test_pool, BYTES("\xff\xfeW\0\xb0\0")).data, "W\u00b0");
    ck_assert_str_eq(tabular_decode(test_pool, BYTES("\0W\0\xb0")).data, "W\u00b0");
    ck_assert_str_eq(tabular_decode(test_pool, BYTES("W\0\x3d\xd8\x00\xde")).data, "W\U0001f600");
    ck_assert_str_eq(tabular_decode(test_pool, BYTES("W\0\x3d\xd8\x00")).data, "W");
}

static void read_long_json(void *pool)
{
    struct buffer json = {.pool = pool};
    buffer_add_text(&json, "{");
    for (int i = 0; i < 500; i++)
        buffer_add_format(&json, "\"key %d\": [%d], ", i, i);
    buffer_add_text(&json, "\"size\": 1}");
    tabular_read(pool, buffer_str(&json), is_known);
}

START_TEST(a_failed_allocation_inside_jansson_leaks_nothing)
{
    size_t used_bytes = budget_used_bytes();
    bool is_read = false;
    for (long nth = 1; !is_read; nth++) {
        struct pool *pool = pool_new(NULL);
        struct error err;
        budget_fail_nth(nth);
        is_read = guard_run(read_long_json, pool, &err);
        budget_fail_nth(0);
        EXPECT(is_read ? nth > 1 : err.code == ERR_NO_MEMORY, "allocation %ld", nth);
        pool_free(pool);
        EXPECT(budget_used_bytes() == used_bytes, "failing allocation %ld leaks", nth);
    }
}
END_TEST

TEST_CASE("tabular_text", tests)
{
    tcase_add_test(tests, every_form_gives_the_same_numbers);
    tcase_add_test(tests, utf16_is_read_with_or_without_its_mark_and_may_be_cut);
    tcase_add_test(tests, a_failed_allocation_inside_jansson_leaks_nothing);
}
