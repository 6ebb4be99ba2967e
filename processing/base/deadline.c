#include "processing/base/deadline.h"

#include <poll.h>
#include <time.h>

#include "processing/base/error.h"

enum { POLL_PERIOD_NS = 20000000 };

static _Thread_local struct deadline current;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct deadline deadline_after(double seconds)
{
    int64_t length_ns = seconds > 0 ? MAX((int64_t)(seconds * 1e9), 1) : 0;
    return (struct deadline){true, now_ns() + length_ns, length_ns, current.client};
}

struct deadline deadline_get(void)
{
    return current;
}

void deadline_set(struct deadline deadline)
{
    current = deadline;
}

/* While a deadline is paused, `end_ns` is the time that is left. */
struct deadline deadline_pause(void)
{
    struct deadline paused = current;
    paused.end_ns -= paused.is_running ? now_ns() : 0;
    current = (struct deadline){0};
    return paused;
}

void deadline_resume(struct deadline paused)
{
    current = paused;
    current.end_ns += paused.is_running ? now_ns() : 0;
}

/* The first look at the socket comes a period after the first check, so a quick request makes no system call. */
static void check_client(struct client_watch *client, int64_t at_ns)
{
    int64_t due_ns = atomic_load(&client->next_poll_ns);
    if (at_ns >= due_ns && atomic_compare_exchange_strong(&client->next_poll_ns, &due_ns, at_ns + POLL_PERIOD_NS) &&
        due_ns && poll(&(struct pollfd){.fd = client->socket, .events = POLLRDHUP}, 1, 0) > 0)
        atomic_store(&client->is_gone, true);
    if (atomic_load(&client->is_gone))
        fail(ERR_LIMIT, "the client closed its side of the connection, so the work was stopped");
}

void deadline_check_client(void)
{
    if (current.client)
        check_client(current.client, now_ns());
}

void deadline_check(void)
{
    if (!current.is_running || (!current.length_ns && !current.client))
        return;
    int64_t at_ns = now_ns();
    if (current.client)
        check_client(current.client, at_ns);
    if (current.length_ns && at_ns >= current.end_ns)
        fail(ERR_LIMIT,
             "this view needs more than the limit of %g s. Narrow it with host, device, start_ns and end_ns, or raise "
             "--request-timeout",
             (double)current.length_ns / 1e9);
}
