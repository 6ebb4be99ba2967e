/* power_inputs.h - a request's power logs. A reply that asks for them is not cached, since no version covers them. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/power/placement.h"

/* Found and placed on the first call. */
const struct power_placement *request_power_placement(const struct request *request);

/* The mean power of all the scope's devices together. NaN unless all are measured, for nearly all of its window. */
double request_mean_watts(const struct request *request, const struct selection *selection);
