/* op_durations.h - the percentiles of each op's durations over many hosts, from histograms whose bins are at most
 * 1/128 of their value wide. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/op_table.h"

/* With fewer hosts in the selection, every duration is kept and the percentiles are exact. */
enum { FEWEST_BINNED_HOSTS = 16 };

#define BINNED_DURATIONS_NOTE "With 16 hosts or more, p50 and p99 are within 0.4%. An op's own page has them exactly."

extern const struct host_aggregate_type durations_aggregates[2]; /* by side */

struct op_durations;

/* Call this before reduce_op_totals(), so that the runs of a loaded host are visited only once. */
const struct op_durations *reduce_durations(struct reduction *reduction, enum side side);

/* Sets the mean and the percentiles in a table of GROUP_OP. */
void durations_fill_rows(const struct op_durations *durations, struct op_table *table);
