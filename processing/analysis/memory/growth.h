/* growth.h - whether an allocator holds more from one step to the next. */
#pragma once

#include "processing/analysis/memory/allocators.h"

struct step_memory {
    const char *name;
    wide_t start_ps, duration_ps; /* in the session's time */
    double least_bytes;           /* allocated: what the step never gave back */
    double peak_bytes, end_bytes; /* in use */
    struct sample_range samples;
    uint32_t mark;
};

enum trend {
    TREND_UNKNOWN,  /* too few steps */
    TREND_STEADY,   /* or falling, or irregular */
    TREND_RELEASED, /* it grows, but most of that is freed before the end */
    TREND_GROWING   /* a possible leak */
};

struct growth {
    VEC(struct step_memory) steps; /* their names are NULL */
    enum trend trend;
    /* Unless the trend is unknown, from the second step to the last: the first is left out, since caches fill in it. */
    double bytes, bytes_per_step;
    double steps_left; /* until the peak meets the capacity at that rate; NaN unless it is growing */
};

enum { LEAST_STEPS_FOR_TREND = 4 };

struct growth measure_growth(struct pool *pool, const struct allocator_use *use);

/* Its `bytes` alone, from only those two steps. NaN without them. */
double growth_bytes(const struct allocator_use *use);

const char *trend_name(enum trend trend);
