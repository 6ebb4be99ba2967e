/* op_durations.h - the percentiles of each op's runs over a fleet, from bins that are at most 1/128 wide. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/ops.h"

/* With fewer hosts in the scope, every duration is kept. */
enum { FEWEST_BINNED_HOSTS = 16 };

#define BINNED_DURATIONS_NOTE "With 16 hosts or more, p50 and p99 are within 0.4%. An op's own page has them exactly."

extern const struct host_aggregate_type durations_aggregates[2]; /* by side */

struct op_durations;

/* Call it before reduce_totals(), so that the runs of a loaded host are walked once. */
const struct op_durations *reduce_durations(struct reduction *reduction, enum side side);

/* Sets the mean and the percentiles in a table of GROUP_OP. */
void durations_fill_rows(const struct op_durations *durations, struct op_table *table);
