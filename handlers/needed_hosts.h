/* needed_hosts.h - which hosts a request names. This is worked out before any host is loaded. */
#pragma once

#include "handlers/request.h"

/* Parses a host's id or number at `*at` and moves past it. Returns false if the session has no such host. */
bool request_take_host(const struct request *request, const char **at, size_t *number);

/* By host number: whether the parameter `hosts` names the host. Returns NULL if that parameter is absent or "auto". */
const bool *request_host_numbers(const struct request *request);

/* By host number: whether a view that reads events needs the host to be loaded. */
const bool *request_needed_hosts(const struct request *request, const struct session_version *version);
