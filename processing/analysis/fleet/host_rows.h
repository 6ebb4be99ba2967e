/* host_rows.h - the rows of the table `hosts`, and the verdict on which host holds the others up. */
#pragma once

#include "processing/analysis/fleet/step_matrix.h"
#include "processing/analysis/fleet/straggler.h"

struct host_row {
    const char *name, *label, *standing;
    int64_t number, device_count, clock_matches;
    double rank, last_share, drift_ppm;
    wide_t offset_ps, estimate_ps, uncertainty_ps, late_ps;
    wide_t means_ps[MEASURE_COUNT]; /* over the host's devices, and for MEASURE_STEP also over its steps */
};

typedef VEC(struct host_row) host_rows;

/* A row for each selected host. */
host_rows host_rows_build(struct pool *pool, const struct fleet *fleet, const struct straggler_report *found);

/* A sentence that names the straggler, or says why there is none. */
const char *hosts_verdict(struct pool *pool, const struct fleet *fleet, const struct straggler_report *found);
