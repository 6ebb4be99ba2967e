/* report_fit.h - whether a report of microbenchmarks that was found away from a run can be of that run's device. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"

/* Why it cannot, or NULL. Needs the chip and the datasheet of `ceilings`. */
const char *report_misfit(const struct ceilings *ceilings, const struct report *report);

/* Whether only its place speaks for it. */
bool report_is_presumed(const struct ceilings *ceilings, const struct report *report);
