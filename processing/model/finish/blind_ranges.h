/* blind_ranges.h - finds the times in which the collector recorded nothing, which must not be counted as idle. */
#pragma once

#include "processing/model/host.h"

/* Fills `host->blind_ranges` from the markers of dropped events, the collector's messages, and the point at which the
 * file is cut short. host_finish() calls this once the tracks are sorted and the dense range is known. */
void blind_ranges_find(struct host *host);
