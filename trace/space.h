/* space.h - a capture as an XSpace. */
#pragma once

#include "trace/capture.h"

/* As ridgeline_trace_serialize(), but as a part of another profiler's XSpace: times are on the wall clock. */
void *ridgeline_serialize_part(ridgeline_trace_capture *capture, size_t *size);
