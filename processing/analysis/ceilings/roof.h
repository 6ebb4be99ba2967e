/* roof.h - the roofline model: the least time that an op's cost needs at a device's ceilings, what sets that time,
 * and sums of both over many ops. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/semantics/cost/cost.h"

enum bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY, BOUND_COMMUNICATION, BOUND_HOST, BOUND_SMALL, BOUND_COUNT };

/* Why an op seems faster than its roof allows. */
enum excess { EXCESS_NONE, EXCESS_OVERLAP, EXCESS_CACHE, EXCESS_ALGORITHM, EXCESS_CEILING };

/* Which inputs of a comparison with the roof are only upper bounds. The values form a set. */
enum { UPPER_BOUND_COST = 1, UPPER_BOUND_CEILING = 2 };

/* What the roofline allows for some runs of one op. */
struct roof_limit {
    double ideal_ps; /* NaN if the cost or a ceiling is unknown */
    enum bound bound;
    enum excess excess;
    enum ceiling_kind kind; /* the ceiling of the op's arithmetic */
    unsigned upper_bounds;
};

#define ROOF_LIMIT_NONE ((struct roof_limit){NAN, BOUND_UNKNOWN, EXCESS_NONE, CEILING_NONE, 0})

/* The limit on `runs` runs of an op that took `time_ps` together. */
struct roof_limit roof_limit_of(const struct ceilings *ceilings, const struct cost *cost, enum activity activity,
                                double runs, double time_ps);

/* The ceiling of the arithmetic of an op whose run took `time_ps`, or CEILING_NONE. */
enum ceiling_kind roof_arithmetic_kind(const struct ceilings *ceilings, const struct cost *cost, double time_ps);

/* The ceiling of the bytes that an op sends to other devices. */
struct ceiling roof_link_ceiling(const struct ceilings *ceilings, const struct cost *cost);

/* The sum of some ops' costs and limits, over the runs that did work on a device. Start from RATING_EMPTY. */
struct rating {
    double flops, matrix_flops, bytes, level_bytes[MEMORY_LEVELS], link_bytes;
    double flops_ps, bytes_ps, rated_ps; /* the time of the ops whose FLOPs, bytes or ideal time are known */
    double timed_flops, timed_bytes, timed_main_bytes; /* the work done in flops_ps and in bytes_ps */
    double ideal_ps, lost_ps;
    double bound_ps[BOUND_COUNT];
    enum excess excess;
    unsigned upper_bounds;
};

#define RATING_EMPTY                                                                                                   \
    ((struct rating){.flops = NAN,                                                                                     \
                     .matrix_flops = NAN,                                                                              \
                     .bytes = NAN,                                                                                     \
                     .level_bytes = {NAN, NAN, NAN, NAN},                                                              \
                     .link_bytes = NAN,                                                                                \
                     .ideal_ps = NAN,                                                                                  \
                     .lost_ps = NAN})

void rating_add(struct rating *rating, const struct cost *cost, struct roof_limit limit, double runs, double time_ps);

/* The metrics that replies show for a rating. Texts are NULL, times TIME_UNKNOWN and numbers NaN where unknown. */
struct roof_metrics {
    wide_t ideal_ps, lost_ps;
    double roof_share, intensity, flops_per_s, bytes_per_s, main_bytes_per_s;
    const char *bound, *above_roof, *upper_bound;
};

struct roof_metrics rating_metrics(const struct rating *rating);

/* The bound with the most time. It is BOUND_UNKNOWN unless that time exceeds half of the time whose bound is unknown.
 */
enum bound rating_bound(const struct rating *rating);

const char *upper_bounds_name(unsigned upper_bounds); /* for the API; NULL for the empty set */
const char *bound_name(enum bound bound);             /* for the API; NULL for BOUND_UNKNOWN */
const char *bound_phrase(enum bound bound);           /* such as "memory-bound" */
const char *bound_remedy(enum bound bound);           /* advice, as whole sentences */

/* Adds `part` unless it is NaN. A sum stays NaN until its first known part. */
static inline void add_known(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}
