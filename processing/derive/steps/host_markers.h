/* host_markers.h - steps from the markers that the user's program writes on host threads. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Fills `marks`. Returns false if the host has no marker. */
bool steps_from_host_markers(struct pool *pool, struct pool *scratch, const struct host *host,
                             struct step_marks *marks);
