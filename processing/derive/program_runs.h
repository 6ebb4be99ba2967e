/* program_runs.h - when each compiled program ran on a device: the file's own line, or one worked out from the ops. */
#pragma once

#include "processing/derive/devices.h"

/* NULL if the device ran no program. Built on first use, then immutable. */
const struct track *device_program_runs(const struct host *host, const struct device *device);
