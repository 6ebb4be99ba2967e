/* program_runs.h - when each compiled program ran on a device. The answer is the file's own track if there is one,
 * and otherwise a track that is worked out from the ops. */
#pragma once

#include "processing/derive/devices.h"

/* Returns NULL if the device ran no program. The track is built on first use, belongs to the host and never changes. */
const struct track *device_program_runs(const struct host *host, const struct device *device);

/* Whether the first event of a track that is worked out from the ops holds only the end of a run. */
bool device_first_run_is_cut(const struct host *host, const struct device *device);

/* Whether nothing tells with which op the device's first program begins. Its runs are then cut at the first recorded
 * op, so each is one period of the program. */
bool device_run_start_is_unknown(const struct host *host, const struct device *device);

/* Whether that start is unknown, and the program's last run is less than a whole period. */
bool device_last_run_is_cut(const struct host *host, const struct device *device);
