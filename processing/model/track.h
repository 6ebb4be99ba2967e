/* track.h - one thread, stream or counter of a host, with its events or samples.
 *
 * Order:     a finished track is sorted by start, then longest first, then by the order in which the rows were written.
 * Times:     picoseconds from the host's origin, within TIME_LIMIT_PS of that origin. Spans are [start, end).
 * Threading: a finished track never changes, so any thread may read it without a lock.
 * Storage:   the events lie either in `columns`, or in `blocks`, which are decoded on demand from the file or from
 *            packed bytes. Both are private to model/. Write a track with track_builder.h and read it with cursor.h.
 *
 * A "row" is the position at which an event was written. An "index" is its position after sorting. */
#pragma once

#include "processing/base/narrow.h"
#include "processing/base/threads/parallel.h"
#include "processing/model/block_cache.h"
#include "processing/model/label.h"
#include "processing/semantics/track_role.h"

#define TIME_LIMIT_PS ((int64_t)1 << 60) /* 13 days, which leaves room to add and subtract times */
#define START_DISCARDED INT64_MAX        /* the start of a row that holds no event; track_finish() removes such rows */
#define MAX_TRACK_EVENTS ((size_t)UINT32_MAX - 1)

struct counter_gauge;
struct memory_event;
struct process;
struct track;

/* The event in whose arguments a counter's sample was found. A zeroed origin stands for no event. */
struct sample_origin {
    uint32_t track; /* 1 + its number; host_finish() keeps this in step when it numbers the tracks again */
    uint32_t row;
};

/* What one pass over a run of events shows. Start from TRACK_STATS_EMPTY. */
struct track_stats {
    int64_t first_ps, last_ps; /* the earliest start and the latest end */
    uint32_t traits;           /* the union of the traits of the events' labels */
    bool unsorted;             /* some rows are out of order or discarded */
};

#define TRACK_STATS_EMPTY ((struct track_stats){.first_ps = INT64_MAX, .last_ps = INT64_MIN})

static inline void track_stats_add(struct track_stats *stats, struct track_stats later)
{
    stats->first_ps = MIN(stats->first_ps, later.first_ps);
    stats->last_ps = MAX(stats->last_ps, later.last_ps);
    stats->traits |= later.traits;
    stats->unsorted |= later.unsorted;
}

/* A span costs 17 bytes and a sample 16, plus the optional columns. */
struct track_columns {
    /* These are sorted, so they are read by index. A counter has values in place of durations and labels. */
    int64_t *starts;
    struct narrow durations;
    uint32_t *labels;
    double *values;
    uint32_t *rows; /* the row of each index; NULL if the rows were already in order */

    /* These are optional and stay in row order, so that sorting does not touch their pages. */
    struct narrow tags;         /* 1 + a correlation id, sequence number or run id; 0 for none */
    struct narrow file_offsets; /* where the event begins in the file's text */
    struct narrow drifts;       /* see track_set_device_duration() */
    struct sample_origin *origins;
    struct track *const *origin_tracks; /* the tracks of the host, once it is finished */
    struct memory_event *memory;        /* by row, unless there are `memory_ids` */
    uint32_t *memory_ids;               /* by row: a position in `memory`, which then holds each distinct event once */
    size_t memory_count;                /* with `memory_ids`, the size of `memory` */
    double *memory_values;              /* in place of `values`, the bytes in use for each entry of `memory`; or NULL */

    size_t capacity;   /* in rows */
    size_t row_count;  /* with the discarded rows; set together with `rows` */
    unsigned optional; /* the bits of enum track_column */
    bool has_stats;    /* the track's `stats` cover all rows */
};

/* Fewer events take little memory in columns, and thousands of such tracks would overflow the block cache. */
enum { MIN_EVENTS_IN_BLOCKS = 1024 };

typedef VEC(uint8_t) packed_bytes;

/* A track whose events stay in the file, or are packed. Its rows are in order, so they are its indices. */
struct track_blocks {
    struct block_source source; /* `decode` is NULL for a track in columns */
    int64_t *first_starts;      /* of each block */
    uint32_t *traits;           /* of each block, at least the traits of its labels; NULL if that is not known */
    bool has_tags, has_drifts;
    packed_bytes packed; /* see packed/packed_blocks.h; empty if the events are in the file */
    uint64_t *packed_at; /* where each block begins in `packed` */
};

enum { REACH_BITS = 4, REACH_LEVELS = 7 };

/* A tree with which a search skips the events that are over by some time. No event of block b ends after levels[0][b],
 * and each level above holds the greatest of 16 values below it. A counter or a track of one block has no levels. */
struct track_reach {
    int64_t *levels[REACH_LEVELS];
    size_t sizes[REACH_LEVELS];
    unsigned level_count;
};

struct track {
    const char *name;
    struct process *process;
    struct label_table *label_table;
    enum role role;
    bool derived;       /* computed from other events, not stored in the file */
    bool is_logged;     /* a counter from outside the host's file, made for one request: see power/tracks.h */
    int64_t sort_index; /* from the file; 0 if the file gives none */
    uint32_t number;    /* the position among the host's tracks, its derived tracks or the session's logged tracks */

    size_t count; /* of events or samples */
    struct track_stats stats;
    const struct counter_gauge *gauge; /* for a counter of power, heat or clocks: see power_log.h; otherwise NULL */
    const void *reader_data;           /* whatever the reader needs to find the track's events in the file again */

    struct track_columns columns;
    struct track_blocks blocks;
    struct track_reach reach;
    int64_t host_first_ps, host_last_ps; /* what the host spans, for a track of its file; otherwise 0 */
    struct lazy tile_index;              /* see tiles/lanes.h, and tiles/counter_index.h for a counter */
    struct pool *pool;
};

struct event_ref {
    const struct track *track; /* NULL for no event */
    uint32_t index;
};

const char *role_name(enum role role);

/* Whether the track is the counter of an allocator, with a memory event for each sample: see allocations.h. */
static inline bool track_is_allocator(const struct track *track)
{
    return track->columns.memory != NULL;
}

/* The event in whose arguments a counter's sample was found, or no event. */
struct event_ref track_sample_event(const struct track *counter, size_t index);

/* The row at which an event was written. Readers use the row to find the event in the file. */
static inline size_t track_row(const struct track *track, size_t index)
{
    return track->columns.rows ? track->columns.rows[index] : index;
}

static inline bool track_has_file_offsets(const struct track *track)
{
    return track->columns.file_offsets.cells != NULL;
}

/* Where an event begins in the file's text, or 0 if the track keeps no offsets. Events whose arguments are read in the
 * order of their offsets are read fastest. */
static inline uint64_t track_file_offset(const struct track *track, size_t index)
{
    return track_has_file_offsets(track) ? (uint64_t)narrow_get(&track->columns.file_offsets, track_row(track, index))
                                         : 0;
}

/* The functions below are the parts from which cursor.h makes an event. Only model/ calls them. */

HOT_INLINE bool track_is_in_blocks(const struct track *track)
{
    return track->blocks.source.decode != NULL;
}

/* The block that holds an event of a track in blocks. See block_cache.h for how long it is valid. */
HOT_INLINE const struct event_block *track_block_of(const struct track *track, size_t index)
{
    return block_cache_get(track, &track->blocks.source, index / BLOCK_EVENTS);
}

/* Returns the times and labels of a block of any track of spans, for a loop that needs many of them. `scratch` is
 * filled if the track is in columns. */
const struct event_block *track_read_block(const struct track *track, size_t number, struct event_block *scratch);

HOT_INLINE const struct label *track_label(const struct track *track, size_t index)
{
    uint32_t id = track_is_in_blocks(track) ? track_block_of(track, index)->labels[index % BLOCK_EVENTS]
                                            : track->columns.labels[index];
    return track->label_table->all.items[id];
}

HOT_INLINE int64_t track_start(const struct track *track, size_t index)
{
    return track_is_in_blocks(track) ? track_block_of(track, index)->starts[index % BLOCK_EVENTS]
                                     : track->columns.starts[index];
}

HOT_INLINE int64_t track_end(const struct track *track, size_t index)
{
    return track_is_in_blocks(track) ? track_block_of(track, index)->ends[index % BLOCK_EVENTS]
                                     : track->columns.starts[index] + narrow_get(&track->columns.durations, index);
}

HOT_INLINE double track_sample_value(const struct track *counter, size_t index)
{
    const struct track_columns *columns = &counter->columns;
    return columns->values ? columns->values[index]
                           : columns->memory_values[columns->memory_ids[track_row(counter, index)]];
}

HOT_INLINE int64_t track_duration(const struct track *track, size_t index)
{
    return track_end(track, index) - track_start(track, index);
}

static inline uint64_t track_tag(const struct track *track, size_t index)
{
    if (track->blocks.has_tags) {
        const struct event_block *block = track_block_of(track, index);
        return block->tagged >> index % BLOCK_EVENTS & 1 ? block->tags[index % BLOCK_EVENTS] : 0;
    }
    return track->columns.tags.cells ? (uint64_t)narrow_get(&track->columns.tags, track_row(track, index)) : 0;
}

/* A narrow cell has no sign, so a drift is stored as twice its size, plus one if the drift is negative. */
HOT_INLINE int64_t track_drift(const struct track *track, size_t index)
{
    if (track->blocks.has_drifts) {
        const struct event_block *block = track_block_of(track, index);
        return block->drifted >> index % BLOCK_EVENTS & 1 ? block->drifts[index % BLOCK_EVENTS] : 0;
    }
    int64_t stored = track->columns.drifts.cells ? narrow_get(&track->columns.drifts, track_row(track, index)) : 0;
    return stored % 2 ? -(stored / 2) : stored / 2;
}
