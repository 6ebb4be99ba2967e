/* allocations.h - what an allocator did. Each allocator is a counter track of its bytes in use, whose `memory` column
 * holds the rest of what each event says. */
#pragma once

#include "processing/model/track.h"

#define NO_ADDRESS UINT64_MAX

enum memory_action { MEMORY_ALLOCATE, MEMORY_FREE, MEMORY_FAIL };

/* Figures that the file does not give are NaN. */
struct memory_event {
    double bytes; /* allocated, freed or asked for; never negative */
    /* XLA: set aside for running programs, beside what is allocated. PyTorch: all that the cache holds, allocated or
     * not. */
    double reserved_bytes;
    uint64_t address; /* or NO_ADDRESS */
    float fragmentation;
    uint8_t action;
    bool is_xla;
    bool has_total; /* the file states the bytes in use */
};

/* An event's arguments as a reader finds them, NaN where absent. */
struct memory_arguments {
    double allocated_bytes, reserved_bytes, bytes, fragmentation;
    uint64_t address;
};

/* Fills `event` and `in_use_bytes` from an event of KIND_ALLOCATION. False if it says nothing of use. */
bool memory_event_make(const struct label *label, struct memory_arguments arguments, struct memory_event *event,
                       double *in_use_bytes);

static inline const struct memory_event *track_memory_event(const struct track *track, size_t index)
{
    return &track->columns.memory[track_row(track, index)];
}

/* The name of an allocator's track, and the other way. */
const char *allocator_track_name(struct pool *pool, const char *name);
const char *allocator_name(struct pool *pool, const struct track *track);

struct host;

/* For host_finish(), once tracks are sorted: adds up the changes where the file states no totals, and moves each
 * allocator to the device that it serves. */
void allocations_finish(struct host *host);
