/* access_log.h - a line for each request. It uses no pool, so refusals for lack of memory are logged too. */
#pragma once

#include <time.h>

#include "server/http/access.h"

/* What is kept of a request until its reply has been sent. */
struct log_entry {
    char request[1024];
    struct timespec began;
    unsigned status; /* 0 until there is a reply */
};

/* Returns a descriptor that is closed with `pool`, or -1 for a NULL path. "-" is standard error. */
int access_log_open(struct pool *pool, const char *path);

/* Notes the request, percent-encoded and without the token. */
void access_log_begin(struct log_entry *entry, const struct access *access, struct MHD_Connection *connection,
                      const char *method, const char *path);

void access_log_write(int log, const struct log_entry *entry, struct MHD_Connection *connection, bool is_complete);
