/* session_report.h - the report of one session, as an HTML file. */
#pragma once

#include "handlers/compare/run_loading.h"

/* Returns the file. `parameters` are those of the view `report`, and narrow every answer. `session` may be NULL if they
 * name one. The same files and parameters give the same answers, because nothing here is limited by time. */
struct str session_report_build(struct pool *pool, const struct catalog_session *session, parameter_list parameters);
