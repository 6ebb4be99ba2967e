/* counter_samples.h - which arguments of an event are samples of a counter. */
#pragma once

#include "processing/base/text.h"

/* Whether the events of a line hold counter samples in their arguments. */
bool classify_is_counter_line(const char *line_name);

/* The name of the counter that the argument `key` is a sample of, or an empty text if the argument is no sample. On a
 * line of counters, any argument may be a sample. The result borrows from `key` or `event_name`. */
struct str classify_counter_name(struct str key, const char *event_name, bool on_counter_line);
