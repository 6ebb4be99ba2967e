/* phase_work.h - what the devices did in each phase of serving: the parts of the model, and the traffic to memory.
 *
 * These are sums over the table of ops under each phase, so they agree with the other views of that selection. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/serving/serving_summary.h"

extern const struct host_aggregate_type phase_work_aggregate;

/* Fills the shares of work and the bandwidth of the rows. */
void phase_work_measure(struct reduction *reduction, const struct ceiling_inputs *inputs, phase_rows rows);
