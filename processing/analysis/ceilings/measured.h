/* measured.h - a device's measured ceilings: the best result of each kind in the microbenchmark reports. */
#pragma once

#include "processing/analysis/ceilings/ceiling_set.h"
#include "processing/model/measurement.h"

/* Sets the known entries of `measured`, and adds notes. The datasheet must be filled first. A CPU that
 * `is_beside_accelerators` takes only the measurements that say that they ran on a CPU. */
void ceilings_fill_measured(struct pool *pool, struct ceilings *ceilings, const report_list *reports,
                            bool is_beside_accelerators);
