/* loop_markers.h - the names that show where the user's loop runs, in a capture without step markers. */
#pragma once

#include "processing/base/text.h"

/* A call that a training or inference loop usually makes once in each step. */
enum loop_marker {
    LOOP_MARKER_LOADER,    /* taking a batch from PyTorch's DataLoader */
    LOOP_MARKER_OPTIMIZER, /* PyTorch's optimizer step, or Keras's training function */
    LOOP_MARKER_MODULE,    /* the forward pass of an nn.Module */
};

bool name_is_loop_marker(const char *name, enum loop_marker marker);

/* Whether a thread has a name that the interpreter's main thread usually has. */
bool thread_is_named_main(const char *thread_name);
