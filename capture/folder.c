#include "capture/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "processing/base/map.h"

static const char marker_name[] = ".ridgeline-series", part_suffix[] = ".part", final_suffix[] = ".xplane.pb";
static const char damaged_line[] = "\ndamaged\n";

struct host_file_name {
    char text[NAME_MAX + 1];
};

static struct host_file_name name_of(const struct target *target, const char *suffix)
{
    struct host_file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", target->name, suffix);
    return name;
}

static bool has_file(int folder, const struct target *target)
{
    struct stat status;
    return fstatat(folder, name_of(target, final_suffix).text, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode) && status.st_size;
}

static bool remove_file(int folder, const char *name)
{
    return unlinkat(folder, name, 0) == 0 || errno == ENOENT;
}

static bool remove_host(int folder, const struct target *target)
{
    return remove_file(folder, name_of(target, part_suffix).text) &&
           remove_file(folder, name_of(target, final_suffix).text);
}

const char *folder_prepare(struct pool *pool, const char *logdir)
{
    char *path = text_format(pool, "%s/plugins/profile/", logdir), real[PATH_MAX];
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
            fail(ERR_IO, "cannot make the folder %s: %s", path, strerror(errno));
    }
    if (access(path, W_OK | X_OK) != 0 || !realpath(logdir, real))
        fail(ERR_IO, "cannot write to %s: %s", path, strerror(errno));
    return text_copy(pool, str_of(real));
}

/* Identifies a series by its set of targets. The hashes are added, so that the order of the targets does not matter. */
static uint64_t series_of(const struct capture_plan *plan)
{
    uint64_t series = 0;
    VEC_EACH (target, plan->targets)
        series += hash_text(target->name, 0);
    return series;
}

static const char *marker_start(struct pool *pool, const struct capture_plan *plan, const char *name)
{
    return text_format(pool, "series %016" PRIx64 "\nfolder %s\nstarted_ns ", series_of(plan), name);
}

static void write_marker(struct pool *pool, struct capture_folder *folder, struct timespec now)
{
    const char *text = text_format(pool, "%s%" PRId64 "\n", marker_start(pool, folder->plan, folder->name),
                                   (int64_t)now.tv_sec * 1000000000 + now.tv_nsec);
    folder->marker = openat(folder->descriptor, marker_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (folder->marker >= 0)
        /* This waits if another process is reading the marker. Errors are ignored, because some file systems have no
         * locks. */
        flock(folder->marker, LOCK_EX);
    if (folder->marker < 0 || dprintf(folder->marker, "%s", text) < 0)
        fail(ERR_IO, "cannot write to %s: %s", folder->path, strerror(errno));
}

static void close_folder(void *object)
{
    struct capture_folder *folder = object;
    if (!folder->is_made)
        return;
    bool has_any = false;
    for (size_t i = 0; folder->descriptor >= 0 && i < folder->plan->targets.count; i++) {
        has_any |= folder->is_committed[i];
        if (!folder->is_committed[i])
            remove_host(folder->descriptor, &folder->plan->targets.items[i]);
    }
    if (folder->marker >= 0)
        close(folder->marker);
    if (!has_any) {
        remove_file(folder->descriptor, marker_name);
        rmdir(folder->path);
    }
    if (folder->descriptor >= 0)
        close(folder->descriptor);
}

struct capture_folder *folder_new(struct pool *pool, const struct capture_plan *plan)
{
    /* This array is allocated before the folder, so that close_folder() can still read it. */
    bool *is_committed = NEW_ARRAY(pool, bool, plan->targets.count);
    struct capture_folder *folder = pool_defer(pool, sizeof *folder, close_folder);
    *folder = (struct capture_folder){.plan = plan, .descriptor = -1, .marker = -1, .is_committed = is_committed};
    folder->root = text_format(pool, "%s/plugins/profile", folder_prepare(pool, plan->logdir));
    struct timespec now;
    struct tm local;
    char time[64];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(time, sizeof time, "%Y_%m_%d_%H_%M_%S", localtime_r(&now.tv_sec, &local));
    const char *slash = text_ends_any_case(plan->logdir, "/") ? "" : "/";
    for (unsigned number = 1; !folder->is_made; number++) {
        folder->name = number == 1 ? text_copy(pool, str_of(time)) : text_format(pool, "%s_%u", time, number);
        if (snprintf(folder->path, PATH_MAX, "%s%splugins/profile/%s", plan->logdir, slash, folder->name) >= PATH_MAX)
            fail(ERR_IO, "cannot make a folder in %s: %s", plan->logdir, strerror(ENAMETOOLONG));
        folder->is_made = mkdir(folder->path, 0777) == 0;
        if (!folder->is_made && errno != EEXIST)
            fail(ERR_IO, "cannot make the folder %s: %s", folder->path, strerror(errno));
    }
    folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->descriptor < 0)
        fail(ERR_IO, "cannot open %s: %s", folder->path, strerror(errno));
    if (plan->is_series)
        write_marker(pool, folder, now);
    return folder;
}

int folder_open_part(const struct capture_folder *folder, size_t target)
{
    return openat(folder->descriptor, name_of(&folder->plan->targets.items[target], part_suffix).text,
                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool folder_commit_part(struct capture_folder *folder, size_t target)
{
    const struct target *host = &folder->plan->targets.items[target];
    return folder->is_committed[target] = renameat(folder->descriptor, name_of(host, part_suffix).text,
                                                   folder->descriptor, name_of(host, final_suffix).text) == 0;
}

bool folder_adopt(struct capture_folder *folder, size_t target)
{
    return folder->is_committed[target] = has_file(folder->descriptor, &folder->plan->targets.items[target]);
}

const char *folder_file_path(struct pool *pool, const struct capture_folder *folder, size_t target)
{
    return text_format(pool, "%s/%s", folder->path, name_of(&folder->plan->targets.items[target], final_suffix).text);
}

void folder_reject(struct capture_folder *folder, size_t target)
{
    folder->is_committed[target] = false;
}

void folder_mark_damaged(struct capture_folder *folder)
{
    if (folder->marker >= 0 && !folder->is_damaged)
        dprintf(folder->marker, "%s", damaged_line);
    folder->is_damaged = true;
}

struct old_capture {
    const char *path;
    long long started_ns;
    bool has_data, is_damaged;
};

/* Returns whether the folder is a finished capture of this series, and if so fills in `old`. A folder that was renamed
 * or copied no longer matches its marker, and so is never deleted. */
static bool read_marker(const struct capture_plan *plan, const char *start, struct old_capture *old)
{
    int folder = open(old->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    int marker = openat(folder, marker_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char text[2 * NAME_MAX] = "";
    bool is_ours = marker >= 0 && (flock(marker, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                   read(marker, text, sizeof text - 1) > 0 && text_starts(text, start);
    if (is_ours)
        old->started_ns = strtoll(text + strlen(start), NULL, 10);
    old->is_damaged = is_ours && strstr(text + strlen(start), damaged_line);
    for (size_t i = 0; is_ours && !old->has_data && i < plan->targets.count; i++)
        old->has_data = has_file(folder, &plan->targets.items[i]);
    if (marker >= 0)
        close(marker);
    close(folder);
    return is_ours;
}

/* Deletes a capture, and returns 0 or an errno. The marker is deleted last, so that a later run retries after a
 * failure. */
static int remove_capture(const struct capture_plan *plan, const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return errno;
    bool succeeded = true;
    VEC_EACH (target, plan->targets)
        succeeded = succeeded && remove_host(folder, target);
    int problem = succeeded && remove_file(folder, marker_name) && rmdir(path) == 0 ? 0 : errno;
    close(folder);
    return problem;
}

static int newest_first(const void *a, const void *b)
{
    const struct old_capture *x = a, *y = b;
    return x->started_ns == y->started_ns ? strcmp(y->path, x->path) : x->started_ns < y->started_ns ? 1 : -1;
}

static void close_listing(void *object)
{
    DIR **listing = object;
    if (*listing)
        closedir(*listing);
}

text_list folder_prune(struct pool *pool, const struct capture_plan *plan, const char *latest, size_t keep)
{
    const char *name = strrchr(latest, '/') + 1, *root = text_copy(pool, str_between(latest, name));
    text_list remarks = {0};
    struct old_capture own = {.path = latest};
    if (!read_marker(plan, marker_start(pool, plan, name), &own))
        /* A later capture has already deleted this capture and all earlier ones. */
        return remarks;
    DIR **listing = (DIR **)pool_defer(pool, sizeof(DIR *), close_listing);
    if (!(*listing = opendir(root)))
        fail(ERR_IO, "cannot list %s: %s", root, strerror(errno));
    VEC(struct old_capture) old_captures = {0};
    for (const struct dirent *entry; (entry = readdir(*listing));) {
        struct old_capture old = {.path = text_format(pool, "%s%s", root, entry->d_name)};
        if (!text_is(entry->d_name, name) && read_marker(plan, marker_start(pool, plan, entry->d_name), &old))
            VEC_PUSH(pool, old_captures, old);
    }
    if (old_captures.count)
        qsort(old_captures.items, old_captures.count, sizeof *old_captures.items, newest_first);
    size_t kept = 1;
    VEC_EACH (old, old_captures) {
        /* Captures that started later than ours are kept. Otherwise two commands that finish together could delete each
         * other's captures. */
        bool stays = old->has_data && (kept < keep || newest_first(old, &own) < 0);
        kept += old->has_data && !old->is_damaged;
        int problem = stays ? 0 : remove_capture(plan, old->path);
        if (problem == ENOTEMPTY)
            VEC_PUSH(pool, remarks, text_format(pool, "%s stays, with the files that others put there", old->path));
        else if (problem && problem != ENOENT)
            VEC_PUSH(pool, remarks, text_format(pool, "cannot delete %s: %s", old->path, strerror(problem)));
    }
    return remarks;
}
