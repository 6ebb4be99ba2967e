/* test_terminal.c - text that is made safe for a terminal. */
#include "processing/base/terminal.h"
#include "tests/unit/host_from_text.h"

GUARDED_TEST(control_characters_never_reach_a_terminal)
{
    const char *name = "a\x1b[2Jb\xc2\x9b\xc3\xa9\xff\n";
    ck_assert_str_eq(terminal_blank_controls(test_pool, name), "a [2Jb \xc3\xa9\xef\xbf\xbd ");
    struct buffer out = {.pool = test_pool};
    terminal_add_escaped(&out, str_of(name));
    ck_assert_str_eq(buffer_text(&out), "a\\u001b[2Jb\\u009b\xc3\xa9\\ufffd\n");
}

TEST_CASE("terminal", tests)
{
    tcase_add_test(tests, control_characters_never_reach_a_terminal);
}
