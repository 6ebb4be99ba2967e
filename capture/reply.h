/* reply.h - reads the reply of /tensorflow.ProfilerService/Profile as a stream, in pieces of any size.
 *
 * A reply holds an XSpace of up to 2 GB, and all hosts reply at once. protobuf-c can unpack only a whole message, and
 * copies its bytes. This reader instead passes the XSpace on as it arrives, so a capture needs constant memory. The
 * reader looks only at the message's top-level fields, allocates nothing and never calls fail(). */
#pragma once

#include <stdint.h>

#include "processing/base/text.h"

/* The part of the message that the next byte belongs to. */
enum reply_state { AT_PREFIX, AT_TAG, AT_VALUE, AT_LENGTH, AT_BODY };

/* Zero-initialise a reader before the first byte. */
struct reply_reader {
    bool says_empty;        /* the server reports that it recorded nothing */
    bool has_xspace;        /* false for a server that writes the file itself */
    const char *error;      /* why the reply is malformed, or NULL */
    uint64_t message_bytes; /* known once the state is past AT_PREFIX */
    uint64_t read_bytes;    /* not counting the prefix */

    enum reply_state state;
    unsigned count;  /* the bytes read so far of the prefix or of a varint */
    uint64_t tag;    /* of the current field */
    uint64_t number; /* the varint so far, or in AT_BODY the bytes left in the field */
};

/* Consumes `input` up to the end of the next run of XSpace bytes, and returns that run, which may be empty. Call this
 * function until `input` is empty. */
struct str reply_read(struct reply_reader *reader, struct str *input);

/* Returns whether the bytes so far are exactly one well-formed message. */
bool reply_is_whole(const struct reply_reader *reader);
