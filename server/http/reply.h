/* reply.h - turns a result into an HTTP response: validators, caching, compression and streaming. */
#pragma once

#include <microhttpd.h>

#include "server/assets.h"
#include "server/dispatch.h"

/* One request and its response. It lives in `pool`, which is freed when the response has been sent. */
struct exchange {
    struct pool *pool;
    struct MHD_Connection *connection;
    bool is_head;
    struct request request;
    unsigned status;
    struct MHD_Response *response;
};

/* Each of these sets the exchange's status and response. Bodies are not copied. */
void reply_with_body(struct exchange *exchange, struct str body, const char *content_type, bool is_immutable);
void reply_with_asset(struct exchange *exchange, const struct asset *asset, const char *content_type);
void reply_with_view(struct exchange *exchange);
void reply_with_secret(struct exchange *exchange, struct str json); /* never cached */
void reply_with_redirect(struct exchange *exchange, const char *location);

void reply_add_header(struct exchange *exchange, const char *name, const char *value);

struct http_response {
    unsigned status;
    struct MHD_Response *response; /* NULL if the system refused the memory even for an error */
    struct pool *pool;             /* to free when the response has been sent, or NULL */
};

/* These use no pool, so they work when the memory budget is spent. */
struct http_response reply_healthy(void);
struct http_response reply_error(const struct error *err);
struct http_response reply_refusal(unsigned status, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds the headers that every reply has, and queues it. */
enum MHD_Result reply_send(struct MHD_Connection *connection, struct http_response answer);

/* Adds `text` with all but letters, digits and "-._~" percent-encoded. */
void buffer_add_url_part(struct buffer *out, const char *text);
