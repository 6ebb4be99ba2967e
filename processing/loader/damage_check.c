#include "processing/loader/damage_check.h"

#include "processing/base/deadline.h"
#include "processing/base/threads/parallel.h"
#include "processing/io/file.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/io/remote.h"
#include "processing/read/file_names.h"
#include "processing/read/framing.h"
#include "processing/store/damage_history.h"

enum { PIECE_BYTES = 256 << 10, MAX_OBJECT_BYTES = 1 << 20, FRAMING_COST_BYTES = 128 << 10, REQUESTS_AT_ONCE = 48 };

struct damage_check_task {
    struct pool *pool;
    VEC(const struct catalog_file *) files;
};

struct stream_check {
    struct pool *pool;
    const char *path;
    enum inflate_state state;
};

static void read_to_end(void *context)
{
    struct stream_check *check = context;
    struct inflater *inflater = inflater_new(check->pool, mapping_open(check->pool, check->path));
    char *piece = pool_alloc(check->pool, PIECE_BYTES, 1);
    while (inflater_read(inflater, piece, PIECE_BYTES) == PIECE_BYTES)
        deadline_check();
    check->state = inflater_state(inflater);
}

/* A file that cannot be read, or that inflates past the limit, stays unchecked. */
static void check_file(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct damage_check_task *task = context;
    const char *path = task->files.items[index]->real_path;
    uint64_t stamp = file_version_of(path).stamp;
    struct stream_check check = {.pool = pool_new(task->pool), .path = path};
    struct error error;
    if (guard_run(read_to_end, &check, &error))
        damage_history_note(path, stamp,
                            check.state == INFLATE_CUT       ? DAMAGE_CUT_SHORT
                            : check.state == INFLATE_DAMAGED ? DAMAGE_CORRUPT
                                                             : DAMAGE_NONE);
    else if (error.code == ERR_NO_MEMORY)
        fail_with(&error);
    pool_free(check.pool);
}

/* Does what the scan of a bucket left out. */
static void check_framing(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct damage_check_task *task = context;
    const struct catalog_file *file = task->files.items[index];
    struct sniff sniff = sniff_file(task->pool, file->real_path);
    if (sniff.content != CONTENT_UNREADABLE)
        damage_history_note(file->real_path, file->stamp,
                            sniff.content == CONTENT_FOREIGN ? DAMAGE_CORRUPT
                                                             : framing_check(file->real_path, file->size_bytes, sniff));
}

/* The page of sessions asks for this check by itself, so no large object is downloaded for it. */
void catalog_check_damage(struct pool *pool, const struct catalog *catalog, int64_t most_bytes)
{
    struct damage_check_task streams = {.pool = pool}, framings = {.pool = pool};
    VEC_EACH (session, catalog->sessions)
        VEC_EACH (host, (*session)->hosts) {
            const struct catalog_file *file = host->file;
            bool is_plain = file->is_provisional && name_without_compression(file->name).size == strlen(file->name);
            int64_t cost_bytes = is_plain ? FRAMING_COST_BYTES : file->size_bytes;
            if (cost_bytes > most_bytes || (cost_bytes > MAX_OBJECT_BYTES && path_is_remote(file->real_path)) ||
                catalog_file_damage(file) != DAMAGE_UNCHECKED)
                continue;
            most_bytes -= cost_bytes;
            struct damage_check_task *task = is_plain ? &framings : &streams;
            VEC_PUSH(pool, task->files, file);
        }
    parallel_for_waits(framings.files.count, REQUESTS_AT_ONCE, check_framing, &framings);
    parallel_for(streams.files.count, check_file, &streams);
}
