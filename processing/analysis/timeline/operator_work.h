/* operator_work.h - the kernels and copies that one run of a framework's operator launched, itself or through the
 * operators inside it. Finding them takes a pass over the host's streams. */
#pragma once

#include "processing/model/host.h"

enum { MAX_LISTED_WORK = 200 };

struct operator_work {
    VEC(struct event_ref) first; /* by start; at most MAX_LISTED_WORK */
    int64_t count;
    wide_t total_ps;
};

/* The result is empty for an event that is not an operator. */
struct operator_work operator_work_find(struct pool *pool, const struct host *host, struct event_ref event);
