/* roof.h - a cost held against a device's ceilings: the least time that it could take, and what sets that time. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/semantics/cost/cost.h"

enum bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY, BOUND_COMMUNICATION, BOUND_HOST, BOUND_SMALL, BOUND_COUNT };

/* Why an op seems faster than its roof allows. */
enum excess { EXCESS_NONE, EXCESS_OVERLAP, EXCESS_CACHE, EXCESS_ALGORITHM, EXCESS_CEILING };

struct verdict {
    double ideal_ps; /* NaN if the cost or a ceiling is unknown */
    enum bound bound;
    enum excess excess;
    enum ceiling_kind kind; /* the ceiling of its arithmetic */
};

#define VERDICT_NONE ((struct verdict){NAN, BOUND_UNKNOWN, EXCESS_NONE, CEILING_NONE})

/* Of `runs` runs that took `time_ps` together. */
struct verdict roof_judge(const struct ceilings *ceilings, const struct cost *cost, enum activity activity, double runs,
                          double time_ps);

/* The ceiling of an op's arithmetic, or NaN. */
double roof_flops_per_s(const struct ceilings *ceilings, const struct cost *cost);

/* The sum of some ops' costs and verdicts, over the runs that did work on a device. Start from RATING_EMPTY. */
struct rating {
    double flops, matrix_flops, bytes, level_bytes[MEMORY_LEVELS], link_bytes;
    double flops_ps, bytes_ps, rated_ps; /* the time of the ops whose FLOPs, bytes or ideal time are known */
    double timed_flops, timed_bytes, timed_main_bytes; /* what was done in the first two */
    double ideal_ps, lost_ps;
    double bound_ps[BOUND_COUNT];
    enum excess excess;
};

#define RATING_EMPTY                                                                                                   \
    ((struct rating){.flops = NAN,                                                                                     \
                     .matrix_flops = NAN,                                                                              \
                     .bytes = NAN,                                                                                     \
                     .level_bytes = {NAN, NAN, NAN, NAN},                                                              \
                     .link_bytes = NAN,                                                                                \
                     .ideal_ps = NAN,                                                                                  \
                     .lost_ps = NAN})

void rating_add(struct rating *rating, const struct cost *cost, struct verdict verdict, double runs, double time_ps);

/* What follows from a rating. Texts are NULL, times TIME_UNKNOWN and numbers NaN where unknown. */
struct grade {
    wide_t ideal_ps, lost_ps;
    double roof_share, intensity, flops_per_s, bytes_per_s, main_bytes_per_s;
    const char *bound, *above_roof;
};

struct grade rating_grade(const struct rating *rating);

/* The one with the most time, or BOUND_UNKNOWN if that is under half of the time without any. */
enum bound rating_bound(const struct rating *rating);

const char *bound_name(enum bound bound);   /* for the API; NULL for BOUND_UNKNOWN */
const char *bound_phrase(enum bound bound); /* such as "memory-bound" */
const char *bound_remedy(enum bound bound);

/* Adds to a sum that is NaN for as long as nothing is known. */
static inline void add_known(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}
