#include "processing/store/blob_pruning.h"

#include <regex.h>
#include <stdatomic.h>
#include <time.h>

#include "processing/base/sort.h"
#include "processing/io/folder.h"
#include "processing/io/path.h"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, MAX_UNUSED_S = 30 * DAY_S };
enum { MAX_SUMMARY_BYTES = 1 << 30, BYTES_BETWEEN_RUNS = 64 << 20 };

#define MAX_INDEX_BYTES ((int64_t)4 << 30)

/* Only files with these names are ours to delete. The last group matches a temporary file that was left behind. */
#define BLOB_NAME_PATTERN "^[0-9a-f]{16}\\.(summary|preview|index)(\\.[0-9a-f]{16}\\.part)?$"

void blob_pruning_note_use(const char *path)
{
    /* Touching at most once an hour spares a fleet's worth of writes for each request. */
    if (time(NULL) - file_info(path).modified_s > HOUR_S)
        file_touch(path);
}

struct blob_file {
    const char *path;
    int64_t unused_s, size_bytes;
    bool is_temporary, is_index;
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
                     (struct blob_file){path, time(NULL) - info.modified_s, info.size_bytes, groups[2].rm_so >= 0,
                                        entry->name[groups[1].rm_so] == 'i'});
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
    int64_t summary_bytes = 0, index_bytes = 0;
    VEC_EACH (blob, blobs) {
        if (!blob->is_temporary)
            *(blob->is_index ? &index_bytes : &summary_bytes) += MIN(blob->size_bytes, MAX_INDEX_BYTES + 1);
        /* Another process may still be writing a temporary file, or come back to a summary. An index is read at once.
         */
        int64_t most_unused_s = blob->is_temporary ? DAY_S
                                : blob->is_index   ? (index_bytes > MAX_INDEX_BYTES ? INT64_MIN : MAX_UNUSED_S)
                                                   : (summary_bytes > MAX_SUMMARY_BYTES ? DAY_S : MAX_UNUSED_S);
        if (blob->unused_s > most_unused_s)
            file_delete(blob->path);
    }
}

void blob_pruning_run(struct pool *scratch, const char *folder, size_t written_bytes)
{
    static _Atomic(time_t) last_run_s;
    static atomic_size_t bytes_since_run;
    time_t before_s = atomic_load(&last_run_s), now_s = time(NULL);
    bool is_due = atomic_fetch_add(&bytes_since_run, written_bytes) + written_bytes >= BYTES_BETWEEN_RUNS ||
                  now_s - before_s >= HOUR_S;
    if (!is_due || !atomic_compare_exchange_strong(&last_run_s, &before_s, now_s))
        return;
    atomic_store(&bytes_since_run, 0);
    struct error err;
    guard_run(prune, &(struct pruning_task){scratch, folder}, &err);
}
