/* launch_names.h - the names of the host events that tell which op some work belongs to, and when that work ended. */
#pragma once

#include "processing/base/text.h"

/* Whether a span on the host holds the launches of one run of an XLA program. */
bool span_executes_program(const char *name);

/* Whether a span on the host prepares memory for a transfer to or from a TPU. */
bool span_prepares_transfer(const char *name);

/* Whether a span marks the start of a task of XLA's CPU thread pool. */
bool span_starts_pool_task(const char *name);

/* XLA on a CPU writes a span named "end: OP" when an op is complete. Returns the part of `name` that names the op,
 * or NULL for any other span. */
const char *span_completed_op(const char *name);

/* The arguments in which such an op and its end marker hold the same id. */
#define STARTED_OP_ID_KEY "_p"
#define END_MARKER_ID_KEY "_c"

/* Whether a call into the device's runtime starts a kernel. A program that only asks about its GPUs makes none. */
bool launch_starts_kernel(const char *name);

/* Whether PyTorch runs an operator, or opens a range, of this name only for tensors on a GPU. */
bool operator_needs_gpu(const char *name);

/* Whether a call into the device's runtime replays a CUDA or HIP graph. */
bool launch_replays_graph(const char *name);

/* Whether a PyTorch operator is a node of the backward pass, or the autograd engine's call of one. */
bool operator_is_autograd(const char *name);
