/* tls.h - the files of --tls-cert and --tls-key. */
#pragma once

#include "server/options.h"

struct tls {
    const char *certificate, *key; /* PEM */
};

/* Fails with ERR_IO, naming the flag, the file and the cause. */
struct tls tls_read(struct pool *pool, const struct options *options);
