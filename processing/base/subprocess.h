/* subprocess.h - another program, run as a filter. */
#pragma once

#include "processing/base/text.h"

enum child_result { CHILD_DONE, CHILD_MISSING, CHILD_FAILED, CHILD_TOO_SLOW };

/* Runs arguments[0] from PATH, with no shell, and appends what it prints to `output`. Its standard error is dropped.
 * The child is killed after `limit_ms`, or after a failure, when `output->pool` is freed. */
enum child_result child_filter(const char *const *arguments, struct str input, struct buffer *output, int limit_ms);
