/* arguments.h - a few named arguments of an event, read again from the file. */
#pragma once

#include "processing/model/host.h"

/* Sets texts[i] to the value of keys[i], a string without its quotes, or to "" if the event has none. */
void event_arguments(struct pool *pool, const struct host *host, struct event_ref event, const char *const *keys,
                     size_t count, const char **texts);

/* NaN unless all of the text is a whole number of 0 or more. */
double argument_size(const char *text);
