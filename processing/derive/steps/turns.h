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

/* On entry the windows of `marks`, of which there is at least one, are those of the anchors on `track`, in order of
 * start. On return each window ends where the next begins.
 *
 * Returns the time up to which work that begins after the last anchor still belongs to the last turn, judging by how
 * long the other turns go on after their anchors. On a device's track the last window includes that work. On a thread
 * it ends with its anchor, and async_dispatch.h finds the work. */
int64_t steps_widen_to_turns(const struct step_finder *finder, const struct track *track, enum anchor_place place,
                             struct step_marks *marks);

/* Moves the start of the first step back to the wait for its input, if most steps hold such a wait and the devices have
 * done next to nothing since. Steps that a device gives, or whose loader hides behind earlier work, would otherwise
 * lack it. */
void steps_include_first_input(const struct step_finder *finder, struct step_marks *marks);

/* For steps that are inferred from the track `runs` of programs: moves the start of the first step back to the host's
 * call of its first program, which includes any compiling, but not into the device's earlier work. A call that waits
 * for the setup's transfers is left out too. */
void steps_include_first_call(const struct step_finder *finder, const struct track *runs, struct step_marks *marks);
