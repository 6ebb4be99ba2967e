/* wait_names.h - the names that help to find the calls in which a host waits for its device, and their callers. */
#pragma once

#include "processing/base/text.h"

/* Whether a call into the device's runtime can hold the host until the stream has got that far. A copy to or from
 * pageable memory does, even if its name says that it is asynchronous. */
bool launch_may_block(const char *name);

/* Whether an operator is one of PyTorch's own, as opposed to an autograd node, a compiled region or a custom
 * operator. */
bool operator_is_aten(const char *name);
