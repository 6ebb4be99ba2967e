#include "processing/base/budget.h"

#include <stdatomic.h>
#include <stdint.h>

#include "processing/base/deadline.h"
#include "processing/base/error.h"

static atomic_size_t used;
static atomic_long charges_until_fault;
static size_t limit = SIZE_MAX / 4;
static bool (*reclaim_some)(void *);
static void *reclaim_context;

void budget_configure(size_t limit_bytes, bool (*reclaim)(void *), void *context)
{
    limit = MIN(limit_bytes, SIZE_MAX / 4);
    reclaim_some = reclaim;
    reclaim_context = context;
}

void budget_charge(size_t bytes)
{
    deadline_check();
    if (atomic_load(&charges_until_fault) > 0 && atomic_fetch_sub(&charges_until_fault, 1) == 1)
        fail(ERR_NO_MEMORY, "injected allocation failure");
    while (bytes <= limit) {
        if (atomic_fetch_add(&used, bytes) + bytes <= limit)
            return;
        atomic_fetch_sub(&used, bytes);
        if (!reclaim_some || !reclaim_some(reclaim_context))
            break;
    }
    budget_refuse();
}

void budget_refuse(void)
{
    fail(ERR_NO_MEMORY, "this needs more than the memory limit of %zu MiB. Raise --memory-limit, or open fewer files",
         limit >> 20);
}

void budget_refund(size_t bytes)
{
    atomic_fetch_sub(&used, bytes);
}

size_t budget_used_bytes(void)
{
    return atomic_load(&used);
}

size_t budget_limit_bytes(void)
{
    return limit;
}

long budget_fail_nth(long nth)
{
    long left = atomic_exchange(&charges_until_fault, nth);
    return MAX(left, 0);
}
