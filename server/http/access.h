/* access.h - decides who may make a request, by its token and its Host header. The checks use no pool, so a
 * stranger's request takes nothing from the memory budget. */
#pragma once

#include <microhttpd.h>

#include "server/http/listener.h"
#include "server/options.h"

struct access {
    const char *token;         /* NULL if none is needed */
    const char *encoded_token; /* as it goes in a URL or a cookie */
    bool is_token_private;     /* it came from a file or the environment, so it must not be printed */
    bool checks_host, has_tls;
    text_list hosts;
    int port;
};

/* Fails with ERR_IO if the token's file cannot be read, and with ERR_BAD_REQUEST if the token is malformed. */
struct access access_new(struct pool *pool, const struct options *options, const struct listener *listener);

/* Returns the Host header if it is not allowed, and otherwise NULL. */
const char *access_foreign_host(const struct access *access, struct MHD_Connection *connection);

/* Whether a browser says that the request comes from one of this server's own pages. */
bool access_is_same_origin(struct MHD_Connection *connection);

enum admission { ADMITTED, ADMITTED_BY_LINK, TOKEN_MISSING, TOKEN_WRONG };

enum admission access_admit(const struct access *access, struct MHD_Connection *connection);

/* Returns the Set-Cookie header's value that replaces the token of a link. */
const char *access_cookie(struct pool *pool, const struct access *access, struct MHD_Connection *connection);
