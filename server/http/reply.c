#include "server/http/reply.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "handlers/session_access.h"
#include "handlers/widening.h"
#include "server/compress.h"

enum { SMALLEST_COMPRESSED_BYTES = 1024, STREAM_BLOCK_BYTES = 256 << 10, STREAM_BATCH_BYTES = 1 << 20 };

static const char json_type[] = "application/json";

static bool is_unreserved(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || strchr("-._~", c);
}

void buffer_add_url_part(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (is_unreserved(*text))
            buffer_add_char(out, *text);
        else
            buffer_add_format(out, "%%%02X", (unsigned char)*text);
    }
}

static const char *request_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static void set_response(struct exchange *exchange, unsigned status, struct MHD_Response *response)
{
    if (!response)
        fail(ERR_NO_MEMORY, "the system refused the memory for a reply");
    exchange->status = status;
    exchange->response = response;
}

static void set_buffer(struct exchange *exchange, unsigned status, struct str body)
{
    set_response(exchange, status,
                 MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT));
}

void reply_add_header(struct exchange *exchange, const char *name, const char *value)
{
    MHD_add_response_header(exchange->response, name, value);
}

static void describe_content(struct exchange *exchange, const char *content_type, enum encoding encoding,
                             bool is_immutable)
{
    reply_add_header(exchange, "Content-Type", content_type ? content_type : json_type);
    reply_add_header(exchange, "Cache-Control", is_immutable ? "private, max-age=31536000, immutable" : "no-cache");
    reply_add_header(exchange, "Vary", "Accept-Encoding");
    if (encoding != ENCODING_IDENTITY)
        reply_add_header(exchange, "Content-Encoding", encoding_name(encoding));
}

/* `sent` has been compressed with `encoding`. */
static void reply_with_encoded(struct exchange *exchange, struct str sent, enum encoding encoding,
                               const char *content_type, bool is_immutable)
{
    /* The compressed bytes are the fewer to hash. The tag is weak, so that a proxy may encode them again. */
    const char *tag = text_format(exchange->pool, "W/\"%016" PRIx64 "\"", hash_bytes(sent.data, sent.size, 0));
    const char *known = request_header(exchange, "If-None-Match");
    bool is_known = known && (strstr(known, tag + strlen("W/")) || text_is(known, "*"));
    /* A 304 is sent without its body, but with the length that a 200 would have. */
    set_buffer(exchange, is_known ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, sent);
    describe_content(exchange, content_type, encoding, is_immutable);
    reply_add_header(exchange, "ETag", tag);
}

void reply_with_body(struct exchange *exchange, struct str body, const char *content_type, bool is_immutable)
{
    struct str sent = body;
    enum encoding encoding = ENCODING_IDENTITY;
    if (body.size >= SMALLEST_COMPRESSED_BYTES)
        encoding = encoding_choose(request_header(exchange, "Accept-Encoding"));
    if (encoding != ENCODING_IDENTITY) {
        struct buffer packed = {.pool = exchange->pool};
        compressor_write(compressor_new(exchange->pool, encoding), body, true, &packed);
        sent = buffer_str(&packed);
    }
    reply_with_encoded(exchange, sent, encoding, content_type, is_immutable);
}

void reply_with_asset(struct exchange *exchange, const struct asset *asset, const char *content_type)
{
    struct str body = {(const char *)asset->bytes, asset->size};
    struct str packed = {(const char *)asset->gzip_bytes, asset->gzip_size};
    if (encoding_is_accepted(request_header(exchange, "Accept-Encoding"), ENCODING_GZIP))
        reply_with_encoded(exchange, packed, ENCODING_GZIP, content_type, false);
    else
        reply_with_body(exchange, body, content_type, false);
}

struct stream {
    struct request *request;
    struct compressor *compressor; /* or NULL */
    struct buffer piece, batch, packed;
    struct str unsent;
    bool has_more;
};

/* Pieces are gathered into batches that are worth compressing on several cores. */
static void stream_refill(void *context)
{
    struct stream *stream = context;
    stream->batch.size = stream->packed.size = 0;
    while (stream->has_more && stream->batch.size < STREAM_BATCH_BYTES) {
        stream->has_more = dispatch_stream(stream->request, &stream->piece);
        buffer_add(&stream->batch, buffer_str(&stream->piece));
    }
    if (stream->compressor)
        compressor_write(stream->compressor, buffer_str(&stream->batch), !stream->has_more, &stream->packed);
    stream->unsent = buffer_str(stream->compressor ? &stream->packed : &stream->batch);
}

static ssize_t stream_read(void *context, uint64_t position, char *out, size_t capacity)
{
    (void)position;
    struct stream *stream = context;
    while (!stream->unsent.size) {
        struct error err;
        if (!stream->has_more)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!guard_run(stream_refill, stream, &err))
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t size = MIN(capacity, stream->unsent.size);
    memcpy(out, stream->unsent.data, size);
    stream->unsent = (struct str){stream->unsent.data + size, stream->unsent.size - size};
    return (ssize_t)size;
}

static void reply_with_stream(struct exchange *exchange)
{
    struct pool *pool = exchange->pool;
    struct request *request = &exchange->request;
    enum encoding encoding = encoding_choose(request_header(exchange, "Accept-Encoding"));
    struct stream *stream = NEW(pool, struct stream);
    *stream = (struct stream){
        .request = request, .piece.pool = pool, .batch.pool = pool, .packed.pool = pool, .has_more = true};
    if (encoding != ENCODING_IDENTITY)
        stream->compressor = compressor_new(pool, encoding);
    /* The first batch is made now, while a failure can still set the status. */
    stream_refill(stream);
    set_response(exchange, MHD_HTTP_OK,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, stream_read, stream, NULL));
    /* libmicrohttpd 0.9.75 sends the last chunk even for HEAD, where it would be read as the start of the next reply.
     */
    if (exchange->is_head)
        MHD_set_response_options(exchange->response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    describe_content(exchange, request->content_type, encoding, request_reply_is_immutable(request));
}

static const char *attachment(struct pool *pool, const char *name)
{
    struct buffer out = {.pool = pool};
    buffer_add_text(&out, "attachment; filename=\"");
    for (const char *at = name; *at; at++)
        buffer_add_char(&out, (char)(is_unreserved(*at) ? *at : '_'));
    buffer_add_text(&out, "\"; filename*=UTF-8''");
    buffer_add_url_part(&out, text_clean(pool, str_of(name)));
    return buffer_text(&out);
}

void reply_with_view(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    if (request->stream)
        reply_with_stream(exchange);
    else
        reply_with_body(exchange, buffer_str(&request->body), request->content_type,
                        request_reply_is_immutable(request));
    struct buffer widened = {.pool = exchange->pool};
    VEC_EACH (widening, request->widenings->all)
        buffer_add_format(&widened, "%s%s", widened.size ? ", " : "", widening->part);
    if (widened.size)
        reply_add_header(exchange, "Ridgeline-Widened", buffer_text(&widened));
    if (request->download_name)
        reply_add_header(exchange, "Content-Disposition", attachment(exchange->pool, request->download_name));
    if (!request->stream)
        /* The hosts are released before sending, so that a slow client does not keep them from being evicted. */
        pool_free(request->lease);
}

void reply_with_redirect(struct exchange *exchange, const char *location)
{
    set_buffer(exchange, MHD_HTTP_FOUND, str_of(""));
    reply_add_header(exchange, "Location", location);
}

static struct http_response small_answer(unsigned status, struct str json)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(json.size, (void *)json.data, MHD_RESPMEM_MUST_COPY);
    if (response) {
        MHD_add_response_header(response, "Content-Type", json_type);
        MHD_add_response_header(response, "Cache-Control", "no-store");
    }
    return (struct http_response){status, response, NULL};
}

void reply_with_secret(struct exchange *exchange, struct str json)
{
    set_response(exchange, MHD_HTTP_OK, small_answer(MHD_HTTP_OK, json).response);
}

struct http_response reply_healthy(void)
{
    return small_answer(MHD_HTTP_OK, str_of("{\"status\":\"ok\"}"));
}

struct http_response reply_refusal(unsigned status, const char *code, const char *format, ...)
{
    struct error err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    /* An escaped byte takes at most six bytes, so the buffer never has to grow. */
    char room[sizeof err.message * 6 + 256];
    struct buffer out = {.data = room, .capacity = sizeof room};
    json_open(&out, NULL, '{');
    json_open(&out, "error", '{');
    json_add_text(&out, "code", code);
    json_add_text(&out, "message", err.message);
    json_close(&out, '}');
    json_close(&out, '}');
    return small_answer(status, buffer_str(&out));
}

struct http_response reply_error(const struct error *err)
{
    static const unsigned statuses[] = {
        [ERR_BAD_REQUEST] = 400, [ERR_NOT_FOUND] = 404, [ERR_CHANGED] = 409, [ERR_NOT_A_PROFILE] = 422,
        [ERR_CORRUPT] = 422,     [ERR_LIMIT] = 422,     [ERR_IO] = 500,      [ERR_NO_MEMORY] = 507,
    };
    return reply_refusal(statuses[err->code], error_code_name(err->code), "%s", err->message);
}

enum MHD_Result reply_send(struct MHD_Connection *connection, struct http_response answer)
{
    static const struct {
        unsigned status; /* 0 for all */
        const char *name, *value;
    } headers[] = {
        {0, "X-Content-Type-Options", "nosniff"},
        {0, "Referrer-Policy", "no-referrer"},
        {0, "Content-Security-Policy", "default-src 'none'"},
        {MHD_HTTP_UNAUTHORIZED, "WWW-Authenticate", "Bearer realm=\"ridgeline\""},
        {MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", "GET, HEAD"},
        {MHD_HTTP_SERVICE_UNAVAILABLE, "Retry-After", "1"},
    };
    if (!answer.response)
        return MHD_NO;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if ((!headers[i].status || headers[i].status == answer.status) &&
            !MHD_get_response_header(answer.response, headers[i].name))
            MHD_add_response_header(answer.response, headers[i].name, headers[i].value);
    enum MHD_Result result = MHD_queue_response(connection, answer.status, answer.response);
    MHD_destroy_response(answer.response);
    return result;
}
