/* report_builder.h - runs views on one session, and adds their answers to a report. */
#pragma once

#include "handlers/routes.h"
#include "processing/base/json_reader.h"
#include "server/report/report_file.h"

struct report_builder {
    struct pool *pool;
    const struct catalog_session *session; /* NULL if the description's parameters name the session */
    struct report_file *file;
    struct report_description description;
    struct map asked; /* the hashes of the requests that report_builder_is_new() has seen */
};

/* Runs a view with `own` parameters and those of the description's that it takes. The caller sets `request->pool`. */
void report_builder_run(const struct report_builder *builder, const struct route *route, parameter_list own,
                        struct request *request);

/* Returns a view's reply, in `pool`. If the view fails because of what the capture holds or lacks, the reply is empty
 * and `err` says why. Any other failure is passed on. */
struct str report_builder_ask(const struct report_builder *builder, struct pool *pool, const char *view,
                              parameter_list own, struct error *err);

/* Whether this is the first call with this request. Requests that differ only in their limit are one request. */
bool report_builder_is_new(struct report_builder *builder, const char *view, parameter_list own);

/* Returns the value at a path such as "steps.rows", or NULL. `value` may be NULL. */
const json_t *reply_member(const json_t *value, struct str path);

/* The text of the scalar at a path; NULL if there is none, or if it is null. */
const char *reply_text(const json_t *value, const char *path);
