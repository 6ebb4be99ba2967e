/* megascale.h - what the ops and events of Megascale mean. Megascale is the runtime that moves data between the slices
 * of a TPU job, through the hosts and over the data-centre network.
 *
 * On the device, a transfer is the ops send, send-done, recv and recv-done, which share a rendezvous. The host records
 * the messages of a transfer in two ways: as events on its own threads, and as actions in the plane "Megascale Trace".
 */
#pragma once

#include "processing/base/text.h"

enum transfer_part { TRANSFER_SEND, TRANSFER_SEND_DONE, TRANSFER_RECV, TRANSFER_RECV_DONE, TRANSFER_PART_COUNT };

/* What one line of HLO says. The texts point into the line, and are empty where it does not say. */
struct megascale_op {
    enum transfer_part part;
    struct str rendezvous, type; /* the rendezvous is empty for a transfer to the host itself */
    struct str channel, operand; /* by which a done op without a rendezvous belongs to its start */
    double result_bytes;
    double group_size; /* NaN if the line does not say */
};

/* Whether an op with this name or category may be a part of a transfer. This is cheaper than parsing its HLO. */
bool op_may_be_transfer_part(const char *name, const char *category);

/* Returns false unless the line is one of the four ops. */
bool megascale_op_parse(const char *hlo_line, struct megascale_op *op);

/* The type as Ridgeline shows it, such as "all-reduce" for "ALL_REDUCE". */
const char *megascale_type_name(struct pool *pool, struct str type);

/* The argument of a send op that describes its groups, and the size that the argument's text gives, or NaN. */
#define MEGASCALE_GROUPS_KEY "dcn_collective_info"
#define MEGASCALE_GROUPS_FORMAT "{\"groups\":%zu,\"group_size\":%zu}"
double megascale_group_size(const char *argument);

/* The bytes that a device sends over the network, given the size of what it receives. NaN if they are unknown. */
double megascale_sent_bytes(struct str type, double received_bytes, double group_size);

enum message_kind {
    MESSAGE_NONE,
    MESSAGE_HOST_RECEIVE,  /* an event on a host thread */
    MESSAGE_TRACE_RECEIVE, /* an action in the Megascale Trace plane, like the next */
    MESSAGE_TRACE_SEND,
    MESSAGE_KIND_COUNT
};

enum message_kind megascale_message_kind(const char *event_name);

enum { MEGASCALE_MESSAGE_KEY_COUNT = 9 };
extern const char *const megascale_message_keys[MEGASCALE_MESSAGE_KEY_COUNT];

struct megascale_message {
    struct str rendezvous;
    double bytes;       /* without those that stay within a slice */
    double duration_ps; /* NaN if it is not recorded, or if the sender's clock is ahead by more than it */
    bool ends_at_start; /* the message arrived when its event starts, and otherwise when the event ends */
};

/* `values` are those of megascale_message_keys, "" where absent. Returns false if no bytes crossed the network. */
bool megascale_message_parse(enum message_kind kind, const char *const *values, struct megascale_message *message);
