/* torch_profiler.h - what PyTorch's profiler adds to a capture by itself. */
#pragma once

#include "processing/base/text.h"

/* PyTorch opens one more step just before it stops recording. Given a capture's last step and the one before it, this
 * tells whether the last is such a stub. The durations may be in any one unit. */
bool torch_step_is_stub(const char *name, double duration, double previous_duration);
