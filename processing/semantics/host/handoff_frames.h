/* handoff_frames.h - the Python frames in which a loop takes a value from a queue, a future or a generator, and what
 * the frames around them say about that value. JAX's and PyTorch's spellings of a frame are both understood. */
#pragma once

#include "processing/base/text.h"

enum handoff_role {
    HANDOFF_NONE,
    HANDOFF_QUEUE_GET,
    HANDOFF_FUTURE_RESULT,
    HANDOFF_GENERATOR, /* the built-in next(), or a function that is named like a generator of batches */
    HANDOFF_DELIVERY,  /* a put into a queue, or the completion of a future */
    HANDOFF_NOT_INPUT, /* saves, logs, compiles or serves, or enters a context manager, which is a generator too */
    HANDOFF_PLUMBING,  /* any other frame of a built-in function, or of the standard library's threads and queues */
};

enum handoff_role handoff_role_of_frame(const char *frame);
