/* repeats.h - finds an event that repeats as if it ran once in each step. */
#pragma once

#include "processing/derive/steps/turns.h"

struct repeated_event {
    const struct track *track;
    const char *name;
    interval_list runs; /* in order, without those that lie inside an earlier one; empty if nothing repeats */
    enum anchor_place place;
    bool is_start_unknown; /* the runs are periods of a program, which may begin at any of its ops */
};

/* Finds the program that takes the most time among those that ran three times or more, on the first device that sets
 * the pace and has such a program. A function that was compiled again for other shapes counts as one program. If a
 * turn runs that program several times, the answer is a rarer one, such as the program that applies the gradients. */
struct repeated_event repeated_program(const struct step_finder *finder);

/* Finds what repeats on the main thread. It tries the optimizer, the data loader, the outermost module and the user's
 * annotations in that order, and within the first that repeats takes the name with the most time. The loader wins over
 * an optimizer that runs several times for each batch. GradScaler's update stands in for an optimizer that skips turns.
 */
struct repeated_event repeated_host_call(const struct step_finder *finder);
