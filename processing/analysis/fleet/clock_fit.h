/* clock_fit.h - finds the offset and the drift of one host's clock.
 *
 * The participants of an all-reduce or the like finish together, however late each began. So a host's clock offset is
 * the shift that lays the ends of its collectives on those of the other hosts, and a host that is merely slow needs no
 * shift. The difficulty is that files do not say which end belongs with which: recordings start at different times,
 * events are dropped, and steps repeat, so a shift by a whole step fits nearly as well as the true one.
 *
 * For one host, against reference ends from hosts that are already aligned:
 *   1. Propose. A few anchor ends are each paired with the reference ends that are near in order or in time. Each pair
 *      gives a candidate offset, which is scored on a sample of the ends (choose_offset()).
 *   2. Break ties. Among the candidates that fit about as well as the best, no shift at all wins. Otherwise the one
 *      nearest to what the steps suggest wins (expected_offset()).
 *   3. Refine. The offset becomes the median over all matched ends, and their scatter is its uncertainty. The estimate
 *    is dropped if too few ends match, if they scatter too widely, or if the fit could be chance (refine_offset()).
 *   4. Try drift. A clock that runs at another rate needs a shift that grows with time. A line is fitted to the shifts
 *      of the ends. If no constant shift fitted, the fit starts from the ends in the middle and is extended outward,
 *      so that each end is paired by a line that has nearly reached it. The line is kept only if it halves the scatter
 *      (estimate_with_drift()). */
#pragma once

#include "processing/analysis/fleet/host_collectives.h"
#include "processing/base/sort.h"

/* The ends of one collective key's calls on one device, ascending, in the session's time. */
struct end_series {
    uint64_t key;
    uint16_t device;
    bool names_group;
    VEC(int64_t) ends;
    const struct host_clock *clock;
};

struct host_clock {
    struct session_host *member;
    const struct host_collectives *collectives;
    VEC(struct end_series) series;
    struct clock_estimate estimate;
    double drift;     /* the rate of the shift, as it is being tried or was accepted */
    int64_t pivot_ps; /* the session's time at which the shift is the offset; it is the same for all hosts */
    const struct host_clock *root; /* the host from which alignment reached this one; NULL until it is aligned */
    bool is_estimated;             /* in the current round */
};

static inline int64_t magnitude(int64_t value)
{
    return value < 0 ? -value : value;
}

static inline int compare_end_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static inline int64_t without_drift(const struct host_clock *clock, int64_t time_ps)
{
    return time_ps + drift_shift_ps(clock->drift, clock->pivot_ps, time_ps);
}

/* Sets the clock's `estimate` and `drift`, unless too few of its ends have a reference. `references` maps the key of a
 * collective to the end_series of an aligned host, with that host's offset added. */
void clock_fit(struct pool *scratch, struct host_clock *clock, const struct map *references);
