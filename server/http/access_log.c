#include "server/http/access_log.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

static void close_log(void *object)
{
    if (*(int *)object >= 0)
        close(*(int *)object);
}

int access_log_open(struct pool *pool, const char *path)
{
    if (!path)
        return -1;
    if (text_is(path, "-"))
        return STDERR_FILENO;
    int *log = pool_defer(pool, sizeof *log, close_log);
    *log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640);
    if (*log < 0)
        fail(ERR_IO, "--access-log %s: %s", path, strerror(errno));
    return *log;
}

struct line_writer {
    char *at, *end; /* text beyond `end` is left out */
    const char *token;
    char separator;
};

static void add_char(struct line_writer *out, char c)
{
    if (out->at < out->end)
        *out->at++ = c;
}

/* The token is hidden wherever it appears, because a client may have sent it under a misspelt key. */
static void add_part(struct line_writer *out, const char *text)
{
    static const char hex[] = "0123456789ABCDEF";
    if (out->token && strstr(text, out->token))
        text = "*";
    for (const unsigned char *at = (const unsigned char *)text; *at && out->at < out->end; at++) {
        if (*at > ' ' && *at < 0x7f && !strchr("\"%&=?\\<>", *at)) {
            add_char(out, (char)*at);
        } else {
            add_char(out, '%');
            add_char(out, hex[*at >> 4]);
            add_char(out, hex[*at & 15]);
        }
    }
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key, const char *value)
{
    (void)kind;
    struct line_writer *out = context;
    add_char(out, out->separator);
    out->separator = '&';
    add_part(out, key);
    add_char(out, '=');
    add_part(out, text_has_any_case(key, "token") ? "*" : value ? value : "");
    return out->at < out->end ? MHD_YES : MHD_NO;
}

void access_log_begin(struct log_entry *entry, const struct access *access, struct MHD_Connection *connection,
                      const char *method, const char *path)
{
    struct line_writer out = {entry->request, entry->request + sizeof entry->request - 1, access->token, '?'};
    clock_gettime(CLOCK_MONOTONIC, &entry->began);
    add_part(&out, method);
    add_char(&out, ' ');
    add_part(&out, path);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &out);
    *out.at = '\0';
}

void access_log_write(int log, const struct log_entry *entry, struct MHD_Connection *connection, bool is_complete)
{
    char when[32], peer[NI_MAXHOST] = "-", line[sizeof entry->request + sizeof peer + 128];
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now.tv_sec, &parts));
    const struct sockaddr *from = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    getnameinfo(from, from->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), peer,
                sizeof peer, NULL, 0, NI_NUMERICHOST);
    clock_gettime(CLOCK_MONOTONIC, &now);
    double ms = (double)(now.tv_sec - entry->began.tv_sec) * 1e3 + (double)(now.tv_nsec - entry->began.tv_nsec) / 1e6;
    int size = snprintf(line, sizeof line, "%s %s %s %u %.1fms%s\n", when,
                        text_starts(peer, "::ffff:") ? peer + strlen("::ffff:") : peer, entry->request, entry->status,
                        ms, is_complete ? "" : " cut");
    /* A single write keeps the lines of different threads apart. If the disk is full, the line is lost and the
     * server goes on. */
    while (write(log, line, (size_t)size) < 0 && errno == EINTR)
        continue;
}
