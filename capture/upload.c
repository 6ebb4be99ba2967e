#include "capture/upload.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "processing/base/threads/parallel.h"
#include "processing/io/folder.h"
#include "processing/io/mapping.h"
#include "processing/io/path.h"
#include "processing/io/remote.h"

enum { UPLOADS_AT_ONCE = 8 };

const char *upload_prepare(struct pool *pool, const char *logdir)
{
    remote_probe(logdir);
    return path_resolve(pool, logdir);
}

static void remove_logdir(void *logdir)
{
    static const char *const folders[] = {"/plugins/profile", "/plugins", ""};
    for (size_t i = 0; *(char *)logdir && i < COUNT_OF(folders); i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s", (char *)logdir, folders[i]);
        rmdir(path);
    }
}

const char *upload_make_local_logdir(struct pool *pool)
{
    char *logdir = pool_defer(pool, PATH_MAX, remove_logdir);
    snprintf(logdir, PATH_MAX, "%s/ridgeline-XXXXXX", remote_temporary_folder());
    if (!mkdtemp(logdir)) {
        *logdir = '\0';
        fail(ERR_IO, "a capture into a bucket needs a temporary folder in %s: %s. Set TMPDIR to another folder",
             remote_temporary_folder(), strerror(errno));
    }
    return logdir;
}

struct upload_task {
    struct pool *pool;
    const char *folder, *logdir, *url;
    struct folder_listing files;
};

static void upload_file(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct upload_task *task = context;
    struct pool *scratch = pool_new(task->pool);
    const char *name = task->files.entries.items[index].name;
    remote_write(scratch, path_join(scratch, task->url, name),
                 mapping_open(scratch, path_join(scratch, task->folder, name)));
    pool_free(scratch);
}

/* As on disk, a second capture within one second gets a number. */
static void upload_files(void *context)
{
    struct upload_task *task = context;
    const char *first = text_format(task->pool, "%s/plugins/profile/%s", path_resolve(task->pool, task->logdir),
                                    path_name(task->folder));
    task->url = first;
    for (unsigned number = 2; remote_probe(task->url); number++)
        task->url = text_format(task->pool, "%s_%u", first, number);
    parallel_for_waits(task->files.entries.count, UPLOADS_AT_ONCE, upload_file, task);
}

const char *upload_capture(struct pool *pool, const char *folder, const char *logdir)
{
    struct upload_task task = {.pool = pool, .folder = folder, .logdir = logdir, .files = folder_list(pool, folder)};
    struct error err;
    if (!guard_run(upload_files, &task, &err))
        fail(err.code, "%s. The capture is kept in %s", err.message, folder);
    VEC_EACH (file, task.files.entries)
        file_delete(path_join(pool, folder, file->name));
    rmdir(folder);
    return task.url;
}
