/* allocations.h - what an allocator did. Each allocator is a counter track of its bytes in use. Each sample of that
 * track has a memory event, which holds the rest of what the file says about the allocation or the free. */
#pragma once

#include "processing/model/track.h"
#include "processing/semantics/device/allocator_events.h"

#define NO_ADDRESS UINT64_MAX

/* A number that the file does not give is NaN. */
struct memory_event {
    double bytes; /* allocated, freed or asked for; never negative */
    /* For XLA, the bytes set aside for running programs, in addition to the allocated bytes. For PyTorch, all bytes
     * that the caching allocator holds, whether allocated or not. */
    double reserved_bytes;
    uint64_t address; /* or NO_ADDRESS */
    float fragmentation;
    uint8_t action; /* an enum memory_action */
    bool is_xla;
    bool has_total; /* the file states the bytes in use */
};

/* An event's arguments as a reader finds them, NaN where absent. */
struct memory_arguments {
    double allocated_bytes, reserved_bytes, bytes, fragmentation;
    uint64_t address;
};

/* Fills `event` and `in_use_bytes` from an event of KIND_ALLOCATION. Returns false if the event gives neither its own
 * size nor the total in use. */
bool memory_event_make(const struct label *label, struct memory_arguments arguments, struct memory_event *event,
                       double *in_use_bytes);

/* What the event adds to the bytes in use: negative for a free, and 0 if it failed or states no size. */
double memory_event_change(const struct memory_event *event);

static inline const struct memory_event *track_memory_event(const struct track *track, size_t index)
{
    size_t row = track_row(track, index);
    return &track->columns.memory[track->columns.memory_ids ? track->columns.memory_ids[row] : row];
}

/* These convert between the name of an allocator and the name of its track. */
const char *allocator_track_name(struct pool *pool, const char *name);
const char *allocator_name(struct pool *pool, const struct track *track);

struct host;

/* host_finish() calls this once the tracks are sorted. It adds up the changes where the file states no totals, and
 * moves each allocator's track to the process of the device that the allocator serves. */
void allocations_finish(struct host *host);
