#include "trace/file.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "trace/error.h"

#define SUFFIX ".xplane.pb"

/* Chooses a path in a log directory, in the layout that JAX uses. The name includes the process id, so that processes
 * on one machine can share a session. */
static bool name_in_logdir(char *file, const char *logdir, int64_t epoch_start_ns)
{
    char host[HOST_NAME_MAX + 1] = "localhost", stamp[32] = "", repeat[16] = "";
    gethostname(host, sizeof host - 1);
    time_t seconds = (time_t)(epoch_start_ns / 1000000000);
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(stamp, sizeof stamp, "%Y_%m_%d_%H_%M_%S", &local);
    for (unsigned number = 2;; number++) {
        if (snprintf(file, PATH_MAX, "%s/plugins/profile/%s%s/%s-%d" SUFFIX, logdir, stamp, repeat, host,
                     (int)getpid()) >= PATH_MAX)
            return false;
        if (access(file, F_OK) != 0)
            return true;
        snprintf(repeat, sizeof repeat, "_%u", number);
    }
}

/* Errors are ignored here, because creating the file will report them. */
static void make_parents(char *file)
{
    for (char *slash = strchr(file + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(file, 0777);
        *slash = '/';
    }
}

/* Returns 0 or an errno. */
static int write_and_rename(const char *path, put_fn *put, const void *context)
{
    static atomic_uint count;
    char partial[PATH_MAX + 64];
    snprintf(partial, sizeof partial, "%s.%d-%u.partial", path, (int)getpid(), atomic_fetch_add(&count, 1));
    struct proto_output out = {.file = fopen(partial, "we")};
    if (!out.file)
        return errno;
    put(&out, context);
    int code = fflush(out.file) != 0 || ferror(out.file) ? (errno ? errno : EIO) : 0;
    if (fclose(out.file) != 0 && !code)
        code = errno;
    if (!code && rename(partial, path) != 0)
        code = errno;
    if (code)
        unlink(partial);
    return code;
}

static bool names_file(const char *path)
{
    size_t size = strlen(path);
    return size >= strlen(SUFFIX) && strcmp(path + size - strlen(SUFFIX), SUFFIX) == 0;
}

bool ridgeline_can_write(const char *path)
{
    if (!*path)
        return ridgeline_fail(EINVAL, "the path to write to is empty");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", *path == '/' ? "" : "./", path, names_file(path) ? "" : "/");
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        slash[1] = '\0';
        if (access(folder, W_OK) == 0)
            return true;
        if (errno != ENOENT)
            break;
    }
    return ridgeline_fail(errno, "cannot write to %.300s: %s", path, strerror(errno));
}

char *ridgeline_write_file(const char *path, int64_t epoch_start_ns, put_fn *put, const void *context)
{
    if (!path || !*path) {
        ridgeline_fail(EINVAL, "the path to write to is empty");
        return NULL;
    }
    char *file = malloc(PATH_MAX);
    int code = ENOMEM;
    if (file) {
        code = ENAMETOOLONG;
        if (names_file(path) ? snprintf(file, PATH_MAX, "%s", path) < PATH_MAX
                             : name_in_logdir(file, path, epoch_start_ns)) {
            make_parents(file);
            code = write_and_rename(file, put, context);
        }
    }
    if (!code)
        return file;
    free(file);
    ridgeline_fail(code, "cannot write to %.300s: %s", path, strerror(code));
    return NULL;
}
