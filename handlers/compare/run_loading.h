/* run_loading.h - opens sessions one at a time, and reduces each to the statistics of a run. */
#pragma once

#include "handlers/other_session.h"
#include "handlers/parameters.h"
#include "processing/analysis/compare/run_stats.h"

typedef VEC(struct parameter) parameter_list;

parameter_list request_parameters(const struct request *request);

/* Fails with ERR_BAD_REQUEST unless the settings among `parameters` are valid. */
void check_settings(struct pool *pool, parameter_list parameters);

/* Loads one session as a run. It uses the settings and the PER_SESSION_GROUP among `parameters`, and ignores the rest.
 * `with_items` also measures each op and kernel, which a comparison of two runs needs. */
struct run_stats *load_run(const struct request *request, struct session_ref ref, parameter_list parameters,
                           bool with_items);

/* Like load_run(), but pools the session with those that the parameter `repeats` lists. */
struct run_stats *load_run_with_repeats(const struct request *request, struct session_ref ref,
                                        const struct parameter_spec *repeats, parameter_list parameters,
                                        bool with_items);

/* Splits a list of sessions at its semicolons. NULL gives an empty list. */
text_list split_sessions(struct pool *pool, const char *text);
