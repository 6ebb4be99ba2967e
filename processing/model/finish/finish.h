/* finish.h - the last step of every reader, which needs no knowledge of the format. */
#pragma once

#include "processing/model/finish/outliers.h"

/* Sorts the tracks and drops the empty ones, finds the capture's extent and its blind ranges, raises diagnostics for
 * suspicious times, and puts the `far` events on tracks of their own. Processes and tracks stay in the order in which
 * they were added. `far` is reordered, and may be NULL if `far_count` is 0. */
void host_finish(struct host *host, struct far_event *far, size_t far_count);
