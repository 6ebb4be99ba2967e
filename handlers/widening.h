/* widening.h - how a reply says that it covers more than the request selected.
 *
 * A view honours every part of the selection, or names the part that it could not and says what it covers instead.
 * server/dispatch.c adds those statements to a JSON reply as `widened`. */
#pragma once

#include "handlers/request.h"
#include "processing/model/selection.h"

struct widening {
    const char *part;    /* "hosts", "device", "tracks", "range", "step" or "phase" */
    const char *message; /* a sentence for the user */
};

struct widenings {
    struct pool *pool;
    VEC(struct widening) all;
};

/* Copies the message. A statement that was already made is not repeated. */
void request_widen(const struct request *request, const char *part, const char *message);

/* The same for the selection's device, or else its tracks, or else its hosts. */
void request_widen_narrowest(const struct request *request, const struct selection *selection, const char *message);

/* Adds `widened` to the finished body, if that is a JSON object and anything was widened. */
void request_write_widenings(struct request *request);
