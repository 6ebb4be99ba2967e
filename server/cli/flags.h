/* flags.h - parses the command line. */
#pragma once

#include "server/options.h"

/* Fails with ERR_BAD_REQUEST for wrong usage. */
struct options options_parse(struct pool *pool, int argument_count, char **arguments);
