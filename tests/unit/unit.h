/* unit.h - what the unit tests share: their suites, seeded dice, and a writer of random XSpaces. */
#pragma once

#include <check.h>

#include "processing/base/text.h"
#include "processing/model/host.h"

void add_base_tests(Suite *suite);
void add_lane_tests(Suite *suite);
void add_shift_tests(Suite *suite);
void add_turn_tests(Suite *suite);
void add_wire_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_view_fault_tests(Suite *suite);

/* Unlike ck_assert(), this tells the runner nothing while it holds, so it may run millions of times. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))

/* Made before each test and freed after it, when nothing may be left on the budget. */
extern struct pool *test_pool;
TCase *case_add(Suite *suite, const char *name);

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
};

/* A valid XSpace, padded. No two of its lines have the same name. */
struct str random_space(struct pool *pool, uint64_t seed, struct space_shape shape);

/* The host, or NULL with `err` filled. */
struct host *try_load(struct pool *pool, struct str file, struct error *err);
