/* power_logs.h - finds power logs, and keeps the latest in memory until their files change. Any thread may call these.
 */
#pragma once

#include "processing/model/power_log.h"
#include "processing/store/session_version.h"
#include "server/cli/options.h"

#define NO_POWER_LOG                                                                                                   \
    "no *.csv, *.tsv, *.log, *.txt, *.json or *.jsonl there has a header with a column of power, such as power.draw "  \
    "or watts"

/* Those that the command line names, and those nearest to the edition's files. Without an edition, those under the
 * command line's paths. They last until `pool` is freed. */
const struct power_inputs *power_logs_read(struct pool *pool, const struct session_version *session_version,
                                           const struct options *options);

/* Fails, naming the file and the cause, unless `path` gives readings and no log there is damaged. */
void power_logs_check_given(struct pool *pool, const char *path);

void power_logs_forget_all(void);
