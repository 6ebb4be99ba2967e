/* allocator_problems.h - the allocator that is worst off in each of four ways: it failed, leaks, is nearly full or is
 * fragmented. These are the measurements; findings/memory.c puts them into words. */
#pragma once

#include "processing/aggregate/reduce.h"

enum allocator_problem_kind {
    PROBLEM_OUT_OF_MEMORY,
    PROBLEM_LEAK,
    PROBLEM_NEARLY_FULL,
    PROBLEM_FRAGMENTED,
    PROBLEM_COUNT
};

struct allocator_problem {
    double severity; /* orders the problems of one kind; 0 for no problem, and then nothing else is set */
    const char *allocator;
    uint32_t track_number;
    bool is_xla, omits_earlier; /* as in struct allocator */
    double bytes; /* by kind: of the first failed request (or NaN), of the growth, at the peak, or lost to fragments */
    double capacity_bytes;
    int64_t count;                     /* of the failures, or of the steps over which a leak grew */
    const char *op;                    /* that made the first failed request or most of the leak; "" if unknown */
    double in_use_bytes, unused_bytes; /* at the first failure; unused bytes are reserved but not allocated */
    double bytes_per_step, steps_left; /* of a leak; `steps_left` is NaN if the capacity is unknown */
    const struct session_host *member; /* set by reduce_allocator_problems() */
};

struct allocator_problems {
    struct allocator_problem by_kind[PROBLEM_COUNT];
};

extern const struct host_aggregate_type allocator_problems_aggregate;

/* Keeps the most severe problem of each kind over the selected hosts. Its texts live as long as the reduction. */
struct allocator_problems reduce_allocator_problems(struct reduction *reduction);
