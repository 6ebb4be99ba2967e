/* needed_hosts.h - which hosts a request names. This is worked out before any host is loaded. */
#pragma once

#include "handlers/request.h"

/* By host number: whether the parameter `hosts` names the host. Returns NULL if that parameter is absent or "auto". */
const bool *request_host_numbers(const struct request *request, size_t host_count);

/* By host number: whether a view that reads events needs the host to be loaded. */
const bool *request_needed_hosts(const struct request *request, const struct session_version *version);
