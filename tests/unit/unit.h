/* unit.h - what the unit tests share: their suites, seeded dice, and a writer of random XSpaces. */
#pragma once

#include <check.h>

#include "processing/base/text.h"
#include "processing/model/host.h"

/* Declares a file's test case: `TEST_CASE("wire", tests) { tcase_add_test(tests, ...); }`. It registers itself before
 * main() runs, so a new file of tests needs no entry anywhere else. Use it once in a file. */
#define TEST_CASE(name, tests)                                                                                         \
    static void add_tests(TCase *tests);                                                                               \
    __attribute__((constructor)) static void register_case(void)                                                       \
    {                                                                                                                  \
        test_case_register(name, add_tests);                                                                           \
    }                                                                                                                  \
    static void add_tests(TCase *tests)

void test_case_register(const char *name, void (*add_tests)(TCase *));

/* Unlike ck_assert(), this tells the runner nothing while it holds, so it may run millions of times. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))

/* Made before each test and freed after it, when nothing may be left on the budget. */
extern struct pool *test_pool;

struct dice {
    uint64_t seed, rolls;
};

static inline uint64_t dice_bits(struct dice *dice)
{
    return hash_pair(dice->seed, dice->rolls++);
}

static inline uint64_t dice_below(struct dice *dice, uint64_t limit)
{
    return dice_bits(dice) % limit;
}

/* A number of at most `bits` bits, with every length as likely as any other. */
static inline uint64_t dice_any_size(struct dice *dice, unsigned bits)
{
    unsigned length = (unsigned)dice_below(dice, bits + 1);
    return length ? dice_bits(dice) >> (64 - length) : 0;
}

struct space_shape {
    size_t most_events; /* on a line */
    bool unusual;       /* fields in any order, unknown fields, and varints longer than they need be */
    bool in_order;      /* every event has a time, and starts after the one before */
};

/* A valid XSpace, padded. No two of its lines have the same name. */
struct str random_space(struct pool *pool, uint64_t seed, struct space_shape shape);

/* The host, or NULL with `err` filled. */
struct host *try_load(struct pool *pool, struct str file, struct error *err);
