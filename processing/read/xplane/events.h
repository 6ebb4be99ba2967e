/* events.h - the second pass over an XSpace, which indexes the events of all lines in chunks, on all cores. */
#pragma once

#include "processing/read/xplane/space.h"

/* Gives the track of every line its blocks, adds the counters and finishes the host. The time `origin_ps` on the clock
 * of the lines becomes time 0. */
void xspace_read_events(struct xspace *space, wide_t origin_ps);
