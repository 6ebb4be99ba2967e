/* events.h - the second pass over an XSpace, which decodes the events of all lines in chunks, on all cores. */
#pragma once

#include "processing/read/xplane/space.h"

/* Fills the track of every line, adds the counters and finishes the host. The time `origin_ps` on the clock of the
 * lines becomes time 0. */
void xspace_read_events(struct xspace *space, wide_t origin_ps);
