/* test_table_output.c - filtering, sorting and paging a table, and writing it as JSON or CSV. */
#include <math.h>

#include "handlers/table_output.h"
#include "processing/analysis/ops/op_details.h"
#include "processing/analysis/ops/precision.h"
#include "tests/unit/api/request_from_text.h"
#include "tests/unit/host_from_text.h"

/* The columns of this table are name, self_ns and share. Times are in picoseconds. */
static const struct precision_row types[] = {
    {.name = "f32", .self_ps = 2500, .share = 0.25},
    {.name = "BF16", .self_ps = TIME_UNKNOWN, .share = NAN},
    {.name = "f8", .self_ps = 7000, .share = 0.25},
    {.name = "f16", .self_ps = 1, .share = 0.5},
};

#define TYPES TABLE_OF_ARRAY(precision, types, COUNT_OF(types))

static const char *reply(struct table table, const char *parameters)
{
    struct request *request = request_from_text(parameters);
    if (table_begin(request, "name", table))
        json_close(&request->body, '}');
    return buffer_text(&request->body);
}

/* The first cell of each row, separated by spaces. */
static const char *names(struct table table, const char *parameters)
{
    struct buffer found = {.pool = test_pool};
    const char *csv = reply(table, text_format(test_pool, "format=csv&%s", parameters));
    for (const char *line = strchr(csv, '\n') + 1; *line; line = strchr(line, '\n') + 1)
        buffer_add_format(&found, "%s%.*s", found.size ? " " : "", (int)strcspn(line, ","), line);
    return buffer_text(&found);
}

GUARDED_TEST(json_has_nanoseconds_and_nulls)
{
    ck_assert_str_eq(reply(TYPES, "limit=2"), "{\"total\":4,\"rows\":["
                                              "{\"name\":\"f32\",\"self_ns\":2.5,\"share\":0.25},"
                                              "{\"name\":\"BF16\",\"self_ns\":null,\"share\":null}]}");
}

GUARDED_TEST(csv_leaves_nulls_empty)
{
    ck_assert_str_eq(reply(TYPES, "format=csv&limit=2"), "name,self_ns,share\r\n"
                                                         "f32,2.5,0.25\r\n"
                                                         "BF16,,\r\n");
}

GUARDED_TEST(csv_quotes_separators_and_defuses_formulas)
{
    const struct op_details_part parts[] = {{.name = "a,b", .types = "say \"hi\""}, {.name = "=1+1", .types = "-x\ny"}};
    ck_assert_str_eq(reply(TABLE_OF_ARRAY(op_shapes, parts, 2), "format=csv"), "shapes,types,count,total_ns\r\n"
                                                                               "\"a,b\",\"say \"\"hi\"\"\",0,0\r\n"
                                                                               "'=1+1,\"'-x\ny\",0,0\r\n");
}

GUARDED_TEST(an_empty_text_is_null_unless_it_is_a_name)
{
    const struct op_details_part part = {.name = "", .types = ""};
    ck_assert_str_eq(reply(TABLE_OF_ROW(op_shapes, &part), ""),
                     "{\"total\":1,\"rows\":[{\"shapes\":\"\",\"types\":null,\"count\":0,\"total_ns\":0}]}");
}

GUARDED_TEST(nulls_come_last_and_ties_keep_their_order)
{
    ck_assert_str_eq(names(TYPES, "sort=self_ns"), "f16 f32 f8 BF16");
    ck_assert_str_eq(names(TYPES, "sort=-self_ns"), "f8 f32 f16 BF16");
    ck_assert_str_eq(names(TYPES, "sort=share"), "f32 f8 f16 BF16");
    ck_assert_str_eq(names(TYPES, "sort=-share"), "f16 f32 f8 BF16");
}

GUARDED_TEST(numbers_in_names_sort_by_value)
{
    ck_assert_str_eq(names(TYPES, "sort=name"), "BF16 f8 f16 f32");
}

GUARDED_TEST(a_filter_ignores_case_and_columns_that_are_not_searched)
{
    ck_assert_str_eq(names(TYPES, "q=F16"), "BF16 f16");
    const struct op_details_part part = {.name = "8x8", .types = "float"};
    ck_assert_str_eq(names(TABLE_OF_ROW(op_shapes, &part), "q=float"), "");
}

GUARDED_TEST(the_total_counts_the_filtered_rows_of_all_pages)
{
    ck_assert_str_eq(names(TYPES, "offset=1&limit=2"), "BF16 f8");
    ck_assert_str_eq(reply(TYPES, "q=16&limit=0"), "{\"total\":2,\"rows\":[]}");
    ck_assert_str_eq(reply(TYPES, "offset=9"), "{\"total\":4,\"rows\":[]}");
}

/* A small page of a large table takes a path of its own, which must agree with sorting everything. */
GUARDED_TEST(a_small_page_is_the_start_of_the_sorted_table)
{
    VEC(struct precision_row) rows = {0};
    for (int i = 0; i < 100; i++)
        VEC_PUSH(test_pool, rows, (struct precision_row){.name = text_format(test_pool, "r%d", i), .self_ps = i % 40});
    ck_assert_str_eq(names(TABLE_OF(precision, rows), "sort=-self_ns&offset=1&limit=3"), "r79 r38 r78");
    ck_assert(text_starts(names(TABLE_OF(precision, rows), "sort=-self_ns"), "r39 r79 r38 r78 r37"));
}

static void write_types(struct request *request)
{
    table_begin(request, "name", TYPES);
}

GUARDED_TEST(an_unknown_sort_column_is_refused)
{
    ck_assert_str_eq(request_error(write_types, "sort=-size"),
                     "sort: there is no column \"-size\". The columns are name, self_ns, share");
}

TEST_CASE("table_output", tests)
{
    tcase_add_test(tests, json_has_nanoseconds_and_nulls);
    tcase_add_test(tests, csv_leaves_nulls_empty);
    tcase_add_test(tests, csv_quotes_separators_and_defuses_formulas);
    tcase_add_test(tests, an_empty_text_is_null_unless_it_is_a_name);
    tcase_add_test(tests, nulls_come_last_and_ties_keep_their_order);
    tcase_add_test(tests, numbers_in_names_sort_by_value);
    tcase_add_test(tests, a_filter_ignores_case_and_columns_that_are_not_searched);
    tcase_add_test(tests, the_total_counts_the_filtered_rows_of_all_pages);
    tcase_add_test(tests, a_small_page_is_the_start_of_the_sorted_table);
    tcase_add_test(tests, an_unknown_sort_column_is_refused);
}
