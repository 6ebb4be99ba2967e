/* slice_transfers.h - the totals of one host's transfers between TPU slices (semantics/device/megascale.h).
 *
 * Mapping a host takes one pass over its devices' ops and one over its threads, and decodes the arguments of each
 * message. A transfer or a message counts if the selected window holds its end. */
#pragma once

#include "processing/aggregate/aggregator.h"
#include "processing/semantics/device/megascale.h"

struct message_totals {
    int64_t count,
        timed_count; /* the second leaves out messages without a duration, as do `timed_bytes` and the times */
    double bytes, timed_bytes;
    wide_t duration_ps, longest_ps;
    wide_t busy_ps; /* in which any of the messages was in flight */
};

struct slice_transfer_totals {
    const char *rendezvous, *type;     /* the type is "" if only messages were recorded */
    double group_size;                 /* NaN if unknown */
    wide_t op_ps[TRANSFER_PART_COUNT]; /* the time in each of the four ops, whether or not the transfer is whole */

    /* These cover the transfers that were recorded from their send to their recv-done. */
    int64_t count;
    wide_t observed_ps, stall_ps, slack_ps;
    double sent_bytes; /* NaN if it is unknown for any of them */
    wide_t worst_stall_ps;
    struct interval worst; /* from the send to the recv-done of the one that stalled longest */

    struct message_totals received, sent;
};

struct host_slice_transfers {
    VEC(struct slice_transfer_totals) transfers;
    wide_t receiving_ps, sending_ps; /* in which any message of the host was in flight */
    int64_t device_count;            /* of the devices that ran any of the ops */
};

extern const struct host_aggregate_type slice_transfers_aggregate;
