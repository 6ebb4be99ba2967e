/* power_names.h - what the names in a power log mean for the devices of a capture. */
#pragma once

#include "processing/base/text.h"

/* Whether a log's column of power holds a mean over the last second, as nvidia-smi's does on recent GPUs.
 * `capability` is 90 for compute capability 9.0. */
bool power_column_is_smoothed(const char *column, int capability);

/* Whether a power log would give the device the number that ends its name. That fails on ROCm, where Kineto counts the
 * CPUs first, and on a TPU, whose devices may be the cores of one chip. */
bool device_number_matches_power_log(const char *device_name, const char *model);

/* Whether an argument, a property or a counter of a TPU counts the nanojoules of one rail: the cores' or the HBM's. */
bool key_counts_energy(struct str key);

/* Whether a meter's power was worked out from counts of energy, given the names of the meter's counters. */
bool power_column_counts_energy(const char *column);
