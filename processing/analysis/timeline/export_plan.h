/* export_plan.h - what an export of one host holds, and in which order.
 *
 * Events leave in the order of their file, across all tracks, because an event's arguments are read from the file and
 * the text of a compressed trace is cheap to read only forwards. A heap merges the tracks by file offset. A plan costs
 * four bytes for each event, and lives in the pool that is passed. */
#pragma once

#include "processing/derive/track_selection.h"

struct export_track {
    const struct track *track;
    struct track_selection selected;
    size_t process_number; /* among the plan's processes, from 0 */
    uint32_t *indices;     /* of the chosen events, in the order of the file */
    size_t count, done;
};

struct export_link {
    const struct export_track *owner;
    struct flow_point point;
};

struct export_plan {
    VEC(struct export_track) tracks;
    VEC(uint32_t) heap; /* the tracks that have events left, by the file offset of the next */
    VEC(struct export_link) links;
};

/* Plans those of `tracks` that belong to `member`. An event that the selection holds is chosen whole. */
struct export_plan export_plan_build(struct pool *pool, const struct selection *selection,
                                     const struct session_host *member, track_list tracks);

/* Takes the next event and returns its track, or returns NULL if no event is left. */
const struct export_track *export_plan_next_event(struct export_plan *plan, struct event *event);
