/* dispatch.h - gives a view what its route says it needs, and runs it. HTTP and the command line both come through
 * here, so they give the same answers. Any thread may call these, except where noted. */
#pragma once

#include "handlers/routes.h"
#include "server/options.h"

/* Opens the caches. Call it first, while there is one thread. What `options` points to must outlive every request. */
void dispatch_open(const struct options *options);

/* Frees the caches. Call it while there is one thread, after every request has been freed. */
void dispatch_close(void);

/* What the command line says about all views, for `request->options`. */
const struct view_options *dispatch_view_options(void);

/* The caller sets the request's pool and parameters, and may set its default session. */
void dispatch_run(const struct route *route, struct request *request);

/* Empties `out`, and then puts the next piece of a streamed reply in it. Returns whether more will follow. */
bool dispatch_stream(const struct request *request, struct buffer *out);
