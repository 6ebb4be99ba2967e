/* queued_work.h - tells whether a device idled although its next work was already queued, in which case the host is
 * not to blame for the gap. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

/* Follows the streams of a host's selected devices. It must be asked about the gaps in order of time. */
struct queued_work_cursor;

struct queued_work_cursor *queued_work_cursor_new(struct pool *pool, const struct host_time_breakdown *breakdown);

/* Whether the work that ends a gap is known to have been launched before the gap began. */
bool gap_was_queued(struct queued_work_cursor *queue, struct interval gap);
