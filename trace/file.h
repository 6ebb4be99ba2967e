/* file.h - writes an XSpace to disk atomically. */
#pragma once

#include "trace/proto.h"

/* Checks, without creating anything, that the deepest existing folder of the path is writable. */
bool ridgeline_can_write(const char *path);

/* Writes the bytes that `put` produces. `path` has the same meaning as for ridgeline_trace_save(). Returns the file's
 * path, which the caller must free, or NULL on failure. */
char *ridgeline_write_file(const char *path, int64_t epoch_start_ns, put_fn *put, const void *context);
