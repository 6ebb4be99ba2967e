/* power_logs.h - finds power logs, and opens them through power/power_cache.h. Any thread may call these. */
#pragma once

#include "processing/model/power/power_log.h"
#include "processing/store/session_version.h"
#include "processing/store/side_files.h"

#define NO_POWER_LOG                                                                                                   \
    "no *.csv, *.tsv, *.log, *.txt, *.json or *.jsonl there has a header with a column of power, such as power.draw "  \
    "or watts"

/* Adds to `inputs` the logs under `given_paths`, and those nearest to the session's files. If `version` is NULL there
 * is no capture, and all logs under the roots are added. The logs stay valid until `pool` is freed. */
void power_logs_add(struct pool *pool, text_list given_paths, const struct session_version *version,
                    struct search_roots roots, struct power_inputs *inputs);

/* Fails, naming the file and the cause, unless `path` gives readings and no log there is damaged. */
void power_logs_check_given(struct pool *pool, const char *path);

void power_logs_forget_all(void);
