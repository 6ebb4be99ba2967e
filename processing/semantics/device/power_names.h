/* power_names.h - what the names in a power log mean for the devices of a capture. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/chips/device_spec.h"

/* Whether a log's column of power holds a mean over the last second, as nvidia-smi's does on recent GPUs.
 * `capability` is 90 for compute capability 9.0. */
bool power_column_is_smoothed(const char *column, int capability);

/* A power that the device does not reach while it rests. The figures are generous estimates for each generation. */
double device_resting_limit_w(const struct device_spec *spec);

/* Whether an argument, a property or a counter of a TPU counts the nanojoules of one rail: the cores' or the HBM's. */
bool key_counts_energy(struct str key);

/* Whether a meter's power was worked out from counts of energy, given the names of the meter's counters. */
bool power_column_counts_energy(const char *column);
