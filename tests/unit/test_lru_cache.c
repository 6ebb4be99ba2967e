/* test_lru_cache.c - what the LRU cache keeps, and when its objects are freed. */
#include "processing/base/shared.h"
#include "tests/unit/host_from_text.h"

struct lettered {
    struct shared shared;
    char letter;
};

static char freed[16];

static void note_freed(void *letter)
{
    freed[strlen(freed)] = *(char *)letter;
}

/* Adds an object whose key is its letter, and leaves the cache as its only holder. */
static void add(struct lru_cache *cache, char letter, size_t bytes)
{
    struct pool *holder = pool_new(test_pool);
    struct lettered *object = SHARED_NEW(holder, struct lettered);
    object->letter = *(char *)pool_defer(object->shared.pool, 1, note_freed) = letter;
    lru_cache_add(cache, holder, (uint64_t)letter, &object->shared, bytes);
    pool_free(holder);
}

static const char *contents(const struct lru_cache *cache)
{
    struct buffer out = {.pool = test_pool};
    for (size_t i = 0; i < cache->count; i++)
        buffer_add_char(&out, ((const struct lettered *)cache->slots[i].object)->letter);
    return buffer_text(&out);
}

GUARDED_TEST(the_least_recently_used_goes_but_lives_while_it_is_held)
{
    static struct lru_cache cache = LRU_CACHE(2, 0);
    memset(freed, 0, sizeof freed);
    struct pool *request = pool_new(test_pool);
    add(&cache, 'a', 0);
    add(&cache, 'b', 0);
    ck_assert_ptr_nonnull(lru_cache_get(&cache, request, 'a'));
    add(&cache, 'c', 0);
    ck_assert_str_eq(contents(&cache), "ca");
    add(&cache, 'd', 0);
    ck_assert_str_eq(contents(&cache), "dc");
    ck_assert_str_eq(freed, "b");
    pool_free(request);
    ck_assert_str_eq(freed, "ba");
    lru_cache_clear(&cache);
}

GUARDED_TEST(the_newest_is_kept_whatever_its_size_and_a_key_is_added_once)
{
    static struct lru_cache cache = LRU_CACHE(8, 100);
    memset(freed, 0, sizeof freed);
    add(&cache, 'a', 60);
    add(&cache, 'b', 500);
    ck_assert_str_eq(contents(&cache), "ba");
    add(&cache, 'c', 1);
    ck_assert_str_eq(contents(&cache), "ca");
    add(&cache, 'a', 1);
    ck_assert_str_eq(contents(&cache), "ac");
    ck_assert_str_eq(freed, "ba"); /* The second 'a' was the one that went. */
    lru_cache_clear(&cache);
}

TEST_CASE("lru cache", tests)
{
    tcase_add_test(tests, the_least_recently_used_goes_but_lives_while_it_is_held);
    tcase_add_test(tests, the_newest_is_kept_whatever_its_size_and_a_key_is_added_once);
}
