/* repeats.h - finds an event that repeats as if it ran once in each step. */
#pragma once

#include "processing/derive/steps/marks.h"

struct repeated_event {
    const struct track *track; /* NULL if nothing repeats */
    const char *name;
    size_t count;
    wide_t total_ps;
};

/* Finds the program that takes the most time among those that ran three times or more, on the first device that sets
 * the pace and has such a program. */
struct repeated_event repeated_main_program(struct pool *scratch, const struct host *host);

/* Finds what repeats three times or more on the main thread. It tries the data loader, the optimizer, the outermost
 * module and the user's annotations in that order, and within the first that repeats takes the name with the most time.
 */
struct repeated_event repeated_host_call(struct pool *scratch, const struct host *host);

/* Lists the runs of an event that was found, in order, without those that lie inside an earlier one. */
interval_list repeated_event_runs(struct pool *scratch, const struct host *host, struct repeated_event repeated);
