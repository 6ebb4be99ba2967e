/* other_session.h - how a view that covers several sessions asks for each of them. The server supplies the function. */
#pragma once

#include "handlers/request.h"

struct catalog_session;

struct other_session {
    struct request *request; /* as a view of that session alone is given */
    int64_t modified_s;
    text_list folders; /* where files that belong to it may lie, nearest first */
};

struct session_wish {
    const char *parameter; /* the one that named it, for messages */
    const char *key;       /* an id or a name; on the command line, a path too. NULL is the request's own session */
    /* Instead of a key: one of a catalog's sessions. */
    const struct catalog *catalog;
    const struct catalog_session *session;

    bool summaries_only; /* only its stored aggregates are wanted, so no host need be loaded, and nothing of it stays in
                          * memory
                          */

    /* Of the request that is made for it. */
    const struct parameter *parameters;
    size_t parameter_count;

    /* Called while the session is loaded. The session, and the pool of its request, are let go afterwards. */
    void (*visit)(void *context, const struct other_session *);
    void *context;
};
