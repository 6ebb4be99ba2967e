/* other_session.h - opens one session after another, for the views that cover several, such as a comparison.
 *
 * Each session is opened for a request of its own and released before the next, so only one has to fit in memory. */
#pragma once

#include "handlers/request.h"
#include "processing/store/catalog.h"
#include "processing/store/side_files.h"

/* Names a session in one of three ways: by `key`; by `catalog` and `session`; or, with neither, as the session of the
 * request itself. */
struct session_ref {
    const char *parameter; /* the parameter that named it, for error messages */
    const char *key;       /* an id or a name; on the command line, also a path */
    const struct catalog *catalog;
    const struct catalog_session *session;
    struct side_file_cache *side_files; /* shared by the sessions of a long list; may be NULL */
};

struct other_session {
    struct request *request; /* what a view of that session alone would be given */
    const struct catalog_session *files;
    struct search_roots roots;     /* where the search for its side files ends */
    const struct catalog *catalog; /* the scan that found the session */
};

struct session_visit {
    struct session_ref ref;
    bool summaries_only; /* only stored aggregates are wanted, so no host is loaded and nothing stays in memory */
    const struct parameter *parameters; /* of the request that is made for the session */
    size_t parameter_count;
    /* Called while the session is open. The session and its request's pool are freed when it returns. */
    void (*run)(void *context, const struct other_session *);
    void *context;
};

void request_visit_session(const struct request *request, const struct session_visit *visit);
