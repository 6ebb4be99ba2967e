/* allocators.h - the allocators of a host: their limits, their curves, and what each held at its peak. */
#pragma once

#include "processing/analysis/timeline/curve.h"
#include "processing/model/allocations.h"
#include "processing/model/cursor.h"

/* A device's memory, as the files state it. NaN where they do not. */
struct capacity {
    double limit_bytes; /* what the runtime's allocator may hand out */
    double total_bytes; /* what the device has */
};

/* `device` is a device's name, or NULL for the first accelerator of which anything is known. */
struct capacity device_capacity(const struct host *host, const char *device);

struct allocator {
    const struct host *host;
    const char *name;   /* unique in its host */
    const char *device; /* NULL for the host's memory, and where the device is not in the capture */
    const struct track *track;
    struct capacity capacity;
    double lifetime_peak_bytes; /* allocated, since the process began; XLA only */
    bool is_xla;
    bool is_relative; /* the file has only changes, so the lowest point of their sum is taken as 0 */
    struct lazy series, partners, failures;
};

typedef VEC(struct allocator) allocator_vec;

const allocator_vec *host_allocators(const struct host *host);

static inline double allocator_capacity_bytes(const struct allocator *allocator)
{
    return allocator->capacity.limit_bytes > 0 ? allocator->capacity.limit_bytes : allocator->capacity.total_bytes;
}

enum memory_series { SERIES_IN_USE, SERIES_ALLOCATED, SERIES_RESERVED, SERIES_FRAGMENTATION, SERIES_COUNT };

/* After the event at `index`; NaN if the file does not say. */
double allocator_value(const struct allocator *allocator, enum memory_series series, size_t index);

/* The same for all events, as a counter. NULL if it is never known. */
const struct track *allocator_series(const struct allocator *allocator, enum memory_series series);

/* The times at which it ran out of memory, as a list of its events. */
typedef VEC(uint32_t) index_vec;
const index_vec *allocator_failures(const struct allocator *allocator);

/* An allocator within a scope. */
struct allocator_use {
    const struct session_host *member;
    const struct allocator *allocator;
    struct interval window;      /* in the host's time */
    struct sample_range samples; /* with the one that holds at the window's start; never empty */
    size_t peak;
};

typedef VEC(struct allocator_use) allocator_uses;

/* In the order of hosts and names. */
allocator_uses allocators_in_selection(struct pool *pool, const struct selection *selection);

/* An allocator's id is that of its track on the timeline. */
const char *allocator_id(struct pool *pool, const struct allocator_use *use);

#define NO_MEMORY_EVENTS                                                                                               \
    "The capture holds no allocations. In PyTorch, record with profile_memory=True. In JAX and TensorFlow, use "       \
    "host_tracer_level 2 or more; GPUs and TPUs record them, but XLA on the CPU and the trace.json.gz beside an "      \
    "xplane do not."
