/* benchmark_reports.h - finds and reads reports of microbenchmarks. They are small, and read anew for each request. */
#pragma once

#include "processing/model/measurement.h"
#include "processing/store/session_version.h"

/* Adds the report at `path`, or those in that folder and below it. One that cannot be read has a `failure`. */
void reports_read_given(struct pool *pool, const char *path, report_list *reports);

/* Fails, naming the file and the cause, unless `path` gives measurements and no report there is damaged. */
void reports_check_given(struct pool *pool, const char *path);

/* Adds those nearest to the session's files. `roots` are the paths that were searched for profiles. A server
 * `stays_inside` them. A session `is_alone` if they hold no other. */
void reports_read_beside(struct pool *pool, const struct session_version *session_version, text_list roots,
                         bool stays_inside, bool is_alone, report_list *reports);

/* The folders in which files that belong to the profile at `path` are looked for, nearest first. */
text_list folders_beside(struct pool *pool, const char *path, text_list roots, bool stays_inside);

/* The names in a folder that are not hidden, in order, with those of JSON last. `is_wanted` may be NULL, for all. */
text_list list_folder(struct pool *pool, const char *path, bool (*is_wanted)(const char *name));
