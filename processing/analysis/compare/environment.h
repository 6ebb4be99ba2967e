/* environment.h - the hardware, software and settings under which a run was recorded. */
#pragma once

#include "processing/model/run_settings.h"
#include "processing/model/selection.h"

/* Lists the user's settings, and then the properties of the first selected host and of its first device. The first
 * value of a key wins. Properties that differ between any two captures are left out. The host must be loaded. */
property_list describe_environment(struct pool *pool, struct pool *scratch, const struct selection *selection,
                                   const struct run_settings *settings, const char *hardware, size_t device_count);
