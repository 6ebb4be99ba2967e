/* budget.h - the memory limit. Every byte that a pool takes is charged to it. Any thread may call any function. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* The budget calls `reclaim` when a charge does not fit. It frees something and returns true, or returns false if
 * nothing is left to free. It must not allocate. */
void budget_configure(size_t limit_bytes, bool (*reclaim)(void *), void *context);

/* Fails with ERR_NO_MEMORY when the bytes do not fit even after reclaiming. */
void budget_charge(size_t bytes);
void budget_refund(size_t bytes);
/* Fails with the same error as a charge that does not fit. */
_Noreturn void budget_refuse(void);

/* The part of the budget that one pool and its children take. */
struct budget_account {
    atomic_size_t held_bytes;
    atomic_size_t wanted_bytes; /* the most that the pools have held, counting charges that failed */
};

struct pool;

/* Call this while the pool is still empty. The account must outlive the pool. */
void pool_set_account(struct pool *pool, struct budget_account *account);

size_t budget_used_bytes(void);
size_t budget_limit_bytes(void);

/* For fault injection: makes the Nth charge from now fail, or none for 0. Returns how many more charges the previous
 * setting would have waited for, which is 0 if its failure has happened. */
long budget_fail_nth(long nth);
