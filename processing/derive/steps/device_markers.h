/* device_markers.h - steps from the devices' own tracks of steps. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Fills `marks`, or returns false and leaves it alone if no device that sets the pace marks a step. Devices match their
 * steps by key, and a step's window is that of the device on which it lasts longest. */
bool steps_from_device_markers(struct pool *pool, struct pool *scratch, const struct host *host,
                               struct step_marks *marks);
