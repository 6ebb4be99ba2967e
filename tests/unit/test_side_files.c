/* test_side_files.c - which folders are searched for the files beside a capture. */
#include "processing/store/side_files.h"
#include "tests/unit/host_from_text.h"

/* None of these paths exists, so they resolve to themselves. */
static const char *searched(const char *profile, const char *root, bool is_confined)
{
    text_list folders = side_file_folders(test_pool, profile,
                                          (struct search_roots){.paths = {&root, 1, 1}, .is_confined = is_confined});
    struct buffer out = {.pool = test_pool};
    VEC_EACH (folder, folders)
        buffer_add_format(&out, "%s%s", out.size ? " " : "", *folder);
    return buffer_text(&out);
}

GUARDED_TEST(the_search_climbs_to_the_given_path_and_a_server_stays_inside_it)
{
    ck_assert_str_eq(searched("/none/a/b/h.json", "/none/a", true), "/none/a/b /none/a");
    const char *profile = "/none/run/plugins/profile/1/h.xplane.pb", *folder = "/none/run/plugins/profile/1";
    ck_assert_str_eq(searched(profile, folder, true), folder);
    ck_assert_str_eq(searched(profile, folder, false),
                     "/none/run/plugins/profile/1 /none/run/plugins/profile /none/run/plugins /none/run");
}

TEST_CASE("side files", tests)
{
    tcase_add_test(tests, the_search_climbs_to_the_given_path_and_a_server_stays_inside_it);
}
