/* datasheet.h - a device's nominal ceilings, from the table of chips, from its architecture and from what the
 * capture states. */
#pragma once

#include "processing/analysis/ceilings/ceiling_set.h"
#include "processing/semantics/chips/device_spec.h"

/* Sets `chip` and the known entries of `datasheet`, and adds notes. If the user has `chosen` a chip, only the table's
 * figures for that chip are used, and `spec` is ignored. */
void ceilings_fill_datasheet(struct pool *pool, struct ceilings *ceilings, const struct device_spec *spec,
                             const struct chip *chosen);
