/* costliest_transfer.h - names the collective or copy that takes the most time, for the findings on transfers that no
 * compute hides. */
#pragma once

#include "processing/aggregate/reduce.h"

extern const struct host_aggregate_type collective_names_aggregate, copy_names_aggregate;

/* Returns the name of the kernel, copy or CPU collective with the most time, without its parameters, or NULL if
 * there is none. `activity` is ACTIVITY_COMMUNICATION or ACTIVITY_COPY. */
const char *costliest_transfer(struct reduction *reduction, enum activity activity);
