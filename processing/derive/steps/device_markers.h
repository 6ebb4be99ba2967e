/* device_markers.h - steps from the devices' own tracks of steps. */
#pragma once

#include "processing/derive/steps/marks.h"

/* What the events on a device's track of steps stand for. A TPU writes one for each run of a program, unless the
 * program itself loops, and XProf may later give the runs of one turn the same group. */
enum device_steps {
    DEVICE_STEPS_ABSENT,   /* no device records steps. A GPU's track is derived by the collector, and does not count. */
    DEVICE_STEPS_TURNS,    /* the file groups the events, or a run of a program holds several */
    DEVICE_STEPS_PROGRAMS, /* each event is one run, and several programs ran */
    DEVICE_STEPS_UNGROUPED, /* anything else: the events are turns, unless the host's launches show otherwise */
};

enum device_steps device_steps_kind(const struct step_finder *finder);

/* Fills `marks`, or returns false and leaves it alone if no device that sets the pace marks a step. The first step
 * begins with the first device, and any other when the last device has begun it. */
bool steps_from_device_markers(const struct step_finder *finder, struct step_marks *marks);
