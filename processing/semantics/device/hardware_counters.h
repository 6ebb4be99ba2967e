/* hardware_counters.h - how collectors name hardware counters and the events that carry them. */
#pragma once

#include "processing/base/text.h"

/* The argument in which a sample's event describes its counter. */
#define COUNTER_DESCRIPTION_KEY "performance_counter_description"

/* Whether each sample counts only its own range of time, so that samples may be added up. That is known of NVIDIA's
 * sums and of Kineto's own counts, and of no other counter. */
bool counter_is_additive(const char *counter_name);

/* Whether an event of this category is a range that CUPTI's profiler measured. Such a range covers one kernel. */
bool category_is_counter_range(const char *category);

/* Whether a track holds counters of the whole device, which belong to no kernel. */
bool track_holds_device_counters(const char *track_name);
