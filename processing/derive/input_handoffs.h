/* input_handoffs.h - waits for input that no name gives away: the loop takes its batch from a queue, a future or a
 * generator. Only Python frames show these.
 *
 * Such a wait on a thread that runs the loop is for input unless something speaks against that:
 *   - The wait lies in an event that does something else, such as a compile, or its caller is named for other work.
 *   - The producer saves, logs or the like, or spends most of the wait on the model. The producer is the generator, or
 *     the thread that last delivered a value during the wait.
 *   - The wait is for a future, and happens only once or follows all of its step's work, as a checkpoint does.
 * Joining a thread, or waiting for an event or a lock, hands over no value and never counts.
 *
 * The list is built on first use, belongs to the host and never changes. The cost is linear in the events of the
 * threads that have Python frames. */
#pragma once

#include "processing/derive/devices.h"

struct input_handoff {
    struct interval window;
    struct event_ref wait;
    struct event_ref producer; /* what made the value; the wait itself if that was not recorded */
    /* If another thread made the value in code whose frame began before the recording: the built-in function in which
     * that thread spent the wait. Otherwise this has no track. */
    struct event_ref builtin;
};

typedef VEC(struct input_handoff) input_handoffs;

/* The handoffs ascend by start. They include those inside a stage that is input by its name. */
const input_handoffs *host_input_handoffs(const struct host *host);

/* The innermost frame of a program's own code that holds the middle of `window` and covers half of the window. Failing
 * that, any such frame. The result has no track if there is none. */
struct event_ref thread_main_frame(const struct track *thread, struct interval window);

/* Whether the thread runs the training loop, so that its waits hold up the steps. */
bool thread_runs_loop(const struct host *host, const struct track *thread);
