/* listener.h - the listening socket. */
#pragma once

#include "processing/base/text.h"

struct listener {
    int socket;
    int port;
    /* Each is a host with the port, as it goes in a URL. The one that others are most likely to reach comes first. */
    text_list authorities;
    bool is_loopback;
};

/* A NULL `host` means every interface, and port 0 any free port. Fails with ERR_IO, saying what to do. */
struct listener listener_open(struct pool *pool, const char *host, int port);
