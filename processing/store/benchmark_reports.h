/* benchmark_reports.h - finds and reads reports of microbenchmarks, which give measured ceilings.
 *
 * Reports are small, so they are read again for each request and never cached. Any thread may call these. */
#pragma once

#include "processing/model/measurement.h"
#include "processing/store/session_version.h"
#include "processing/store/side_files.h"

/* Adds the report at `path`, or all those in that folder and below. A report that cannot be read has a `failure`. */
void benchmark_reports_add_given(struct pool *pool, const char *path, report_list *reports);

/* Adds the reports that lie nearest to the session's files. */
void benchmark_reports_add_nearest(struct pool *pool, const struct session_version *version, struct search_roots roots,
                                   report_list *reports);

/* Fails, naming the file and the cause, unless `path` gives measurements and no report there is damaged. */
void benchmark_reports_check_given(struct pool *pool, const char *path);
