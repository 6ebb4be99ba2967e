/* track.h - a thread, a stream or a counter: events in columns.
 *
 * Once its host is finished, a track is sorted by start, then longest first, then by order in the file, and never
 * changes. Spans are [start, end). Times are picoseconds from the host's origin and lie within TIME_LIMIT_PS of it. */
#pragma once

#include "processing/base/narrow.h"
#include "processing/base/parallel.h"
#include "processing/model/label.h"

#define TIME_LIMIT_PS ((int64_t)1 << 60) /* 13 days, which leaves room to add and subtract times */
#define START_DISCARDED INT64_MAX        /* a record that is not an event; track_sort() removes it */
#define MAX_TRACK_EVENTS ((size_t)UINT32_MAX - 1)

enum role {
    ROLE_THREAD,
    ROLE_STREAM,    /* kernels and copies */
    ROLE_OPS,       /* a device's nested ops */
    ROLE_ASYNC_OPS, /* transfers in flight, which do not keep the device busy */
    ROLE_MODULES,
    ROLE_STEPS,
    ROLE_NOTES, /* any other track that is not a thread */
    ROLE_COUNTER,
    ROLE_OUTLIERS, /* events whose times cannot be placed */
    ROLE_COUNT
};

struct counter_gauge;
struct memory_event;
struct process;
struct track;

/* The event in whose arguments a counter's sample was found. */
struct sample_origin {
    const struct track *track;
    uint32_t record;
};

/* What one pass over some events shows. Start from TRACK_STATS_EMPTY. */
struct track_stats {
    int64_t first_ps, last_ps; /* the earliest start and the latest end */
    uint32_t traits;           /* of all their labels */
    bool unsorted;
};

#define TRACK_STATS_EMPTY ((struct track_stats){.first_ps = INT64_MAX, .last_ps = INT64_MIN})

struct track {
    const char *name;
    struct process *process;
    struct label_table *label_table;
    enum role role;
    bool derived;       /* computed, not in the file */
    bool is_logged;     /* a counter from outside the host's file, made for one request: see power/tracks.h */
    int64_t sort_index; /* from the file; 0 if it has none */
    uint32_t number;    /* its position among the host's tracks, its derived tracks or the session's logged ones */

    size_t count;
    int64_t *starts;
    struct narrow durations; /* read them with track_duration() */
    uint32_t *labels;
    double *values; /* ROLE_COUNTER has these instead of durations and labels */

    /* A record is an event's position as the reader added it, before sorting. */
    uint32_t *records;             /* by event; NULL when they are the same */
    uint64_t *tags;                /* by record, or NULL: 1 + a correlation id, sequence number or run id; 0 for none */
    uint64_t *places;              /* by record, or NULL: its byte offset in the file's text */
    struct narrow drifts;          /* by record, or without cells: see track_add_device_duration() */
    struct sample_origin *origins; /* by record, for a counter that a reader derived */
    struct memory_event *memory;   /* by record, for the counter of an allocator: see allocations.h */
    const struct counter_gauge *gauge; /* for a counter of power, heat or clocks: see power_log.h */
    const void *reader_data;

    bool surveyed; /* set by a reader that filled `survey` as it went */
    struct track_stats survey;
    struct lazy lanes;
    struct pool *pool;
};

struct event_ref {
    const struct track *track; /* NULL for none */
    uint32_t index;
};

static inline const struct label *track_label(const struct track *track, size_t index)
{
    return track->label_table->all.items[track->labels[index]];
}

HOT_INLINE int64_t track_duration(const struct track *track, size_t index)
{
    return narrow_get(&track->durations, index);
}

HOT_INLINE int64_t track_end(const struct track *track, size_t index)
{
    return track->starts[index] + track_duration(track, index);
}

static inline size_t track_record(const struct track *track, size_t index)
{
    return track->records ? track->records[index] : index;
}

static inline uint64_t track_tag(const struct track *track, size_t index)
{
    return track->tags ? track->tags[track_record(track, index)] : 0;
}

/* A TPU times its ops by its own clock, and the collector maps those times to the host's, which the timeline uses. That
 * mapping can wobble by a tenth of a second. Where the two durations differ by more than 0.05% and 1 ns, the difference
 * is kept, and op and step times follow the device. `drifts` must be allocated. Returns whether it was kept. */
static inline bool track_add_device_duration(struct track *track, size_t record, int64_t duration_ps,
                                             uint64_t device_ps)
{
    if (device_ps >= TIME_LIMIT_PS)
        return false;
    int64_t drift_ps = (int64_t)device_ps - duration_ps, size_ps = MAX(drift_ps, -drift_ps);
    if (size_ps <= 1000 || size_ps <= duration_ps / 2000)
        return false;
    narrow_set(&track->drifts, record, 2 * size_ps + (drift_ps < 0)); /* a narrow cell has no sign */
    return true;
}

/* What to add to an event's duration to get that by the device's clock. */
static inline int64_t track_drift(const struct track *track, size_t index)
{
    int64_t stored = track->drifts.cells ? narrow_get(&track->drifts, track_record(track, index)) : 0;
    return stored % 2 ? -(stored / 2) : stored / 2;
}

/* The event that a sample came from, or none. */
struct event_ref track_sample_event(const struct track *counter, size_t index);

/* Gives the track zeroed columns for `count` events (starts and values, if it is a counter) and sets its count. */
void track_allocate(struct track *track, size_t count);

/* Surveys the track unless the reader has, and sorts it if need be. */
void track_sort(struct track *track);

const char *role_name(enum role role);
