/* space.h - writes a capture as an XSpace. */
#pragma once

#include "trace/capture.h"

/* Works like ridgeline_trace_serialize(), but for merging into another profiler's XSpace, so times are on the wall
 * clock. */
void *ridgeline_serialize_part(ridgeline_trace_capture *capture, size_t *size);
