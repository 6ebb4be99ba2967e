/* program_launches.h - when the host asked for each run of a compiled program.
 *
 * A device runs programs in the order in which they were launched. For each program, the first of these that the
 * capture allows is used:
 * 1. The links from its runs back to the host, which a TPU records.
 * 2. The order of the host's calls that name the program, which JAX records on any device.
 * 3. The order of the turns, if the host does not wait for the work and each turn has equally many runs. */
#pragma once

#include "processing/derive/steps/marks.h"

#define LAUNCH_UNKNOWN INT64_MIN
#define LAUNCH_BEFORE_CAPTURE (INT64_MIN + 1)

struct program_launches {
    int64_t *times_ps; /* for each event of the track of runs: a time, or one of the two values above */
    bool is_recorded;  /* some time comes from a link or a call, and not from the order of the turns */
    bool is_lost;      /* the turns are far shorter than the main program, whose runs cannot be paired with them */
};

/* `thread` runs the loop, and `turns` holds the loop's turns on that thread. The result lives in the scratch pool. */
struct program_launches program_launches_find(const struct step_finder *finder, const struct track *runs,
                                              const struct track *thread, const struct step_marks *turns);
