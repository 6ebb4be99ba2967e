/* deadline.h - a limit on the time that a thread's current work may take.
 *
 * The deadline is checked at each allocation and before each task of parallel_for(), so long computations need no
 * checks of their own. The helper threads of parallel_for() share their caller's deadline. */
#pragma once

#include <stdint.h>

/* A zeroed deadline never passes. */
struct deadline {
    int64_t end_ns, length_ns;
};

/* Returns a deadline `seconds` from now, or one that never passes for 0. */
struct deadline deadline_after(double seconds);

struct deadline deadline_get(void);
void deadline_set(struct deadline deadline);

/* Stops the clock, for work whose result is cached for other requests. Pass the result to deadline_resume(). */
struct deadline deadline_pause(void);
void deadline_resume(struct deadline paused);

/* Fails with ERR_LIMIT once the calling thread's deadline has passed. */
void deadline_check(void);
