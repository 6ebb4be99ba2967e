/* host_transfers.h - when the bytes of a device's asynchronous copies to and from the host crossed the link.
 *
 * A file records only when a copy was started and when the wait for it ended. Copies in one direction queue for the
 * link, so a copy may move nothing for most of that time. Spreading each copy evenly over its own time would pile them
 * up where they overlap, at a rate that the link never had. Of all the schedules that the file allows, the one given
 * here has the most even rate, and so the lowest peak. */
#pragma once

#include "processing/derive/cost_spans/cost_span.h"

/* The start or the end of an event on a track of ops. */
struct track_instant {
    uint64_t order;            /* ascends in the order in which the device ran */
    int64_t time_ps, drift_ps; /* the drift is the sum over the track until then */
};

struct host_transfer {
    const struct op_site *site; /* of the op that waits for the copy */
    struct track_instant start, end;
};

typedef VEC(struct host_transfer) host_transfers;

/* Visits the pieces of the transfers that touch the window. The transfers must all go one way, and are reordered. */
void host_transfers_visit(host_transfers transfers, struct interval window, cost_span_fn *visit, void *context);
