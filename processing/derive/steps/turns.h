/* turns.h - widens an event that happens once in each turn of a loop, the anchor, to the whole turn.
 *
 * Whatever runs between two anchors either ends the earlier turn, as a checkpoint does, or begins the later one, as a
 * loader does. The time before the first anchor tells which: only what begins a turn has run there too. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Where in its turn an anchor is known to lie. */
enum anchor_place {
    ANCHOR_ANYWHERE,
    ANCHOR_FIRST, /* as a loader */
    ANCHOR_LAST,  /* as an optimizer */
};

/* On entry the windows of `marks`, of which there is at least one, are those of the anchors, in order of start. On
 * return each window ends where the next begins, and the last still ends with its anchor. `track` holds the loop's
 * other events.
 *
 * Returns the time up to which work that begins after the last anchor still belongs to the last turn, judging by how
 * long the other turns go on after their anchors. */
int64_t steps_widen_to_turns(const struct step_finder *finder, const struct track *track, enum anchor_place place,
                             struct step_marks *marks);

/* Completes turns that were found on a device's own track: the last one ends with the last event that begins before
 * `limit_ps`, and all are timed by the device. */
void steps_end_on_track(const struct track *track, int64_t limit_ps, struct step_marks *marks);
