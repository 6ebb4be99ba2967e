/* late_ends.h - repairs kernels and copies whose end was stamped far too late. */
#pragma once

#include "processing/model/host.h"

/* A stream runs its work in order, so work that covers many later launches of its own stream cannot have lasted as long
 * as the file says. Such work is cut off where the next work begins, which is the longest that it can have run, and is
 * counted in DIAG_LATE_END. The track must be sorted. */
void late_ends_repair(struct host *host, struct track *stream);
