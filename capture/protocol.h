/* protocol.h - the messages of /tensorflow.ProfilerService/Profile, in gRPC's framing. */
#pragma once

#include "capture/plan.h"

/* A server that is too old to send its capture writes ROOT/SESSION/NAME.xplane.pb itself. */
struct str request_encode(struct pool *pool, const struct capture_plan *plan, const char *root, const char *session,
                          const char *name);

enum reply_place { AT_PREFIX, AT_TAG, AT_VALUE, AT_LENGTH, AT_BODY };

/* Reads a reply in pieces of any size, holding none of it. Zeroed is the start. */
struct reply_reader {
    bool says_empty, has_xspace;
    const char *flaw;       /* why it is no reply, or NULL */
    uint64_t message_bytes; /* known once past AT_PREFIX */
    uint64_t read_bytes;    /* of the message */

    enum reply_place place;
    unsigned count; /* the bytes so far of the prefix or of a varint */
    uint64_t tag, number;
};

/* Consumes `input` up to the end of the next run of XSpace bytes, and returns that run, which may be empty. Call it
 * until the input is used up. It never fails. */
struct str reply_read(struct reply_reader *reader, struct str *input);

bool reply_is_whole(const struct reply_reader *reader);
