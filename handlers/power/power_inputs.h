/* power_inputs.h - finds a request's power logs. A session's version does not cover the logs, so a reply that uses them
 * is not cached. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/power/alignment.h"

/* Finds the logs and places them on the session's timeline. Later calls in the request return the same result. */
const struct power_alignment *request_power_alignment(const struct request *request);
