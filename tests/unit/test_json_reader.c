/* test_json_reader.c - small JSON documents, as real tools write them. */
#include "processing/base/json_reader.h"
#include "tests/unit/host_from_text.h"

static struct json_document read_text(const char *text)
{
    return json_read_document(test_pool, str_of(text));
}

static const char *member(struct json_document document, const char *key)
{
    return text_copy(test_pool, json_scalar_text(json_object_get(document.root, key)));
}

GUARDED_TEST(scalars_keep_their_text)
{
    struct json_document document = read_text("{\"time\": 1709876888.957123456, \"big\": 123456789012345678901234,"
                                              " \"nan\": NaN , \"low\": -Infinity, \"none\": null,"
                                              " \"text\": \"a \\\"}\\u00e9 \xff\", \"list\": [1, 2,],}");
    ck_assert_str_eq(member(document, "time"), "1709876888.957123456");
    ck_assert_str_eq(member(document, "big"), "123456789012345678901234");
    ck_assert_str_eq(member(document, "nan"), "NaN");
    ck_assert_str_eq(member(document, "low"), "-Infinity");
    ck_assert_str_eq(member(document, "none"), "null");
    ck_assert_str_eq(member(document, "text"), "a \"}\u00e9 \ufffd");
    ck_assert_uint_eq(json_array_size(json_object_get(document.root, "list")), 2);
}

GUARDED_TEST(only_the_first_document_is_read)
{
    struct json_document document = read_text("{\"a\": 1}\n{\"a\": 2}");
    ck_assert_str_eq(member(document, "a"), "1");
    ck_assert_uint_eq(document.size, strlen("{\"a\": 1}"));
}

GUARDED_TEST(a_document_that_is_cut_anywhere_says_so)
{
    const char *whole = "{\"a\": [1.5e3, true, \"\\u00e9\\n\"], \"b\": {\"c\": NaN}}";
    for (size_t size = 1; size < strlen(whole); size++) {
        struct json_document document = json_read_document(test_pool, (struct str){whole, size});
        EXPECT(!document.root && document.is_cut_short, "cut after %zu bytes", size);
    }
}

GUARDED_TEST(damage_is_not_taken_for_a_cut)
{
    struct json_document document = read_text("{\"a\": 1, \"b\n{\"a\": 2}\n{\"a\": 3}\n");
    ck_assert(!document.root && !document.is_cut_short);
}

GUARDED_TEST(deep_nesting_is_refused)
{
    char text[2 * (JSON_MAX_DEPTH + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    ck_assert_ptr_nonnull(json_read_document(test_pool, (struct str){text + 1, sizeof text - 2}).root);
    ck_assert_ptr_null(json_read_document(test_pool, (struct str){text, sizeof text}).root);
}

TEST_CASE("json_reader", tests)
{
    tcase_add_test(tests, scalars_keep_their_text);
    tcase_add_test(tests, only_the_first_document_is_read);
    tcase_add_test(tests, a_document_that_is_cut_anywhere_says_so);
    tcase_add_test(tests, damage_is_not_taken_for_a_cut);
    tcase_add_test(tests, deep_nesting_is_refused);
}
