/* launched_work.h - the work that each turn of a loop on the host gave to a device. */
#pragma once

#include "processing/derive/steps/marks.h"

struct turn_work {
    /* Of the work whose launch is known: its first start on the device's busiest track, or INT64_MAX, and its last end
     * on any track, or INT64_MIN. */
    int64_t start_ps, end_ps;
    /* These also count work whose launch is unknown, in the turn in which that work began. */
    int64_t any_end_ps;
    wide_t total_ps;
    size_t count;
};

#define TURN_WORK_NONE ((struct turn_work){INT64_MAX, INT64_MIN, INT64_MIN, 0, 0})

struct launched_work {
    struct turn_work *turns; /* [0] is for earlier work that holds up the first turn, and [1 + N] for turn N */
    bool is_recorded;        /* the capture says when some work was launched */
    bool is_lost;            /* see struct program_launches and struct work_order */
};

/* The last of `turns` takes the launches up to `limit_ps`. `thread` runs the loop. If no launch is known, only the last
 * few turns are sure to be filled. The result lives in the scratch pool. */
struct launched_work launched_work_find(const struct step_finder *finder, const struct device *device,
                                        const struct track *thread, const struct step_marks *turns, int64_t limit_ps);

enum { TURNS_ALWAYS_FILLED = 4 };
