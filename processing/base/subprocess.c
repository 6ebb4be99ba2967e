#include "processing/base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10 };

/* A socket serves as the child's input and output, because writing to a socket can be told not to raise SIGPIPE. */
struct child {
    pid_t id; /* 0 once it has been waited for */
    int socket;
    bool is_open;
};

static int wait_for(struct child *child)
{
    int status = 0;
    while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
        continue;
    child->id = 0;
    return status;
}

static void end_child(void *object)
{
    struct child *child = object;
    if (child->is_open)
        close(child->socket);
    child->is_open = false;
    if (child->id) {
        kill(child->id, SIGKILL);
        wait_for(child);
    }
}

/* Returns 0 or an errno. */
static int start(struct child *child, const char *const *arguments)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return errno;
    *child = (struct child){.socket = ends[0], .is_open = true};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    bool is_ready = !posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) &&
                    !posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) &&
                    !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t id = 0;
    int error =
        is_ready ? posix_spawnp(&id, arguments[0], &actions, &attributes, (char *const *)arguments, environ) : ENOMEM;
    child->id = error ? 0 : id;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    return error;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void feed(const struct child *child, struct str *input)
{
    ssize_t sent = send(child->socket, input->data, input->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0)
        *input = (struct str){input->data + sent, input->size - (size_t)sent};
    else if (errno != EAGAIN && errno != EINTR)
        input->size = 0;
    if (input->size == 0)
        shutdown(child->socket, SHUT_WR);
}

enum child_result child_filter(const char *const *arguments, struct str input, struct buffer *output, int limit_ms)
{
    struct child *child = pool_defer(output->pool, sizeof *child, end_child);
    int error = start(child, arguments);
    if (error)
        return error == ENOENT || error == EACCES ? CHILD_MISSING : CHILD_FAILED;
    feed(child, &input);
    for (int64_t end_ms = now_ms() + limit_ms, left_ms; (left_ms = end_ms - now_ms()) > 0;) {
        struct pollfd watch = {child->socket, (short)(POLLIN | (input.size ? POLLOUT : 0)), 0};
        if (poll(&watch, 1, (int)left_ms) <= 0)
            continue;
        if (input.size)
            feed(child, &input);
        ssize_t got = recv(child->socket, buffer_room(output, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
        output->size += (size_t)MAX(got, 0);
        if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
            return wait_for(child) == 0 ? CHILD_DONE : CHILD_FAILED;
    }
    end_child(child);
    return CHILD_TOO_SLOW;
}
