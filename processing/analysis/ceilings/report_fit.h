/* report_fit.h - whether a microbenchmark report, or one measurement in it, can describe a given device. */
#pragma once

#include "processing/analysis/ceilings/ceiling_set.h"
#include "processing/model/measurement.h"

/* Whether a report's measurement can describe this device. */
bool ceilings_accept(const struct ceilings *ceilings, const struct measurement *measurement);

/* A measurement's rate, scaled to one device of the capture. */
double ceilings_scale(const struct ceilings *ceilings, const struct measurement *measurement);

/* The reason why a report from above the run's folder is not known to describe the device, as a clause for the user, or
 * NULL if the report may be used. Only `chip` need be set in `ceilings`. */
const char *report_misfit(const struct ceilings *ceilings, const struct report *report);
