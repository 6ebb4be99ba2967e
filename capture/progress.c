#include "capture/progress.h"

#include <stdarg.h>
#include <stdio.h>

const char *host_state_name(enum host_state state)
{
    static const char *const names[] = {"connecting", "recording", "collecting", "receiving", "done",   "down",
                                        "busy",       "slow",      "empty",      "elsewhere", "failed", "stopped"};
    _Static_assert(COUNT_OF(names) == HOST_STOPPED + 1, "a name for each state");
    return names[state];
}

void host_end(struct host_progress *host, enum host_state state, const char *format, ...)
{
    if (host->state > HOST_DONE)
        return;
    host->state = state;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(host->message, sizeof host->message, format, arguments);
    va_end(arguments);
}
