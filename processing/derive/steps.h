/* steps.h - where a host's steps begin and end.
 *
 * A step is one turn of the user's loop, from its start to the next one's, measured where the work runs. The last step
 * ends with its last work. So the steps leave no time between them, and their sum is the wall time of the loop.
 *
 * Steps are found in three stages. Each stage has its files in steps/.
 * 1. Find an event that happens once in each turn. The first of these sources that has one is used:
 *    - the marker that the user named. No other source is tried then (host_markers.h);
 *    - the iterations of a serving engine (iterations.h);
 *    - a TPU's track of steps, if its events are known to be turns and not mere runs (device_markers.h);
 *    - the markers on host threads (host_markers.h);
 *    - any device's track of steps, unless that only lists the runs of several programs (device_markers.h);
 *    - a program or a host call that repeats (inferred.h, repeats.h).
 *    If none has, the source is STEPS_NONE and `basis` tells the user how to mark steps.
 * 2. Widen those events to whole turns, which may begin earlier, as with a loader before the marker (turns.h).
 * 3. If the turns are the host's, move each to where the devices ran the work that it launched (async_dispatch.h,
 *    launched_work.h). This also drops the turns at the end whose work is not in the capture. If the host is far ahead
 *    and nothing tells which work is whose, there are no steps.
 *
 * Invariants:
 * - Times are the host's. A step's marker lies among the bulk of the host's events (step_is_plausible()).
 * - Each step ends where the next begins.
 * - A step's key comes from its name or its position, and hosts may count from different turns. Use matcher.h to tell
 *   which steps of several hosts are the same.
 * - `basis` is never NULL.
 *
 * The steps are found on first use, belong to the host and never change, so any thread may read them. The cost is a few
 * passes over the threads with markers, and one over the streams or the runs of programs. A TPU's ops are not read.
 * Following launches needs the host's attribution on a GPU, and its index of links on a TPU. */
#pragma once

#include "processing/derive/steps/marks.h"

const struct step_marks *host_step_marks(const struct host *host);
