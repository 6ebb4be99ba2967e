/* lanes.h - the tile index: a track laid out in lanes (the rows of the timeline), and summarised for every zoom.
 *
 * The problem. A tile asks, for each of 1024 buckets of time and each lane, how many events start in the bucket, which
 * of them is the longest, and how much of the bucket is covered. The slow, obvious answer visits every event:
 *
 *     for each event of the track:
 *         bucket = the bucket of the event's lane in which the event starts
 *         bucket.count += 1;  bucket.longest = the longer of bucket.longest and the event
 *         add to the busy time of every bucket of the lane its overlap with the event
 *
 * tile_query.h gives the same answer from this index without reading most events, and test_lanes.c compares the two.
 *
 * The index. The track is cut into runs of consecutive events. A run has a total for each lane that occurs in it. Every
 * 16 runs make a run of the next level. Totals add up, so a bucket is covered by a few long runs in the middle and by
 * shorter ones at its sides. Only a run of level 0 that straddles the bucket's edge is read event by event:
 *
 *     level 1                  [------------ 16 runs ------------]
 *     level 0          [--][--]                                   [---]
 *     events     ......                                                ....
 *               |<---------------------- one bucket ---------------------->|
 *
 * A run ends early where an edge is likely to fall. One such place is a pause that is long for its track. The others,
 * on a dense track, are the edges of a grid of equal parts of the host's time. With 8,192 parts, those are the edges of
 * all buckets down to level 3 when the host is shown alone, so the picture of a whole capture reads only those runs of
 * such a track that are too short to keep totals. Where the parts hold many events for each lane, they are halved,
 * again and again, which does the same for the next levels. Runs follow the track and not the lane, because the events
 * of all lanes are decoded together.
 *
 * Invariants.
 *   1. Each event is in exactly one lane.
 *   2. The events of a lane never overlap. Their durations therefore add up to busy time, and only one event of a lane
 *      can cross the edge of a bucket.
 *   3. An event lies in a later lane than every event that contains it, down to a depth of 1024. An event that only
 *      overlaps another takes the first free lane; none is dropped.
 *
 * Cost. Building takes one pass over the track. An event's lane takes as many bits as the deepest lane of its run
 * needs, which is none on a flat track. A run keeps its totals only if it has several events for each, so the totals
 * take about a byte for each event on most tracks, and never more than a few.
 *
 * Ownership and threading. Unless the reader has built the index (lanes_builder.h), the first call of track_lanes()
 * does while other callers wait. The index belongs to the track's pool, holds no pointer but its arrays and never
 * changes, so any thread may read it without a lock. */
#pragma once

#include "processing/model/tiles/lane_runs.h"
#include "processing/model/track.h"

/* The index of a finished track, built on first use. A counter has one lane and no runs. */
const struct lanes *track_lanes(const struct track *track);

/* Gives a track the index that its reader has built. No other thread may see the track yet. */
void track_set_lanes(struct track *track, struct lanes *lanes);

/* Returns false only if no event of the track has a label whose id is flagged in `wanted`. It builds nothing, and so
 * knows that only of a long track whose lanes have been laid out. */
bool track_may_have_labels(const struct track *track, const bool *wanted);

uint32_t event_lane(struct event_ref event);

/* The event before or after this one in its lane, or none. `step` is -1 or 1. */
struct event_ref event_lane_neighbour(struct event_ref event, int step);
