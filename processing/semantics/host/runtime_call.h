/* runtime_call.h - what a call into a GPU's runtime or driver does, by its name. */
#pragma once

#include "processing/base/text.h"

enum runtime_call {
    RUNTIME_CALL_OTHER,
    RUNTIME_CALL_MEMORY, /* takes memory from the driver or gives it back */
    RUNTIME_CALL_KERNEL_LAUNCH,
    RUNTIME_CALL_CODE_LOAD, /* loads a module or a library of kernels */
};

enum runtime_call runtime_call_from_name(const char *name);
