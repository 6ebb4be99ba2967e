/* costliest_transfer.h - names the collective or copy that takes the most time, for the findings on transfers that no
 * compute hides. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/semantics/device/copy_route.h"

extern const struct host_aggregate_type collective_names_aggregate, copy_names_aggregate;

/* Returns the name of the kernel, copy or CPU collective with the most time, without its parameters, or NULL if
 * there is none. `activity` is ACTIVITY_COMMUNICATION or ACTIVITY_COPY. */
const char *costliest_transfer(struct reduction *reduction, enum activity activity);

/* Returns the route with the most time among the copies on streams, or COPY_ROUTE_UNKNOWN if there are none. */
enum copy_route costliest_copy_route(struct reduction *reduction);
