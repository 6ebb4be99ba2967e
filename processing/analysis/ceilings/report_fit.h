/* report_fit.h - whether a microbenchmark report that was found outside a run's folder can describe that run's device.
 */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"

/* The reason why the report cannot describe the device, as a clause for the user, or NULL if it can. Only `chip`,
 * `datasheet` and the device's platform need be set in `ceilings`. */
const char *report_misfit(const struct ceilings *ceilings, const struct report *report);

/* Whether the report lies outside the run's folder and its path names no chip, so that using it is a guess. */
bool report_is_presumed(const struct ceilings *ceilings, const struct report *report);
