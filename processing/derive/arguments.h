/* arguments.h - reads a few named arguments of an event again from the file. This is too slow to do for every event. */
#pragma once

#include "processing/model/host.h"

/* Sets texts[i] to the value of keys[i], a string without its quotes, or to "" if the event has none. */
void event_arguments(struct pool *pool, const struct host *host, struct event_ref event, const char *const *keys,
                     size_t count, const char **texts);

/* Parses a size or a count. Returns NaN unless the whole text is an integer of 0 or more. */
double argument_size(const char *text);
