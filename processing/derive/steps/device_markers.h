/* device_markers.h - steps from the devices' own tracks of steps. */
#pragma once

#include "processing/derive/steps/marks.h"

/* What the events on a device's track of steps stand for. A TPU writes one for each run of a program, unless the
 * program itself loops, and XProf may later give the runs of one turn the same group. */
enum device_steps_kind {
    DEVICE_STEPS_ABSENT,   /* no device records steps; a GPU's track is derived by the collector, and does not count */
    DEVICE_STEPS_TURNS,    /* the file groups the events, or they do not go one for one with the runs of programs */
    DEVICE_STEPS_RUNS,     /* each event is a run of the only program, which a turn may run once or several times */
    DEVICE_STEPS_PROGRAMS, /* each event is a run of one of several programs */
};

struct device_steps {
    enum device_steps_kind kind;
    size_t event_count;
    bool waits_between; /* most events follow a pause of over a tenth of their length */
};

/* Looks at the first device that records steps. */
struct device_steps device_steps_inspect(const struct step_finder *finder);

/* Fills `marks`, or returns false and leaves it alone if no device that sets the pace marks a step. The first step
 * begins with the first device, and any other when the last device has begun it. */
bool steps_from_device_markers(const struct step_finder *finder, struct step_marks *marks);
