/* request_from_text.h - builds a request from a query string such as "sort=name&limit=2". Call it from a GUARDED_TEST.
 */
#pragma once

#include "handlers/request.h"

/* The request lives in `test_pool`, and has no session. */
struct request *request_from_text(const char *parameters);

/* Runs `handle` on such a request, and returns the message of its ERR_BAD_REQUEST. Any other outcome fails the test. */
const char *request_error(void (*handle)(struct request *), const char *parameters);
