/* steps.h - where a host's steps begin and end.
 *
 * A step is an interval of one host's time that stands for one turn of the user's loop. A marked step lasts as long
 * as its marker, so the time between two markers belongs to no step. An inferred step lasts from one start of
 * something that repeats to the next start, so inferred steps leave no time between them.
 *
 * The sources are tried in this order, and the first that gives a step gives all of them. Each has a file in steps/.
 * 1. The devices' tracks of steps, if the host has a device that records its own ops (device_markers.h).
 * 2. The markers on host threads (host_markers.h). If they end before the work that they launch, the steps are timed
 *    on the device instead, or inferred (async_dispatch.h).
 * 3. The devices' tracks of steps that a collector derived, as for a GPU (device_markers.h).
 * 4. The main program or a host call that repeats (inferred.h, repeats.h).
 * If none gives a step, the source is STEPS_NONE and `basis` tells the user how to mark steps.
 *
 * Invariants:
 * - Times are the host's. A step lies among the bulk of the host's events (step_is_plausible()).
 * - Steps are in order of start, but may overlap. Where `by_device` is set, the order is that of the first device to
 *   mark each step, whereas the window is the slowest device's.
 * - A marked step has the same key on every host that marks it. An inferred step's key is only its position, so
 *   analysis/time matches inferred steps across hosts by time.
 * - `basis` is never NULL.
 *
 * The steps are found on first use, belong to the host and never change, so any thread may read them. Device markers
 * cost two passes over the tracks of steps, and host markers one pass over each thread that has any. Checking host
 * markers and inferring steps both need the runs of programs, and so the host's attribution unless the file records
 * those runs. Inferring from host calls takes up to five passes over the main thread. */
#pragma once

#include "processing/derive/steps/marks.h"

const struct step_marks *host_step_marks(const struct host *host);
