/* views.h - declares each view's handler and interface, and includes what nearly every view's file needs. */
#pragma once

#include "handlers/common_parameters.h"
#include "handlers/view_interface.h"

#define VIEW(name, ...)                                                                                                \
    void handle_##name(struct request *request);                                                                       \
    extern const struct view_interface name##_interface;
#include "handlers/views.def"
#undef VIEW
