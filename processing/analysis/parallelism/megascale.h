/* megascale.h - the transfers between the slices of a TPU job, by transfer and by host. */
#pragma once

#include "processing/model/selection.h"

/* What the devices and the network did for a transfer, a host or the selection. Unknown is NaN or TIME_UNKNOWN. */
struct megascale_row {
    const char *name, *label, *type; /* only a host has a label, and only a transfer a type */
    double group_size;
    int64_t count;
    wide_t total_stall_ps, send_ps, send_done_ps, recv_ps, recv_done_ps; /* sums */
    wide_t observed_ps, stall_ps, slack_ps;                              /* means, like `bytes` */
    double bytes, required_bytes_per_s;
    const char *worst_host;
    wide_t worst_start_ps, worst_ps;
    double message_count, received_bytes, received_bytes_per_s, sent_bytes, sent_bytes_per_s;
    wide_t latency_ps, longest_latency_ps;
};

struct megascale_report {
    VEC(struct megascale_row) transfers, hosts;
    struct megascale_row total;
    int64_t device_count;
    text_list notes;
};

struct megascale_report *measure_megascale(struct pool *pool, const struct selection *selection);

#define NO_SLICE_TRANSFERS                                                                                             \
    "The capture holds no transfers between TPU slices. They appear when a job runs on several slices; record with "   \
    "the "                                                                                                             \
    "device tracer on, and with host_tracer_level 2 or more for the network's messages."
