/* session.h - the hosts of one run, on one time axis. A session only points to its hosts, so each request builds its
 * own.
 *
 * A host keeps its own times. member_session_ps() turns them into the session's times, which begin at 0, by adding
 * the host's offset and, if its clock drifts, a little more or less. Lengths of time stay as the host measured them. */
#pragma once

#include "processing/base/interval.h"
#include "processing/model/host.h"

struct host_collectives;
struct host_aggregate_type;
struct host_info;
struct host_provider;
struct summary;

/* The time in which a host recorded. These are copies of the members of `struct host` with the same names. */
struct host_extent {
    bool has_events, is_slice;
    wide_t origin_ps;
    int64_t first_ps, last_ps, dense_first_ps, dense_last_ps;
};

/* How far a host's clock is off, judged by when its collectives end. A zeroed estimate says nothing. */
struct clock_estimate {
    int64_t offset_ps, uncertainty_ps; /* to add to its times, to agree with most hosts */
    uint32_t matches;                  /* the collectives that it rests on; 0 if there is no estimate */
    double drift;     /* how much the shift grows with each unit of time; 0 unless a line fits clearly better */
    int64_t pivot_ps; /* the host's time at which the shift is `offset_ps` */
};

/* A host as a member of a session, which is why variables of this type are called `member`. */
struct session_host {
    /* The loader fills these. */
    const char *name;        /* from the file's name; unique in the session */
    const char *id;          /* begins the ids of its tracks and events; see struct catalog_host */
    const char *file_name;   /* without its folder */
    const char *note;        /* why this file stands in for another, or NULL */
    const struct host *host; /* NULL if it is not loaded */
    const char *failure;     /* why the file cannot be read, or NULL */
    const char *capture;     /* the name under which the list of sessions shows the file's capture */
    bool is_lost;            /* the file holds nothing, so it is not among the files of the session's version */
    bool is_auxiliary;       /* it drives no accelerator, and other hosts of the run do; analyses leave it out */

    /* The loader fills these for a host that has a summary. For any other, session_align() sets the extent. */
    struct host_extent extent;
    const struct host_collectives *collectives;
    const struct summary *summary;
    const struct host_info *stored_info;

    struct clock_estimate clock; /* set by session_estimate_clocks() */

    /* Set by session_align(). */
    int64_t offset_ps; /* added to the host's time to give the session's, at the pivot of its clock */
    double drift;      /* that of `clock`, or 0 if estimates are not applied */
    uint32_t number;
    bool unaligned; /* its clock is too far from the others', so it was put at the start */
};

/* With this many hosts a session is a fleet, and is answered from summaries. */
enum { FLEET_MIN_HOSTS = 16 };

struct session {
    const char *id, *name;
    const char *version; /* changes when any file does */
    struct session_host *hosts;
    size_t host_count;
    bool keeps_file_clocks; /* clock estimates are not applied */
    bool is_mixed;          /* its hosts were not all recorded together, so no analysis may compare them */

    /* These two serve hosts that are not loaded, when a request asks for something that their summaries lack. */
    struct host_provider *host_provider;
    const struct host_aggregate_type *const *summary_contents; /* ends with NULL */
    bool is_summarized; /* summaries stand in for the hosts, which are loaded only while they are needed */

    /* Set by session_align(). */
    int64_t duration_ps, dense_start_ps, dense_end_ps;
    bool is_slice; /* every host is an exported range, so nothing is known outside the dense range */
};

static inline int64_t drift_shift_ps(double drift, int64_t pivot_ps, int64_t time_ps)
{
    return drift == 0 ? 0 : (int64_t)(drift * ((double)time_ps - (double)pivot_ps));
}

/* Converts a time of the member's host to the session's time. The order of times is kept. */
static inline int64_t member_session_ps(const struct session_host *member, int64_t host_ps)
{
    return host_ps + member->offset_ps + drift_shift_ps(member->drift, member->clock.pivot_ps, host_ps);
}

/* Returns the first time of the host that is not before a time of the session. */
int64_t member_host_ps(const struct session_host *member, int64_t session_ps);

static inline struct interval member_session_interval(const struct session_host *member, struct interval on_host)
{
    return (struct interval){member_session_ps(member, on_host.start_ps), member_session_ps(member, on_host.end_ps)};
}

static inline struct interval member_host_interval(const struct session_host *member, struct interval in_session)
{
    return (struct interval){member_host_ps(member, in_session.start_ps), member_host_ps(member, in_session.end_ps)};
}

struct host_extent host_extent(const struct host *host);

/* Numbers the hosts, sets their offsets, and finds the session's duration. Call it again after estimating clocks. */
void session_align(struct session *session);

/* Returns the member's estimated offset if it exceeds its uncertainty and the session applies estimates, or else 0. */
int64_t session_correction_ps(const struct session *session, const struct session_host *member);

/* Returns all that was added to a host's own clock: its correction and, if it is unaligned, its move to the start. */
wide_t session_clock_offset_ps(const struct session *session, const struct session_host *member);
