/* progress.h - the state of one host during a capture, and how its capture ended. */
#pragma once

#include <stdint.h>

#include "processing/base/error.h"

enum host_state {
    HOST_CONNECTING,
    HOST_RECORDING,
    HOST_COLLECTING, /* the recording is over, and the job is preparing its reply */
    HOST_RECEIVING,
    /* The states from here on are final. */
    HOST_DONE,
    HOST_DOWN,
    HOST_BUSY,
    HOST_SLOW,
    HOST_EMPTY,
    HOST_ELSEWHERE, /* the job wrote its capture to its own disk */
    HOST_FAILED,
    HOST_STOPPED,
};

struct host_progress {
    enum host_state state;
    uint64_t received_bytes, expected_bytes; /* expected_bytes is 0 until the reply begins */
    /* Explains a final state other than HOST_DONE. The text may quote arbitrary bytes of a reply. */
    char message[768];
};

static inline bool host_has_ended(const struct host_progress *host)
{
    return host->state >= HOST_DONE;
}

const char *host_state_name(enum host_state state);

/* Sets a final state and its message. The first failure is kept, but a failure replaces HOST_DONE. */
void host_end(struct host_progress *host, enum host_state state, const char *format, ...) PRINTF_LIKE(3, 4);
