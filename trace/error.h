/* error.h - the reason for a thread's last failure. */
#pragma once

#include <stdbool.h>

/* Sets errno and what ridgeline_trace_error() says, and returns false. */
bool ridgeline_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
