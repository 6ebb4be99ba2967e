/* file.h - puts an XSpace on the disk, whole or not at all. */
#pragma once

#include "trace/proto.h"

/* A check beforehand, which makes nothing: fails unless what exists of the path is a folder that may be written to. */
bool ridgeline_can_write(const char *path);

/* `path` is as ridgeline_trace_save() takes it. Returns the file's path, to be freed, or fails with NULL. */
char *ridgeline_write_file(const char *path, int64_t epoch_start_ns, put_fn *put, const void *context);
