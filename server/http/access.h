/* access.h - who may ask: the token and the Host header. The checks use no pool, so a stranger's request takes nothing
 * from the memory budget. */
#pragma once

#include <microhttpd.h>

#include "server/http/listener.h"
#include "server/options.h"

struct access {
    const char *token;         /* NULL if none is needed */
    const char *encoded_token; /* as it goes in a URL or a cookie */
    bool is_token_private;     /* it came from a file or the environment, so it must stay out of a journal */
    bool checks_host, has_tls;
    text_list hosts;
    int port;
};

/* Fails with ERR_IO if the token's file cannot be read, and with ERR_BAD_REQUEST for a token that is none. */
struct access access_new(struct pool *pool, const struct options *options, const struct listener *listener);

/* The Host header, if it is refused. Otherwise NULL. */
const char *access_foreign_host(const struct access *access, struct MHD_Connection *connection);

/* Whether a browser says that the request comes from one of this server's own pages. */
bool access_is_same_origin(struct MHD_Connection *connection);

enum admission { ADMITTED, ADMITTED_BY_LINK, TOKEN_MISSING, TOKEN_WRONG };

enum admission access_admit(const struct access *access, struct MHD_Connection *connection);

/* The value of the Set-Cookie header for which a link's token is traded. */
const char *access_cookie(struct pool *pool, const struct access *access, struct MHD_Connection *connection);
