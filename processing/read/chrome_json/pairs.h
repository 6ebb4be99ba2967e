/* pairs.h - pairs begin events with end events. They may stand in any order in the file, so they are sorted by time
 * first. */
#pragma once

#include "processing/read/chrome_json/assembly.h"

/* Gives each begin the duration up to its end. A span without an end lasts until the end of the capture. */
void pair_edges(struct trace_assembly *assembly);
