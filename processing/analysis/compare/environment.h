/* environment.h - the hardware, software and settings under which a run was recorded. */
#pragma once

#include "processing/model/run_settings.h"
#include "processing/model/selection.h"

/* Lists the user's settings, and then the properties of the selected hosts and their devices. A key with several values
 * has them all, sorted. Properties that differ between any two captures are left out. No host needs to be loaded. */
property_list describe_environment(struct pool *pool, struct pool *scratch, const struct selection *selection,
                                   const struct run_settings *settings, const char *hardware, size_t device_count);
