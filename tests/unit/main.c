/* main.c - runs the unit tests. CK_RUN_CASE=wire picks one case. */
#include <assert.h>
#include <stdlib.h>

#include "processing/base/budget.h"
#include "processing/read/load.h"
#include "tests/fuzz/no_cloud.h"
#include "tests/unit/unit.h"

struct pool *test_pool;

static void set_up(void)
{
    test_pool = pool_new(NULL);
}

static void tear_down(void)
{
    pool_free(test_pool);
    ck_assert_uint_eq(budget_used_bytes(), 0);
}

static struct test_case {
    const char *name;
    void (*add_tests)(TCase *);
} test_cases[128];
static size_t test_case_count;

void test_case_register(const char *name, void (*add_tests)(TCase *))
{
    assert(test_case_count < COUNT_OF(test_cases));
    test_cases[test_case_count++] = (struct test_case){name, add_tests};
}

struct loading {
    struct pool *pool;
    struct str file;
    struct host *host;
};

static void load(void *context)
{
    struct loading *loading = context;
    loading->host = load_host(loading->pool, loading->file, (struct load_options){0});
}

struct host *try_load(struct pool *pool, struct str file, struct error *err)
{
    struct loading loading = {.pool = pool, .file = file};
    return guard_run(load, &loading, err) ? loading.host : NULL;
}

int main(void)
{
    no_cloud_set_up();
    Suite *suite = suite_create("ridgeline");
    for (size_t i = 0; i < test_case_count; i++) {
        TCase *tests = tcase_create(test_cases[i].name);
        tcase_add_checked_fixture(tests, set_up, tear_down);
        tcase_set_timeout(tests, 300);
        test_cases[i].add_tests(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
