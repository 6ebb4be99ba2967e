#include "processing/read/hlo/hlo.h"

#include <stdio.h>

#include "processing/base/budget.h"
#include "processing/base/shared.h"
#include "processing/io/file.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/io/path.h"
#include "processing/io/remote.h"
#include "processing/read/hlo/module.h"
#include "processing/read/hlo_text/hlo_text.h"

struct program_read_task {
    struct pool *pool, *files; /* of the program, and of the bytes that it is read from */
    const struct program_source *source;
    const char *report_path; /* of the report that is being opened, or NULL */
    const struct program *program;
};

static struct str open_file(struct pool *pool, const char *path)
{
    struct str bytes = mapping_open(pool, path);
    return inflate_is_compressed(bytes) ? inflate_rest(pool, inflater_new(pool, bytes), str_of("")) : bytes;
}

enum { LIMIT_SHARES = 16 }; /* The programs that are kept take at most this share of the memory limit. */

struct shared_program {
    struct shared shared;
    const struct program *program;
    struct budget_account account;
};

static struct lru_cache shared_programs = LRU_CACHE(LRU_MAX_ENTRIES, 0);
static atomic_size_t sharer_count;

static void stop_sharing(void *unused)
{
    (void)unused;
    if (atomic_fetch_sub(&sharer_count, 1) == 1)
        lru_cache_clear(&shared_programs);
}

void hlo_share_programs(struct pool *pool)
{
    pool_defer(pool, 0, stop_sharing);
    pthread_mutex_lock(&shared_programs.lock);
    shared_programs.max_bytes = budget_limit_bytes() / LIMIT_SHARES;
    pthread_mutex_unlock(&shared_programs.lock);
    atomic_fetch_add(&sharer_count, 1);
}

/* The key covers the source's name, so that two sources of one host never get the same program. */
static const struct program *read_shared_proto(struct pool *pool, const struct program_source *source, struct str bytes)
{
    uint64_t seed = hash_text(source->name, hash_text(source->id, hash_text(source->stage, 0)));
    uint64_t key = hash_bytes(bytes.data, bytes.size, seed);
    struct shared_program *found = lru_cache_get(&shared_programs, pool, key);
    if (found)
        return found->program;
    struct shared_program *made = SHARED_NEW(pool, struct shared_program);
    struct pool *own = pool_new(made->shared.pool);
    pool_set_account(own, &made->account);
    made->program = hlo_read_proto(own, bytes);
    size_t size_bytes = atomic_load(&made->account.held_bytes);
    /* A file that was overwritten meanwhile must not give its program to the hosts of other files. */
    if (size_bytes <= budget_limit_bytes() / LIMIT_SHARES && hash_bytes(bytes.data, bytes.size, seed) == key)
        lru_cache_add(&shared_programs, pool, key, &made->shared, size_bytes);
    return made->program;
}

static void read_program(void *context)
{
    struct program_read_task *task = context;
    const struct program_source *source = task->source;
    struct str bytes = source->path ? open_file(task->files, source->path) : source->bytes;
    if (!hlo_text_opens(bytes)) {
        task->program = atomic_load(&sharer_count) ? read_shared_proto(task->pool, source, bytes)
                                                   : hlo_read_proto(task->pool, bytes);
        return;
    }
    struct str reports[BUFFER_REPORT_COUNT] = {0};
    for (size_t i = 0; i < BUFFER_REPORT_COUNT; i++)
        if ((task->report_path = source->report_paths[i]))
            reports[i] = open_file(task->files, task->report_path);
    task->report_path = NULL;
    task->program = hlo_text_parse(task->pool, bytes, reports);
}

const struct program *hlo_parse(struct pool *pool, const struct program_source *source)
{
    if (!source->path)
        mapping_fetch_parts(mapping_find_lazy(source->bytes.data), &source->bytes, 1);
    struct program_read_task task = {.pool = pool_new(pool), .files = pool_new(pool), .source = source};
    struct error err;
    bool is_read = guard_run(read_program, &task, &err);
    pool_free(task.files);
    if (source->path && file_version_of(source->path).stamp != source->stamp)
        fail(ERR_CHANGED, "%s has changed", source->path);
    if (is_read)
        return task.program;
    /* Trouble with memory or with a bucket passes, so it must not be kept as a program that cannot be read. */
    if (err.code == ERR_NO_MEMORY || err.code == ERR_CHANGED)
        fail_with(&err);
    if (err.code == ERR_IO && source->path && path_is_remote(source->path))
        fail(ERR_IO, "%s: %s", source->path, err.message);
    pool_free(task.pool);
    struct program *program = NEW(pool, struct program);
    program->failure = NEW(pool, struct error);
    *program->failure = err;
    if (task.report_path)
        snprintf(program->failure->message, sizeof err.message, "%.300s, which lies beside it: %.1000s",
                 path_name(task.report_path), err.message);
    return program;
}
