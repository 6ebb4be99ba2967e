/* error.h - records why a thread's last call failed. */
#pragma once

#include <stdbool.h>

/* Sets errno and the message that ridgeline_trace_error() returns. Always returns false. */
bool ridgeline_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
