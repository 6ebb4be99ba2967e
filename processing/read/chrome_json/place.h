/* place.h - moves the records into the rows of their tracks, with one task for each chunk. */
#pragma once

#include "processing/read/chrome_json/assembly.h"

/* Fills the tracks, the flow points, the span edges and the far events, and frees the chunks. */
void place_records(struct trace_assembly *assembly);
