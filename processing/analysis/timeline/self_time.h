/* self_time.h - the self time that the timeline shows, on any track.
 *
 * Work on a stream only overlaps other work, so nesting_walk() finds no children there. But a profiler also draws the
 * user's ranges on a stream, around the work that was launched in them. The self time of such a range is the time in
 * which the stream neither works nor is inside an inner range. The order of the events plays no part for the work,
 * because a range around one kernel may have exactly that kernel's times. */
#pragma once

#include "processing/derive/nesting.h"

#define STREAM_RANGE_BITS (KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_STEP))

static inline bool track_has_stream_ranges(const struct track *track)
{
    return track->role == ROLE_STREAM && track->stats.traits & STREAM_RANGE_BITS;
}

/* Visits a stream's ranges that touch `window`, inner ones first. It takes two passes over the stream. */
void stream_ranges_walk(struct pool *scratch, const struct track *stream, struct interval window, nested_fn *visit,
                        void *context);

int64_t event_self_time(struct pool *scratch, struct event_ref event);
