/* needed_hosts.h - which hosts a request names. This is worked out before any host is loaded. */
#pragma once

#include "handlers/request.h"

enum {
    MOST_HOSTS_UNFOLDED = 16, /* the timeline of a larger session opens with a row for each host */
    HOST_ROW_LETTER = 'h',    /* ends the id of such a row, as in "kqzmfa-h" */
};

/* Parses a host's id or number at `*at` and moves past it. Returns false if the session has no such host. */
bool request_take_host(const struct request *request, const char **at, size_t *number);

/* By host number: whether the parameter `hosts` names the host. Returns NULL if that parameter is absent or "auto". */
const bool *request_host_numbers(const struct request *request);

/* By host number: whether the request names a track or an event of the host. Such a host stays loaded throughout. */
const bool *request_held_hosts(const struct request *request);

/* Whether the request may be about fewer than all hosts. */
bool request_names_some_hosts(const struct request *request);
