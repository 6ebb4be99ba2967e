/* live_allocations.h - the allocations that are alive at one moment. Rows for memory that no recorded
 * allocation explains make the list add up to the bytes in use. */
#pragma once

#include "processing/analysis/memory/allocation_origin.h"
#include "processing/analysis/timeline/search.h"
#include "processing/model/row_id.h"

#define NO_PARTNER UINT32_MAX

/* An array with an entry for each event: for an allocation, the index of the event that ends it; for a free, the index
 * of its allocation; otherwise NO_PARTNER. The array is built on first use. */
const uint32_t *allocator_partners(const struct allocator *allocator);

/* The name of what made the allocation at `index`, for a block that lives until the event at `now`. It is "" if by then
 * a free without an address may have ended this block or one of another op. */
const char *allocation_name_at(struct origin_finder *finder, size_t index, size_t now);

/* The size of an event's block. If the event states none, the size comes from the event's partner or from the change in
 * the total. NaN if that fails too. */
double allocator_event_bytes(const struct allocator *allocator, size_t index);

struct live_allocation {
    uint64_t id;
    struct allocation_origin origin;
    const char *kind; /* "allocation", "earlier" (made before recording) or "reserved" */
    const char *address;
    double count, bytes, share; /* the count is NaN in a row for unexplained memory */
    wide_t start_ps, end_ps;    /* in the session's time, or TIME_UNKNOWN */
    struct session_event event;
};

enum allocation_group { ALLOCATIONS_SINGLY, ALLOCATIONS_BY_OP, ALLOCATIONS_BY_SCOPE, ALLOCATIONS_BY_SOURCE };

struct live_allocations {
    VEC(struct live_allocation) rows; /* in the order of their allocation */
    double bytes;                     /* of all rows, and of those that `within` left out */
    double excess_bytes;              /* above 0 if frees are missing, so that the rows come to more than is in use */
};

#define ALL_ALLOCATIONS SIZE_MAX

/* Lists the allocations that are alive after the event at `index` and were made by the event at `since` or later. If
 * `since` is ALL_ALLOCATIONS, the list also covers memory that was allocated before recording or is reserved. It
 * keeps only what is in all of the groups `within`, which get their names. */
struct live_allocations live_allocations_find(struct pool *pool, const struct allocator_use *use, size_t index,
                                              size_t since, enum allocation_group group, row_groups within);
