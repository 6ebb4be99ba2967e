/* session.h - loaded hosts on one time axis. It is cheap, and made anew for each request. */
#pragma once

#include "processing/model/host.h"

struct fleet_part;
struct host_aggregate_type;
struct host_info;
struct host_provider;
struct summary;

/* When a host recorded: the members of `struct host` that have these names. */
struct host_extent {
    bool has_events;
    wide_t origin_ps;
    int64_t first_ps, last_ps, dense_first_ps, dense_last_ps;
};

/* What the collectives say of a host's clock. Zeroed is nothing. */
struct clock_estimate {
    int64_t offset_ps, uncertainty_ps; /* to add to its times, to agree with most hosts */
    uint32_t matches;                  /* the collectives that it rests on; 0 if there is no estimate */
};

struct session_host {
    /* Filled by the caller. */
    const char *name;        /* from the file's name; unique in the session */
    const char *file_name;   /* without its folder */
    const char *note;        /* why this file stands in for another, or NULL */
    const struct host *host; /* NULL if it could not be loaded */
    const char *failure;     /* why not */

    /* Filled by the caller for a host that is known from its summary. Otherwise session_align() sets the extent. */
    struct host_extent extent;
    const struct fleet_part *fleet_part;
    const struct summary *summary;
    const struct host_info *stored_info;

    struct clock_estimate clock; /* set by session_estimate_clocks() */

    /* Set by session_align(). */
    uint32_t number;
    int64_t offset_ps; /* added to the host's times to give the session's */
    bool unaligned;    /* its clock is too far from the others', so it was put at the start */
};

/* With this many hosts a session is a fleet, and is answered from summaries. */
enum { FLEET_MIN_HOSTS = 16 };

struct session {
    const char *id, *name;
    const char *version; /* changes when any file does */
    struct session_host *hosts;
    size_t host_count;
    bool keeps_file_clocks; /* no estimate is applied */

    /* These two serve hosts that are not loaded, when a request asks for an aggregate that their summaries lack. */
    struct host_provider *host_provider;
    const struct host_aggregate_type *const *summary_contents; /* ends with NULL */
    bool is_summarized;                                        /* the view needs no loaded host */

    /* Set by session_align(). */
    int64_t duration_ps, dense_start_ps, dense_end_ps;
};

struct host_extent host_extent(const struct host *host);

void session_align(struct session *session);

/* The member's estimate if that is larger than its uncertainty and the session takes estimates, else 0. */
int64_t session_correction_ps(const struct session *session, const struct session_host *member);

/* All that was added to a host's own clock: its correction, and what moved it to the start if it is unaligned. */
wide_t session_clock_offset_ps(const struct session *session, const struct session_host *member);

/* Loops `member` over the hosts that were loaded. */
#define SESSION_EACH_HOST(member, session)                                                                             \
    for (const struct session_host *member = (session)->hosts; member < (session)->hosts + (session)->host_count;      \
         member++)                                                                                                     \
        if (member->host)
