/* growth.h - whether an allocator's memory grows from one step to the next, as it does with a leak. */
#pragma once

#include "processing/analysis/memory/allocators.h"

struct step_memory {
    const char *name;             /* left NULL, for a caller that shows the steps to fill in */
    wide_t start_ps, duration_ps; /* in the session's time */
    double least_bytes;           /* the least that is allocated at any time in the step */
    double peak_bytes, end_bytes; /* in use */
    struct sample_range samples;
    uint32_t mark; /* the step's index in host_step_marks() */
};

enum trend {
    TREND_UNKNOWN,  /* too few steps */
    TREND_STEADY,   /* level, falling or irregular */
    TREND_RELEASED, /* rising, but most of the rise is freed before the end */
    TREND_GROWING   /* a possible leak */
};

struct memory_growth {
    VEC(struct step_memory) steps;
    enum trend trend;
    /* The rise of `least_bytes` from the second step to the last, or NaN if the trend is unknown. The first step is
     * left out because caches fill during it. */
    double bytes, bytes_per_step;
    double steps_left; /* until the peak reaches the capacity at that rate; NaN unless TREND_GROWING */
};

enum { LEAST_STEPS_FOR_TREND = 4 };

struct memory_growth memory_growth_measure(struct pool *pool, const struct allocator_use *use);

/* Only the rise from the second step to the last, which is cheaper to find. NaN if there are fewer than two steps. */
double growth_bytes(const struct allocator_use *use);

const char *trend_name(enum trend trend);
