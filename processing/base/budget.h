/* budget.h - the one limit that all pool memory is charged to. Any thread may call any function. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* `reclaim` frees something and returns true, or returns false when nothing is left to free. It must not allocate. */
void budget_configure(size_t limit_bytes, bool (*reclaim)(void *), void *context);

/* Fails with ERR_NO_MEMORY when the bytes do not fit even after reclaiming. */
void budget_charge(size_t bytes);
void budget_refund(size_t bytes);
/* Fails as such a charge does. */
_Noreturn void budget_refuse(void);

/* The part of the budget that one pool and its children take. */
struct account {
    atomic_size_t held_bytes;
    atomic_size_t wanted_bytes; /* the most that they have held, or would have if no charge had failed */
};

struct pool;

/* Call it while the pool is empty. The account must outlive it. */
void pool_set_account(struct pool *pool, struct account *account);

size_t budget_used_bytes(void);
size_t budget_limit_bytes(void);

/* For fault injection: the Nth charge from now fails. 0 turns it off. Returns how many charges the last
 * setting had left to wait, which is 0 once it has struck. */
long budget_fail_nth(long nth);
