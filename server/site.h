/* site.h - what is at each path: pages at /, their files at /static/, views at /api/v1/, and /healthz. */
#pragma once

#include "server/access.h"
#include "server/capture_button.h"
#include "server/reply.h"

struct site {
    const char *prefix; /* "" or like "/a/b" */
    struct access access;
    struct capture_button *button; /* or NULL */
};

/* Whether a POST may go to this path. */
bool site_takes_post(const struct site *site, const char *path);

/* Answers a GET, a HEAD, or a POST that it takes. It does not fail: a failure is an answer. */
struct answer site_answer(const struct site *site, struct MHD_Connection *connection, const char *path,
                          const char *method);
