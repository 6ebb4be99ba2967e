#include "server/http/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "server/http/reply.h"

enum {
    RANDOM_TOKEN_BYTES = 24,
    LONGEST_TOKEN = 512,
    LONGEST_HOST = 255,
    COOKIE_LIFE_S = 30 * 24 * 3600,
};

static const char cookie_prefix[] = "ridgeline-";

static const char *random_token(struct pool *pool)
{
    unsigned char bytes[RANDOM_TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        fail(ERR_IO, "the system gives no random bytes for a token: %s. Use --token-file", strerror(errno));
    struct buffer out = {.pool = pool};
    for (size_t i = 0; i < sizeof bytes; i++)
        buffer_add_format(&out, "%02x", bytes[i]);
    return buffer_text(&out);
}

static const char *read_token(struct pool *pool, const char *path)
{
    char line[LONGEST_TOKEN + 8] = "";
    FILE *file = fopen(path, "re");
    int problem = !file || (!fgets(line, sizeof line, file) && ferror(file)) ? errno : 0;
    if (file)
        fclose(file);
    if (problem)
        fail(ERR_IO, "--token-file %s: %s", path, strerror(problem));
    size_t size = strlen(line);
    while (size && strchr(" \t\r\n", line[size - 1]))
        size--;
    return text_copy(pool, (struct str){line, size});
}

static const char *checked_token(const char *token, const char *source)
{
    size_t size = 0;
    while (token[size] > ' ' && token[size] < 0x7f)
        size++;
    if (!size || token[size] || size > LONGEST_TOKEN)
        fail(ERR_BAD_REQUEST, "%s must give 1 to %d printable ASCII characters, without spaces", source, LONGEST_TOKEN);
    return token;
}

static const char *choose_token(struct pool *pool, const struct options *options, bool is_loopback, bool *is_private)
{
    const char *inherited = getenv("RIDGELINE_TOKEN");
    if (options->is_open_to_all)
        return NULL;
    if (options->token)
        return checked_token(options->token, "--token");
    *is_private = options->token_path || (inherited && *inherited);
    if (options->token_path)
        return checked_token(read_token(pool, options->token_path), "the first line of --token-file");
    if (inherited && *inherited)
        return checked_token(text_copy(pool, str_of(inherited)), "RIDGELINE_TOKEN");
    return is_loopback ? NULL : random_token(pool);
}

struct access access_new(struct pool *pool, const struct options *options, const struct listener *listener)
{
    struct access access = {.checks_host = listener->is_loopback || options->allowed_hosts.count,
                            .has_tls = options->certificate_path != NULL,
                            .port = listener->port};
    VEC_PUSH(pool, access.hosts, ".localhost");
    if (options->host)
        VEC_PUSH(pool, access.hosts, options->host);
    VEC_EACH (host, options->allowed_hosts)
        VEC_PUSH(pool, access.hosts, *host);
    access.token = choose_token(pool, options, listener->is_loopback, &access.is_token_private);
    if (access.token) {
        struct buffer encoded = {.pool = pool};
        buffer_add_url_part(&encoded, access.token);
        access.encoded_token = buffer_text(&encoded);
    }
    return access;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Copies the name out of "name:port" or "[address]:port". Returns false if `authority` has neither form. */
static bool read_host_name(const char *authority, char name[LONGEST_HOST + 1])
{
    bool is_bracketed = *authority == '[';
    const char *start = authority + is_bracketed;
    size_t size = strcspn(start, is_bracketed ? "]" : ":");
    if (size > LONGEST_HOST || (is_bracketed && !start[size]))
        return false;
    const char *rest = start + size + is_bracketed;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return false;
    size -= size && start[size - 1] == '.';
    memcpy(name, start, size);
    name[size] = '\0';
    return true;
}

static bool host_matches(const char *name, const char *pattern)
{
    bool takes_subdomains = *pattern == '.';
    return text_is(pattern, "*") || strcasecmp(name, pattern + takes_subdomains) == 0 ||
           (takes_subdomains && text_ends_any_case(name, pattern));
}

/* This guards against DNS rebinding, in which a web page reaches a private port by pointing a name of its own at it.
 * That cannot be done with a numeric address, so addresses are always allowed. */
const char *access_foreign_host(const struct access *access, struct MHD_Connection *connection)
{
    const char *authority = header(connection, "Host");
    char name[LONGEST_HOST + 1] = "";
    struct in6_addr address;
    if (!access->checks_host || !authority)
        return NULL;
    if (read_host_name(authority, name) &&
        (inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1))
        return NULL;
    VEC_EACH (pattern, access->hosts)
        if (host_matches(name, *pattern))
            return NULL;
    return authority;
}

/* A page cannot set these two headers. Sec-Fetch-Site is right behind any proxy, but browsers send it only over
 * HTTPS and to loopback, so Origin serves otherwise. */
bool access_is_same_origin(struct MHD_Connection *connection)
{
    const char *fetch_site = header(connection, "Sec-Fetch-Site");
    if (fetch_site)
        return text_is(fetch_site, "same-origin");
    const char *origin = header(connection, "Origin"), *authority = header(connection, "Host");
    const char *slashes = origin ? strstr(origin, "://") : NULL;
    return slashes && authority && strcasecmp(slashes + strlen("://"), authority) == 0;
}

/* The time that the comparison takes depends only on the lengths, so it reveals nothing of the secret. A space
 * matches "+", because a "+" that is pasted into a URL without encoding arrives as a space. */
static bool is_secret(const char *given, size_t given_size, const char *secret)
{
    size_t size = strlen(secret);
    volatile size_t difference = size ^ given_size;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = i < given_size ? (unsigned char)given[i] : 0;
        difference |= (size_t)((byte == ' ' ? '+' : byte) ^ (unsigned char)secret[i]);
    }
    return difference == 0;
}

struct offered_tokens {
    const struct access *access;
    bool has_any, has_right, has_right_link;
};

/* One right token among those offered is enough, because a proxy such as Jupyter's may add a token and an
 * Authorization header of its own. */
static enum MHD_Result check_offered_token(void *context, enum MHD_ValueKind kind, const char *key, size_t key_size,
                                           const char *value, size_t value_size)
{
    (void)key_size;
    struct offered_tokens *offers = context;
    const char *secret = offers->access->token;
    if (!value)
        return MHD_YES;
    if (kind == MHD_HEADER_KIND && strcasecmp(key, "Authorization") == 0 && strncasecmp(value, "Bearer ", 7) == 0) {
        value += 7 + strspn(value + 7, " ");
        value_size = strlen(value);
    } else if (kind == MHD_COOKIE_KIND && text_starts(key, cookie_prefix)) {
        secret = offers->access->encoded_token;
    } else if (kind != MHD_GET_ARGUMENT_KIND || !text_is(key, "token")) {
        return MHD_YES;
    }
    bool is_right = is_secret(value, value_size, secret);
    /* A wrong cookie does not count as a wrong token, because it may belong to another server. */
    offers->has_any |= kind != MHD_COOKIE_KIND;
    offers->has_right |= is_right;
    offers->has_right_link |= is_right && kind == MHD_GET_ARGUMENT_KIND;
    return MHD_YES;
}

enum admission access_admit(const struct access *access, struct MHD_Connection *connection)
{
    if (!access->token)
        return ADMITTED;
    struct offered_tokens offers = {.access = access};
    static const enum MHD_ValueKind kinds[] = {MHD_HEADER_KIND, MHD_COOKIE_KIND, MHD_GET_ARGUMENT_KIND};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        MHD_get_connection_values_n(connection, kinds[i], check_offered_token, &offers);
    if (offers.has_right)
        return offers.has_right_link ? ADMITTED_BY_LINK : ADMITTED;
    return offers.has_any ? TOKEN_WRONG : TOKEN_MISSING;
}

/* Browsers share cookies between ports, so the cookie's name includes a hash of the address to tell servers apart, also
 * behind a tunnel. Without a Path, the cookie covers the folder that the browser asked for, which is right whatever a
 * proxy did to the path. */
const char *access_cookie(struct pool *pool, const struct access *access, struct MHD_Connection *connection)
{
    const char *authority = header(connection, "Host"), *scheme = header(connection, "X-Forwarded-Proto");
    bool is_secure = access->has_tls || (scheme && strcasecmp(scheme, "https") == 0);
    uint32_t server = (uint32_t)hash_text(authority ? authority : "", (uint64_t)access->port);
    return text_format(pool, "%s%08" PRIx32 "=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s", cookie_prefix, server,
                       access->encoded_token, COOKIE_LIFE_S, is_secure ? "; Secure" : "");
}
