/* allocator_queries.h - finds an allocator in a selection, and an allocator's events by time. */
#pragma once

#include "processing/analysis/memory/growth.h"
#include "processing/analysis/memory/live_allocations.h"

/* Among the allocators whose id or name is `wanted`, or among all if that is NULL, returns the one with the highest
 * peak. A device's allocator comes before the host's. NULL if there is none. */
const struct allocator_use *allocators_find_main(struct pool *pool, allocator_uses uses, const char *wanted);

/* Whether a loaded host has an allocator with this id or name, in the selection or not. NULL matches any allocator. */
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
