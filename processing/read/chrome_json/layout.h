/* layout.h - decides which processes and tracks a trace has, and their names, roles and order. Metadata events may
 * stand anywhere in the file, so this step waits for all chunks. */
#pragma once

#include "processing/read/chrome_json/assembly.h"

/* Adds the processes and the tracks at their final size, and gives each source of each chunk its rows. */
void layout_tracks(struct trace_assembly *assembly);
