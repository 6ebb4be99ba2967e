/* device_utilization.h - the rows of the table `utilization`: each selected device's mean use of its ceilings. */
#pragma once

#include "processing/analysis/roofline/utilization.h"
#include "processing/model/selection.h"

struct utilization_row {
    const char *host, *name, *model;
    wide_t start_ps, end_ps;
    double busy_share, costed_share, rates[RESOURCE_COUNT], shares[RESOURCE_COUNT];
    const char **at_most, **at_least; /* the names of the rates and shares that are only bounds; NULL ends a list */
    const struct host *loaded;
    const struct device *device;
    const struct ceilings *ceilings;
    struct interval window; /* in the host's time */
};

typedef VEC(struct utilization_row) utilization_rows;

/* Measures each selected device. Unless a window is selected, each row covers its host's time at work. The rows have no
 * host, device or ceilings, since those may have left memory. */
utilization_rows utilization_measure_rows(struct pool *pool, const struct selection *selection,
                                          const struct ceiling_inputs *inputs);

/* Returns the row of the first selected device, not yet measured, and keeps its host loaded. NULL if there is none. */
struct utilization_row *utilization_first_device(struct pool *pool, const struct selection *selection,
                                                 const struct ceiling_inputs *inputs);

/* Fills in the means of one row, and returns its curves. */
struct utilization utilization_measure_curves(struct pool *pool, struct utilization_row *row, size_t buckets);
