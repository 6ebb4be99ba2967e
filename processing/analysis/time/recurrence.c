#include "processing/analysis/time/recurrence.h"

/* Returns the mean time between the gaps if there are three or more and no spacing is off that by over a quarter. */
static wide_t find_period(interval_list gaps)
{
    if (gaps.count < 3)
        return TIME_UNKNOWN;
    wide_t period_ps = ((wide_t)VEC_LAST(gaps).start_ps - gaps.items[0].start_ps) / (gaps.count - 1);
    for (size_t i = 1; i < gaps.count; i++) {
        wide_t off_ps = (wide_t)gaps.items[i].start_ps - gaps.items[i - 1].start_ps - period_ps;
        if (MAX(off_ps, -off_ps) * 4 > period_ps)
            return TIME_UNKNOWN;
    }
    return period_ps;
}

/* Counts the steps that hold a gap. `*stride` is the distance between those steps, or -1 if the distance varies. */
static size_t count_steps(const struct step_marks *marks, interval_list gaps, ptrdiff_t *stride)
{
    size_t count = 0;
    ptrdiff_t previous = -1;
    VEC_EACH (gap, gaps) {
        ptrdiff_t step = step_marks_find(marks, gap->start_ps + interval_length(*gap) / 2);
        if (step < 0 || step == previous)
            continue;
        *stride = count == 0 ? 0 : count == 1 || *stride == step - previous ? step - previous : -1;
        previous = step;
        count++;
    }
    return count;
}

struct recurrence recurrence_find(struct pool *pool, const struct host_time_breakdown *host, interval_list gaps,
                                  size_t all_count)
{
    wide_t period_ps = find_period(gaps);
    ptrdiff_t stride = 0;
    size_t steps = count_steps(host->marks, gaps, &stride);
    if (steps >= 2 && steps >= host->steps.count)
        return (struct recurrence){RECURRENCE_PERIODIC, "every step", period_ps};
    if (steps >= 3 && stride > 1)
        return (struct recurrence){RECURRENCE_PERIODIC, text_format(pool, "every %td steps", stride), period_ps};
    if (steps >= 2)
        return (struct recurrence){RECURRENCE_IRREGULAR,
                                   text_format(pool, "in %zu of %zu steps", steps, host->steps.count), period_ps};
    if (period_ps != TIME_UNKNOWN)
        return (struct recurrence){RECURRENCE_PERIODIC,
                                   text_format(pool, "about every %s", text_duration(pool, (double)period_ps)),
                                   period_ps};
    if (gaps.count > 1)
        return (struct recurrence){RECURRENCE_IRREGULAR, "irregular", period_ps};
    return all_count > 1 ? (struct recurrence){RECURRENCE_MOSTLY_ONCE, RECURS_BRIEFLY, period_ps}
                         : (struct recurrence){RECURRENCE_ONCE, RECURS_NEVER, period_ps};
}
