/* counters.h - collects samples from the arguments of events, in any order, and makes derived counter tracks of them.
 * A set is used by one thread at a time, so a parallel reader keeps one set for each task. */
#pragma once

#include "processing/model/allocations.h"
#include "processing/model/host.h"

struct counter_sample {
    int64_t time_ps;
    double value;
    struct sample_origin origin;
};

/* An allocator's sample. */
struct __attribute__((packed, aligned(4))) memory_sample {
    int64_t time_ps;
    struct sample_origin origin;
    uint32_t id; /* from counter_intern_event() */
};

/* Memory events without repeats. A loop allocates the same sizes at the same addresses in each step, so a long capture
 * has few distinct ones. */
struct memory_events {
    VEC(struct memory_event) distinct;
    VEC(double) values; /* for each, the bytes in use */
    struct map numbers; /* by hash */
};

/* A series has either samples, or memory samples. */
struct counter_series {
    struct pool *pool; /* of the arrays below; it is freed as soon as the track has the samples */
    struct process *process;
    const char *name;
    VEC(struct counter_sample) samples;
    VEC(struct memory_sample) memory_samples;
    struct memory_events memory;
};

/* To make an empty set, set `pool` and zero the rest. */
struct counter_set {
    struct pool *pool;
    struct map by_key;
    VEC(struct counter_series *) series;
};

/* The series of this process and name, which is added on first use. A name that ends in "(bytes)" is shown in bytes. */
struct counter_series *counter_find(struct counter_set *set, struct process *process, struct str name);

/* Adds a series that counter_find() will not find. All series of one process and name end up on one track. */
struct counter_series *counter_add_series(struct counter_set *set, struct process *process, const char *name);

static inline void counter_add(struct counter_series *series, struct counter_sample sample)
{
    VEC_PUSH(series->pool, series->samples, sample);
}

/* Returns the id within an allocator's series of a memory event after which `in_use_bytes` are in use. */
uint32_t counter_intern_event(struct counter_series *series, const struct memory_event *event, double in_use_bytes);

static inline void counter_add_memory(struct counter_series *series, struct memory_sample sample)
{
    VEC_PUSH(series->pool, series->memory_samples, sample);
}

/* For an allocator's track with a memory event in each row: keeps each distinct event once, if that saves memory. */
void counter_intern_memory(struct track *counter);

/* Adds the tracks to the host, ordered by process and name. Pass the sets in file order, because that order decides
 * between samples of equal time. The sets cannot be used afterwards. */
void counters_to_tracks(struct host *host, struct counter_set *const *sets, size_t count);
