/* power_cache.h - keeps the indexes of power logs, and the readings that were loaded from them. When a log grows, only
 * its new bytes are read. Any thread may call these. */
#pragma once

#include "processing/io/file.h"
#include "processing/model/power/power_log.h"

/* Returns the file with its log and index, which stay valid until `pool` is freed. Its `log` is NULL if the file is no
 * power log, which it is by definition if `must_be_log`. A log that cannot be read has a `failure`. */
struct power_file power_cache_open(struct pool *pool, const char *path, struct file_info info, bool must_be_log);

/* Returns the log's meters, with the readings that hold within the range. Returns NULL if the file has been rewritten
 * since it was opened. */
const struct meter *power_cache_load(struct pool *pool, struct power_file file, struct interval_ns range);

void power_cache_forget_all(void);
