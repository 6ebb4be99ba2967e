#include "processing/store/blob_pruning.h"

#include <regex.h>
#include <stdatomic.h>
#include <time.h>

#include "processing/base/sort.h"
#include "processing/io/folder.h"
#include "processing/io/path.h"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, MAX_UNUSED_S = 30 * DAY_S, MAX_CACHE_BYTES = 1 << 30 };

/* Only files with these names are ours to delete. The last group matches a temporary file that was left behind. */
#define BLOB_NAME_PATTERN "^[0-9a-f]{16}\\.(summary)(\\.[0-9a-f]{16}\\.part)?$"

void blob_pruning_note_use(const char *path)
{
    /* Touching at most once an hour spares a fleet's worth of writes for each request. */
    if (time(NULL) - file_info(path).modified_s > HOUR_S)
        file_touch(path);
}

struct blob_file {
    const char *path;
    int64_t unused_s, size_bytes;
    bool is_temporary;
};

typedef VEC(struct blob_file) blob_files;

static void free_pattern(void *pattern)
{
    regfree(pattern);
}

static blob_files list_blobs(struct pool *pool, const char *folder)
{
    blob_files blobs = {0};
    struct folder_listing listing = folder_list(pool, folder);
    regex_t *pattern = pool_defer(pool, sizeof *pattern, free_pattern);
    if (regcomp(pattern, BLOB_NAME_PATTERN, REG_EXTENDED) != 0)
        return blobs;
    VEC_EACH (entry, listing.entries) {
        regmatch_t groups[3];
        if (entry->type != FILE_REGULAR || regexec(pattern, entry->name, COUNT_OF(groups), groups, 0) != 0)
            continue;
        const char *path = path_join(pool, folder, entry->name);
        struct file_info info = file_link_info(path);
        if (info.type == FILE_REGULAR)
            VEC_PUSH(pool, blobs,
                     (struct blob_file){path, time(NULL) - info.modified_s, info.size_bytes, groups[2].rm_so >= 0});
    }
    return blobs;
}

static int compare_by_last_use(const void *a, const void *b)
{
    return COMPARE(((const struct blob_file *)a)->unused_s, ((const struct blob_file *)b)->unused_s);
}

struct pruning_task {
    struct pool *pool;
    const char *folder;
};

static void prune(void *context)
{
    const struct pruning_task *task = context;
    blob_files blobs = list_blobs(task->pool, task->folder);
    VEC_SORT(blobs, compare_by_last_use);
    int64_t bytes = 0;
    VEC_EACH (blob, blobs) {
        bytes += blob->is_temporary ? 0 : MIN(blob->size_bytes, MAX_CACHE_BYTES + 1);
        /* Nothing younger than a day is deleted, because another process may be writing or reading it. */
        if (blob->unused_s > (blob->is_temporary || bytes > MAX_CACHE_BYTES ? DAY_S : MAX_UNUSED_S))
            file_delete(blob->path);
    }
}

void blob_pruning_run(struct pool *scratch, const char *folder)
{
    static _Atomic(time_t) last_run_s;
    time_t before_s = atomic_load(&last_run_s), now_s = time(NULL);
    struct error err;
    if (now_s - before_s >= HOUR_S && atomic_compare_exchange_strong(&last_run_s, &before_s, now_s))
        guard_run(prune, &(struct pruning_task){scratch, folder}, &err);
}
