/* lanes_builder.h - builds the index that lanes.h describes, from a track's blocks in order.
 *
 * track_lanes() does that on first use. A reader may do it while it indexes a file, so that the events are decoded only
 * once. One thread at a time may use a builder. */
#pragma once

#include "processing/base/interval.h"
#include "processing/model/tiles/lane_runs.h"

/* What is expected of the track. It decides only where runs end, so a wrong estimate makes tiles slower and changes no
 * answer. */
struct lanes_estimate {
    size_t event_count;
    struct interval track, host; /* from the earliest start to the latest end; `host` may be empty */
};

struct lanes_builder;

/* Whether the runs end at the edges of equal parts of `host`, which is of use only if `host` is exact. */
bool lanes_estimate_has_grid(struct lanes_estimate estimate);

/* The builder and the index live in `pool`. */
struct lanes_builder *lanes_builder_new(struct pool *pool, struct lanes_estimate estimate);

/* Adds the first `count` events of a block, at least one. They must follow the earlier events in the track's order. */
void lanes_builder_add(struct lanes_builder *builder, const struct event_block *block, size_t count);

/* Call this either for every label that occurs on the track, or for none. See track_may_have_labels(). */
void lanes_builder_note_label(struct lanes_builder *builder, uint32_t id);

/* Frees the builder. */
struct lanes *lanes_builder_finish(struct lanes_builder *builder);
