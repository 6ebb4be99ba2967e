/* async_dispatch.h - moves the turns of a loop on the host to where their work runs.
 *
 * A host only queues work, and may be many turns ahead of its devices. So a step begins when the host has begun its
 * turn and the devices have finished the work of the earlier turns. Work on a side stream may outlast its turn without
 * holding anything up, so a device also counts as finished once its busiest stream has moved on.
 *
 * A host that waits for its devices in every turn thus keeps its own times. */
#pragma once

#include "processing/derive/steps/marks.h"

/* A loop on a host thread, whose turns are the windows of a struct step_marks. */
struct host_loop {
    const struct track *thread;
    int64_t limit_ps;       /* work that is launched from this time on is not the last turn's */
    bool may_end_in_stub;   /* the last turn is no step unless it does work, as with a loader that has run out */
    const bool *has_device; /* by device number: the loop drives the device; NULL for all */
};

/* The basis of a host that has no steps because steps_time_on_devices() returned false. */
#define UNTIMED_STEPS_BASIS                                                                                            \
    "The host runs ahead of the device, and the capture does not tell which step launched which work, so the step "    \
    "times are unknown. Record the launches too, or wait for the device at the end of each step."

/* Changes the windows, and drops the turns at the end that are stubs or whose work is not in the capture. Returns false
 * if the turns are far shorter than their work and the capture does not tell which work is whose. */
bool steps_time_on_devices(const struct step_finder *finder, struct host_loop loop, struct step_marks *marks);
