/* events.h - indexes the events of all lines of an XSpace, on all cores. */
#pragma once

#include "processing/read/xplane/space.h"

/* Gives the track of every line its blocks, adds the counters and finishes the host. The time `origin_ps` on the clock
 * of the lines becomes time 0. Returns false, and leaves the host unusable, if the preview of a line was wrong. */
bool xspace_read_events(struct xspace *space, wide_t origin_ps);
