#include "trace/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "trace/include/ridgeline-trace.h"

static _Thread_local char message[512];

bool ridgeline_fail(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    errno = code;
    return false;
}

const char *ridgeline_trace_error(void)
{
    return message;
}
