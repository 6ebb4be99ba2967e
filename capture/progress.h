/* progress.h - how far one host's capture has come, or how it ended. */
#pragma once

#include <stdint.h>

#include "processing/base/error.h"

enum host_state {
    HOST_CONNECTING,
    HOST_RECORDING,
    HOST_COLLECTING, /* the time is up, and the job is putting its reply together */
    HOST_RECEIVING,
    /* The ends. */
    HOST_DONE,
    HOST_DOWN,
    HOST_BUSY,
    HOST_SLOW,
    HOST_EMPTY,
    HOST_ELSEWHERE, /* it wrote its capture to a disk that is not ours */
    HOST_FAILED,
    HOST_STOPPED,
};

struct host_progress {
    enum host_state state;
    uint64_t received_bytes, expected_bytes; /* the second is 0 until the reply begins */
    char message[768];                       /* for an end other than HOST_DONE. It may quote any bytes of a reply. */
};

static inline bool host_has_ended(const struct host_progress *host)
{
    return host->state >= HOST_DONE;
}

const char *host_state_name(enum host_state state);

/* The first end stands, except that HOST_DONE gives way. */
void host_end(struct host_progress *host, enum host_state state, const char *format, ...) PRINTF_LIKE(3, 4);
