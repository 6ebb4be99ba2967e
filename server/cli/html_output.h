/* html_output.h - the file that --html names. */
#pragma once

#include "processing/base/text.h"

/* Fails if the path cannot be a report's, so that a slip is reported before any capture is read. */
void html_output_check(struct pool *pool, const char *path);

/* Replaces the file in one step, and says so on standard error. */
void html_output_write(struct pool *pool, const char *path, struct str html);
