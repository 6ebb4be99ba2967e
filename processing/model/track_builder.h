/* track_builder.h - the only way in which a track is written, by a reader or by an analysis.
 *
 * Get an empty track from host_add_track(), or from track_new() if no host lists the track. Fill its rows in either
 * of two ways:
 *
 *   - Append, on one thread. This suits a new format and any computed track:
 *         size_t row = track_append_span(track, label, start_ps, end_ps);
 *
 *   - Count first, call track_allocate(), and then write every row, on any number of threads:
 *         track_set_span(track, row, label->id, start_ps, duration_ps);    or    track_discard_row(track, row);
 *     Threads need no lock as long as they write different rows. Every setter is inlined to its stores.
 *
 * A reader that can decode any block of the rows again calls track_set_blocks() instead, and writes no row.
 *
 * Rows may come in any order of time. track_finish() sorts them, and host_finish() calls it for each track of a host.
 * Times must lie within TIME_LIMIT_PS of the origin, and no duration may be negative. The builder checks neither.
 * All memory comes from the track's pool. */
#pragma once

#include "processing/model/track.h"

/* The optional columns. A setter may be called only if track_allocate() was given its column. */
enum track_column {
    TRACK_TAGS = 1,
    TRACK_FILE_OFFSETS = 2,
    TRACK_DRIFTS = 4,
    TRACK_ORIGINS = 8,
    TRACK_MEMORY_EVENTS = 16,
    TRACK_MEMORY_IDS = 32, /* in place of values, for a counter that never grows */
};

/* An empty derived track that no host lists. `name` is not copied. A counter needs no `labels`. */
struct track *track_new(struct pool *pool, struct label_table *labels, const struct process *process, const char *name,
                        enum role role);

/* Gives an empty track `count` zeroed rows, with the `optional` bits of enum track_column. To append rows that have
 * optional columns, call this first with a count of 0. Fails with ERR_LIMIT beyond MAX_TRACK_EVENTS. */
void track_allocate(struct track *track, size_t count, unsigned optional);

/* What one pass over the rows in a file has shown. The arrays have an element for each block, and belong to the track.
 */
struct block_index {
    block_decoder *decode; /* gives a row that holds no event the start START_DISCARDED */
    size_t count;          /* of rows */
    int64_t *first_starts, *latest_ends;
    uint32_t *traits; /* may be NULL */
    struct track_stats stats;
    bool has_tags, has_drifts;
};

/* Gives an empty track rows that stay in the file. track_finish() still copies them into columns if they are few, if
 * they need sorting, or if the track is a stream, whose ends may need repair and whose kernels are read in any order.
 */
void track_set_blocks(struct track *track, struct block_index index);

/* Sorts the rows, removes the discarded ones and fills `track->stats`. Returns the track, or NULL if it is empty.
 * No thread may be adding to the track's label table. */
struct track *track_finish(struct track *track);

/* A finished counter without a name that shares the sample times of `counter`. It keeps `values`, one for each sample.
 */
struct track *track_with_values(struct pool *pool, const struct track *counter, double *values);

/* Writing rows */

HOT_INLINE void track_set_span(struct track *track, size_t row, uint32_t label_id, int64_t start_ps,
                               int64_t duration_ps)
{
    track->columns.starts[row] = start_ps;
    narrow_set(&track->columns.durations, row, duration_ps);
    track->columns.labels[row] = label_id;
}

HOT_INLINE void track_set_sample(struct track *counter, size_t row, int64_t time_ps, double value)
{
    counter->columns.starts[row] = time_ps;
    counter->columns.values[row] = value;
}

/* Marks a row that turned out to hold no event. */
HOT_INLINE void track_discard_row(struct track *track, size_t row)
{
    track->columns.starts[row] = START_DISCARDED;
}

HOT_INLINE bool track_row_is_discarded(const struct track *track, size_t row)
{
    return track->columns.starts[row] == START_DISCARDED;
}

/* Appending rows */

/* Makes room for more rows. The append functions call this. */
void track_grow(struct track *track);

HOT_INLINE size_t track_append_row(struct track *track)
{
    if (UNLIKELY(track->count == track->columns.capacity))
        track_grow(track);
    return track->count++;
}

/* Returns the span's row. */
static inline size_t track_append_span(struct track *track, const struct label *label, int64_t start_ps, int64_t end_ps)
{
    size_t row = track_append_row(track);
    track_set_span(track, row, label->id, start_ps, end_ps - start_ps);
    return row;
}

/* Returns the sample's row. */
static inline size_t track_append_sample(struct track *counter, int64_t time_ps, double value)
{
    size_t row = track_append_row(counter);
    track_set_sample(counter, row, time_ps, value);
    return row;
}

/* Moves the end of a span to `end_ps`, unless the span already ends later. */
static inline void track_extend_span(struct track *track, size_t row, int64_t end_ps)
{
    int64_t duration_ps = end_ps - track->columns.starts[row];
    if (duration_ps > narrow_get(&track->columns.durations, row))
        narrow_replace(&track->columns.durations, row, duration_ps);
}

/* Writing optional columns */

HOT_INLINE bool track_has_column(const struct track *track, enum track_column column)
{
    return track->columns.optional & column;
}

/* `tag` is 1 + a correlation id, sequence number or run id. Rows without a tag need no call. */
HOT_INLINE void track_set_tag(struct track *track, size_t row, uint64_t tag)
{
    narrow_set(&track->columns.tags, row, (int64_t)tag);
}

HOT_INLINE void track_set_file_offset(struct track *track, size_t row, uint64_t offset)
{
    narrow_set(&track->columns.file_offsets, row, (int64_t)offset);
}

/* `track` must belong to the same host as the counter will. */
HOT_INLINE struct sample_origin sample_origin_at(const struct track *track, size_t row)
{
    return (struct sample_origin){track->number + 1, (uint32_t)row};
}

HOT_INLINE void track_set_origin(struct track *counter, size_t row, struct sample_origin origin)
{
    counter->columns.origins[row] = origin;
}

void track_set_memory_event(struct track *counter, size_t row, const struct memory_event *event);

/* A TPU times its ops by its own clock, and the collector maps those times to the host's clock, which the timeline
 * uses. That mapping can wobble by a tenth of a second. Where the two durations differ by more than 0.05% and 1 ns, the
 * difference is kept as the event's drift, and op and step times follow the device. Returns the drift, or 0. */
HOT_INLINE int64_t drift_between(int64_t duration_ps, uint64_t device_ps)
{
    if (device_ps >= TIME_LIMIT_PS)
        return 0;
    int64_t drift_ps = (int64_t)device_ps - duration_ps, size_ps = MAX(drift_ps, -drift_ps);
    return size_ps > 1000 && size_ps > duration_ps / 2000 ? drift_ps : 0;
}

static inline void track_set_drift(struct track *track, size_t row, int64_t drift_ps)
{
    narrow_set(&track->columns.drifts, row, 2 * MAX(drift_ps, -drift_ps) + (drift_ps < 0));
}

/* Returns whether the row has a drift. */
static inline bool track_set_device_duration(struct track *track, size_t row, int64_t duration_ps, uint64_t device_ps)
{
    int64_t drift_ps = drift_between(duration_ps, device_ps);
    if (drift_ps)
        track_set_drift(track, row, drift_ps);
    return drift_ps != 0;
}

/* The label of a computed span, which has a name and no facts. */
const struct label *track_intern_label(struct track *track, struct str name, enum kind kind, enum activity activity);
