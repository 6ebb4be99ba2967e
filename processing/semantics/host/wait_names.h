/* wait_names.h - the names that help to say why a host thread kept a device waiting. */
#pragma once

#include "processing/base/text.h"

/* Whether a Python frame is one of the standard library's in which a thread waits for another thread. The frames
 * that start a thread are not. */
bool python_frame_waits_for_thread(const char *name);

/* Whether a Python frame names a source file or an nn.Module. The frame of a built-in function names neither. */
bool python_frame_names_code(const char *name);

/* Whether a call into the device's runtime can hold the host until the stream has got that far. A copy to or from
 * pageable memory does, even if its name says that it is asynchronous. */
bool launch_may_block(const char *name);

/* Whether an operator is one of PyTorch's own, as opposed to an autograd node, a compiled region or a custom
 * operator. */
bool operator_is_aten(const char *name);
