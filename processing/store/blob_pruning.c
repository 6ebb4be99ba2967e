#include "processing/store/blob_pruning.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "processing/base/sort.h"
#include "processing/base/text.h"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, LONGEST_UNUSED_S = 30 * DAY_S, MOST_BYTES = 1 << 30, HASH_DIGITS = 16 };

void pruning_note_use(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && time(NULL) - status.st_mtime > HOUR_S)
        utimensat(AT_FDCWD, path, NULL, 0);
}

/* What follows a hash and then `suffix` at the start of `name`, or NULL. */
static const char *after_hash(const char *name, const char *suffix)
{
    bool has_both = strspn(name, "0123456789abcdef") == HASH_DIGITS && text_starts(name + HASH_DIGITS, suffix);
    return has_both ? name + HASH_DIGITS + strlen(suffix) : NULL;
}

struct cached {
    const char *name;
    int64_t unused_s, size_bytes;
    bool is_draft; /* left by a process that was stopped while it wrote */
};

static int compare_by_use(const void *a, const void *b)
{
    return COMPARE(((const struct cached *)a)->unused_s, ((const struct cached *)b)->unused_s);
}

static void close_directory(void *object)
{
    if (*(DIR **)object)
        closedir(*(DIR **)object);
}

struct pruning {
    struct pool *pool;
    const char *folder;
};

static void prune(void *context)
{
    const struct pruning *pruning = context;
    struct pool *pool = pruning->pool;
    DIR **directory = pool_defer(pool, sizeof(DIR *), close_directory);
    *directory = opendir(pruning->folder);
    if (!*directory)
        return;
    VEC(struct cached) files = {0};
    for (const struct dirent *found; (found = readdir(*directory));) { // NOLINT(concurrency-mt-unsafe)
        const char *rest = after_hash(found->d_name, ".summary");
        const char *end = rest && *rest == '.' ? after_hash(rest + 1, ".part") : rest;
        struct stat status;
        if (end && !*end && fstatat(dirfd(*directory), found->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            VEC_PUSH(pool, files,
                     (struct cached){text_copy(pool, str_of(found->d_name)), time(NULL) - status.st_mtime,
                                     status.st_size, end != rest});
    }
    VEC_SORT(files, compare_by_use);
    int64_t bytes = 0;
    VEC_EACH (file, files) {
        bytes += file->is_draft ? 0 : MIN(file->size_bytes, MOST_BYTES + 1);
        if (file->unused_s > (file->is_draft || bytes > MOST_BYTES ? DAY_S : LONGEST_UNUSED_S))
            unlinkat(dirfd(*directory), file->name, 0);
    }
}

void pruning_run(struct pool *scratch, const char *folder)
{
    static _Atomic(time_t) last_s;
    time_t before_s = atomic_load(&last_s), now_s = time(NULL);
    struct error err;
    if (now_s - before_s >= HOUR_S && atomic_compare_exchange_strong(&last_s, &before_s, now_s))
        guard_run(prune, &(struct pruning){scratch, folder}, &err);
}
