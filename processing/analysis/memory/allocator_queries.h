/* allocator_queries.h - finds an allocator in a selection, and an allocator's events by time. */
#pragma once

#include "processing/analysis/memory/growth.h"
#include "processing/analysis/memory/live_allocations.h"

/* Finds the main allocator of one host after another: the one with the highest peak, and a device's before the host's.
 * Set `pool` and `wanted`, and zero the rest. */
struct allocator_ranking {
    struct pool *pool;
    const char *wanted; /* only the allocators with this id or name compete; NULL for all */
    /* These describe the best allocator so far. */
    const struct session_host *member; /* NULL if there is none */
    const char *id;
    bool is_on_device;
    double peak_bytes;
};

void allocator_ranking_add(struct allocator_ranking *ranking, const struct allocator_use *use);

/* Visits the selected hosts that have allocators. The visitor's part is the host's allocator_uses. */
void allocators_visit(struct pool *pool, const struct selection *selection,
                      void (*add)(void *context, struct pool *scratch, const struct selection *one, void *uses),
                      void *context);

/* Returns the main allocator among those whose id or name is `wanted`, or among all if that is NULL, and keeps its host
 * loaded. Returns NULL if there is none. */
const struct allocator_use *allocator_find_main(struct pool *pool, const struct selection *selection,
                                                const char *wanted);

/* Whether any host has an allocator with this id or name, in the selection or not. NULL matches any allocator. */
bool session_has_allocator(struct pool *pool, const struct session *session, const char *wanted);

/* The time of the allocator's event at `index`, in the session's time. */
wide_t allocator_event_time(const struct allocator_use *use, size_t index);

/* How many of the allocator's events come before a time of the session. */
size_t allocator_count_before(const struct allocator_use *use, int64_t time_ps);

/* The index of the last event at or before a time of the session. An earlier time gives the first event. */
size_t allocator_event_at(const struct allocator_use *use, int64_t time_ps);

/* The indices of the failed allocations within the selection's window. */
index_vec allocator_failures_in_window(struct pool *pool, const struct allocator_use *use);

/* The name of what made the block that the event allocates or frees, or "". */
const char *allocator_event_name(struct origin_finder *finder, size_t index);

/* Sentences on what the file leaves out. */
text_list allocator_notes(struct pool *pool, const struct allocator_use *use);

/* Like memory_growth_measure(), but the steps have their names. With a NULL allocator, everything is unknown. */
struct memory_growth allocator_named_steps(struct pool *pool, const struct allocator_use *use);
