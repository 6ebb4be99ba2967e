#include "processing/analysis/scaling/exposed_split.h"

static void add_call(struct exposed_times *times, enum collective_type type, int64_t exposed_ps, int64_t wait_ps)
{
    int64_t waiting_ps = MIN(MAX(wait_ps, 0), exposed_ps);
    type = type == COLLECTIVE_PLANNING ? COLLECTIVE_UNKNOWN : type;
    times->waiting_ns[type] += (double)waiting_ps / 1e3;
    times->moving_ns[type] += (double)(exposed_ps - waiting_ps) / 1e3;
}

static double total_ns(const struct exposed_times *times)
{
    double sum_ns = 0;
    for (size_t type = 0; type < COLLECTIVE_TYPE_COUNT; type++)
        sum_ns += times->waiting_ns[type] + times->moving_ns[type];
    return sum_ns;
}

/* Returns `exposed_ns`, divided in the proportions of `calls`. */
static struct exposed_times apportion(double exposed_ns, const struct exposed_times *calls)
{
    double calls_ns = total_ns(calls);
    if (!(calls_ns > 0))
        return (struct exposed_times){.moving_ns = {[COLLECTIVE_UNKNOWN] = exposed_ns}};
    struct exposed_times times;
    for (size_t type = 0; type < COLLECTIVE_TYPE_COUNT; type++) {
        times.waiting_ns[type] = exposed_ns * (calls->waiting_ns[type] / calls_ns);
        times.moving_ns[type] = exposed_ns * (calls->moving_ns[type] / calls_ns);
    }
    return times;
}

struct exposed_split exposed_split_measure(struct pool *pool, const struct fleet *fleet,
                                           const struct step_series *series)
{
    const timed_steps *steps = &series->steps;
    struct exposed_split split = {.steps = NEW_ARRAY(pool, struct exposed_times, steps->count)};
    struct exposed_times whole_run = {0};
    VEC_EACH (host, fleet->hosts) {
        const struct collective_calls *calls = &host->collectives->calls;
        for (size_t call = 0; call < calls->count; call++) {
            if (!host->collectives->devices.items[calls->device_numbers[call]].leads)
                continue;
            enum collective_type type = call_collective(host, call)->type;
            int64_t wait_ps = call_wait_ps(fleet, host, call);
            int64_t middle_ps = call_start_ps(host, call) + calls->durations_ps[call] / 2;
            ptrdiff_t step = step_series_find(series, (double)middle_ps / 1e3);
            if (step >= 0)
                add_call(&split.steps[step], type, calls->exposed_ps[call], wait_ps);
            add_call(&whole_run, type, calls->exposed_ps[call], wait_ps);
            split.has_calls = true;
            split.knows_waits |= call_instance(fleet, host, call)->count > 1;
        }
    }
    for (size_t i = 0; i < steps->count; i++)
        split.steps[i] = apportion(steps->items[i].split_ns[SPLIT_COMMUNICATION],
                                   total_ns(&split.steps[i]) > 0 ? &split.steps[i] : &whole_run);
    return split;
}
