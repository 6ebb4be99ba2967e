#include "processing/analysis/fleet/lateness.h"

#include "processing/base/sort.h"

void late_calls_add(struct pool *pool, late_calls *calls, const struct fleet *fleet, const struct fleet_host *host,
                    size_t call)
{
    const struct collective_instance *instance = call_instance(fleet, host, call);
    int64_t late_ps = call_late_ps(fleet, host, call);
    struct interval window = {instance->median_start_ps, MAX(instance->first_end_ps, call_start_ps(host, call))};
    if (late_ps > 0)
        VEC_PUSH(pool, *calls, (struct late_call){window, late_ps, (uint32_t)call});
}

static int compare_ends(const void *a, const void *b)
{
    const struct late_call *x = a, *y = b;
    return x->window.end_ps != y->window.end_ps ? COMPARE(x->window.end_ps, y->window.end_ps)
                                                : COMPARE(x->call, y->call);
}

int64_t late_calls_total(struct pool *pool, late_calls calls)
{
    VEC_SORT(calls, compare_ends);
    int64_t *ends_ps = NEW_ARRAY(pool, int64_t, calls.count);
    int64_t *most_ps = NEW_ARRAY(pool, int64_t, calls.count + 1); /* by N: the best total of the first N calls */
    for (size_t i = 0; i < calls.count; i++) {
        ends_ps[i] = calls.items[i].window.end_ps;
        size_t earlier = lower_bound(ends_ps, i, calls.items[i].window.start_ps + 1);
        most_ps[i + 1] = MAX(most_ps[i], most_ps[earlier] + calls.items[i].late_ps);
    }
    for (size_t i = calls.count, allowed = calls.count; i-- > 0;)
        if (i < allowed && most_ps[i + 1] > most_ps[i])
            allowed = lower_bound(ends_ps, i, calls.items[i].window.start_ps + 1);
        else
            calls.items[i].late_ps = 0;
    int64_t total_ps = most_ps[calls.count];
    pool_release(pool, ends_ps);
    pool_release(pool, most_ps);
    return total_ps;
}
