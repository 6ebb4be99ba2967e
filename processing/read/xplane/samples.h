/* samples.h - the samples of counters and allocators that are in the stats of events. `row` and `start_ps` are those of
 * the event on its line's track. */
#pragma once

#include "processing/model/counters.h"
#include "processing/read/xplane/stats.h"

void samples_add_memory(struct counter_set *set, const struct xline *line, size_t row, int64_t start_ps,
                        const struct label *label, const struct known_stats *stats);
void samples_add_counters(struct counter_set *set, const struct xline *line, size_t row, int64_t start_ps,
                          const struct label *label, struct wire event);
