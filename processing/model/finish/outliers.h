/* outliers.h - events whose times lie far from all others, usually because a collector wrote a wrong time.
 *
 * A single such event would squeeze the whole timeline into one pixel. Events that are merely far keep their times and
 * are left out of the host's dense range. Events whose times do not even fit a track are moved to a track of their own.
 * host_finish() calls both functions. */
#pragma once

#include "processing/model/host.h"

/* An event whose start or duration is beyond TIME_LIMIT_PS. A reader discards its row and lists it for host_finish().
 */
struct far_event {
    uint64_t file_offset;
    uint32_t label_id;
    int64_t duration_ps;     /* clamped to the limit */
    const void *reader_data; /* of the track that the event came from */
    struct process *process;
};

/* Sets `dense_first_ps` and `dense_last_ps`, and raises a diagnostic for each event outside them. */
void outliers_find_dense_range(struct host *host);

/* Adds a track named "Outliers" to each process that has far events, and puts those at the start of the dense range. */
void outliers_add_tracks(struct host *host, struct far_event *far, size_t far_count);
