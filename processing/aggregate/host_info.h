/* host_info.h - what is known of a host without its events.
 *
 * It is built from a loaded host or read from the host's summary, and looks the same either way. Code that merges the
 * aggregates of many hosts uses it instead of `struct host`, since most of those hosts are not in memory. It never
 * changes, so any thread may read it. */
#pragma once

#include "processing/aggregate/parallelism_signs.h"
#include "processing/base/interval.h"
#include "processing/derive/devices.h"
#include "processing/derive/meters.h"
#include "processing/model/session.h"

struct host_info {
    const char *format; /* as the API names it */
    struct host_extent extent;
    property_list properties;
    VEC(struct process *) device_processes;
    size_t process_count, program_count;
    uint64_t event_count;              /* of the spans and instants that are in the file */
    uint32_t traits;                   /* the union of the traits of all events */
    unsigned parallelism_signs;        /* a set of enum parallelism_sign */
    bool has_inner_tracks;             /* some track shows the inside of kernels */
    bool has_allocators, has_counters; /* an allocator does not count as a counter */
    /* From the first event on an accelerator to the last, in the host's time; unless `has_work` is set, there is none.
     * The CPU is left out, because its threads hold more than the ops. */
    struct interval work;
    bool has_work;
    const struct diagnostics *diagnostics;
    const struct devices *devices; /* when read from a summary, the devices have no tracks */
    const capture_meters *meters;  /* when read from a summary, only meters that show throttling have readings */
};

/* Built on first use, and freed with the host. */
const struct host_info *host_info_of(const struct host *host);

/* Returns NULL if the member's file could not be read. */
static inline const struct host_info *member_info(const struct session_host *member)
{
    return member->host ? host_info_of(member->host) : member->stored_info;
}

/* Whether the member's file could be read. Unlike member_info(), this builds nothing. */
static inline bool member_is_readable(const struct session_host *member)
{
    return member->host || member->stored_info;
}
