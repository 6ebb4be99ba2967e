/* missing_hosts.h - the hosts that could not be read, were cut short, or have no file at all. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

/* One host, or a set of ranks or devices, that the session lacks in whole or in part. */
struct missing_host {
    const char *name, *label;
    const char *state; /* "failed", "partial", "empty" or "absent" */
    const char *reason;
};

typedef VEC(struct missing_host) missing_host_list;

missing_host_list list_missing_hosts(struct pool *pool, const struct fleet *fleet);
