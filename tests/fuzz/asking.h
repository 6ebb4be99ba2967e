/* asking.h - the server without its sockets: questions go through the same catalog, host cache and handlers. */
#pragma once

#include "handlers/routes.h"

/* Serves `folder`, with summaries in `index_folder` or, if that is NULL, without any. Both must outlive
 * asking_close(). That frees all that was loaded. */
void asking_open(const char *folder, const char *index_folder, size_t memory_limit_bytes);
void asking_close(void);

/* Deletes a folder of files, if it is there, and returns how many it held. */
size_t asking_remove_folder(const char *folder);

struct query {
    const char *view;
    VEC(struct parameter) parameters;
};

/* Reads "view?key=value&key=value". Nothing is escaped. */
struct query query_parse(struct pool *pool, struct str text);

struct answer {
    bool is_given, is_json;
    struct str body; /* the whole of a stream too */
    struct error err;
};

/* `session` is for a query that needs one and names none. The hosts stay held until `pool` is freed. */
struct answer asking_ask(struct pool *pool, const char *session, const struct query *query);
