/* no_flags.h - the options of a command line without flags, for tests that call a handler directly. */
#pragma once

#include "handlers/request.h"
#include "server/options.h"

static inline const struct view_options *view_options_without_flags(void)
{
    static const struct ceiling_inputs ceiling_flags;
    static const struct power_inputs power_flags;
    static const struct view_options options = {.ceiling_flags = &ceiling_flags, .power_flags = &power_flags};
    return &options;
}
