/* run_loading.h - opens sessions one at a time, and reduces each to the statistics of a run. */
#pragma once

#include "handlers/other_session.h"
#include "handlers/parameters.h"
#include "processing/analysis/compare/run_stats.h"

typedef VEC(struct parameter) parameter_list;

parameter_list request_parameters(const struct request *request);

/* Fails with ERR_BAD_REQUEST unless the settings among `parameters` are valid. */
void check_settings(struct pool *pool, parameter_list parameters);

/* A nearer settings file overrides a farther one, and the settings among `parameters` override all files. */
struct run_settings run_settings_load(struct pool *pool, const struct other_session *other, parameter_list parameters);

/* How to load the sessions of a run. */
struct run_request {
    parameter_list parameters; /* the settings and the PER_SESSION_GROUP among these are used, and the rest ignored */
    bool with_items;           /* each op and kernel is measured too, which a comparison of two runs needs */
    /* Another session's hosts, device and step, which apply where `parameters` select none. It may be NULL. */
    const struct selection_outline *selected_like;
};

struct run_stats *load_run(const struct request *request, struct session_ref ref, struct run_request run);

/* Like load_run(), but pools the session with those that the parameter `repeats` lists. These are narrowed like it. */
struct run_stats *load_run_with_repeats(const struct request *request, struct session_ref ref,
                                        const struct parameter_spec *repeats, struct run_request run);

/* Returns `parameters` without those in `specs`, which ends with NULL. */
parameter_list parameters_without(struct pool *pool, parameter_list parameters,
                                  const struct parameter_spec *const *specs);

/* Splits a list of sessions at its semicolons. NULL gives an empty list. */
text_list split_sessions(struct pool *pool, const char *text);
