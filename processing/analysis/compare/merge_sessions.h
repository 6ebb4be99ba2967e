/* merge_sessions.h - merges repeats of one run, each recorded as a session, into one sample. */
#pragma once

#include "processing/analysis/compare/run_stats.h"

/* Each of the `repeats` must be of a single session. The result takes the name and the settings of the first, and
 * shares memory with all of them. */
struct run_stats *run_stats_merge(struct pool *pool, struct run_stats *const *repeats, size_t count);
