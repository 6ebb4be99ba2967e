/* router.h - maps a request's path to its answer: pages at /, their files at /static/, views at /api/v1/, and
 * /healthz. */
#pragma once

#include "server/http/access.h"
#include "server/http/capture_button.h"
#include "server/http/reply.h"

struct router {
    const char *prefix; /* "" or like "/a/b" */
    struct access access;
    struct capture_button *button; /* or NULL */
};

/* Whether a POST may go to this path. */
bool router_takes_post(const struct router *router, const char *path);

/* Answers a GET, a HEAD, or a POST that router_takes_post() allows. It never fails, since a failure becomes an error
 * reply. */
struct http_response router_answer(const struct router *router, struct MHD_Connection *connection, const char *path,
                                   const char *method);
