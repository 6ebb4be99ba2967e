/* deadline.h - stops a thread's current work when its time is up, or when the client that asked for it has gone.
 *
 * The deadline is checked at each allocation and before each task of parallel_for(), so long computations need no
 * checks of their own. The helper threads of parallel_for() share their caller's deadline. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The connection of the client that waits for the work. Set `socket`, and zero the rest. */
struct client_watch {
    int socket;
    _Atomic(int64_t) next_poll_ns;
    atomic_bool is_gone;
};

/* A zeroed deadline never passes, and neither does one that has only a client. Work whose result is cached for other
 * requests, such as a load, runs under such a deadline. */
struct deadline {
    bool is_running;
    int64_t end_ns, length_ns;   /* the length is 0 if the time is not limited */
    struct client_watch *client; /* or NULL */
};

/* Returns a deadline that passes `seconds` from now, or never for 0, and also once the client of the calling thread's
 * current deadline has gone. */
struct deadline deadline_after(double seconds);

struct deadline deadline_get(void);
void deadline_set(struct deadline deadline);

/* Stops the clock, for work whose result is cached for other requests. Pass the result to deadline_resume(). */
struct deadline deadline_pause(void);
void deadline_resume(struct deadline paused);

/* Fails with ERR_LIMIT once the calling thread's deadline has passed. */
void deadline_check(void);

/* Fails with ERR_LIMIT if the client has gone, whether the deadline is running or not. */
void deadline_check_client(void);
