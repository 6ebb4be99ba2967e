/* capture.h - records from the profiler servers of running jobs, all at once, into one session. */
#pragma once

#include "capture/plan.h"
#include "capture/progress.h"

struct capture {
    const struct capture_plan *plan;
    struct host_progress *hosts; /* by target */
    int64_t recorded_ms;         /* from 0 to the plan's duration */
    size_t done_count;
    const char *path; /* of the session's folder; NULL until the end, and if no host gave anything */
};

/* Called about ten times a second. Returning false stops the hosts that have not ended. It may fail(). */
typedef bool capture_watcher(void *context, const struct capture *capture);

/* Loads libcurl and makes the logdir, whose absolute path it returns. Call it once, before any thread captures. */
const char *capture_prepare(struct pool *pool, const struct capture_plan *plan);

/* A host's failure is in the result, and costs the others nothing. This fails only if the folder cannot be made or
 * memory runs out. Freeing `pool` then removes what there is of the capture. */
struct capture capture_run(struct pool *pool, const struct capture_plan *plan, capture_watcher *watch, void *context);

/* Milliseconds on a clock that never goes back. */
int64_t capture_clock_ms(void);
