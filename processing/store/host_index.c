#include "processing/store/host_index.h"

#include "processing/store/blob_store.h"

#define BLOB_KIND "index"

enum { MIN_FILE_BYTES = 1 << 20 };

static bool indexes_are_enabled;

void host_index_enable(bool is_enabled)
{
    indexes_are_enabled = is_enabled;
}

/* Markers that a request chose get no index, so that clients cannot fill the disk. */
bool host_index_is_wanted(const struct host_file *file)
{
    return indexes_are_enabled && blob_store_folder() && !file->programs->has_no_capture &&
           !file->markers->is_requested && file->version.size_bytes >= MIN_FILE_BYTES;
}

const char *host_index_path(struct pool *pool, const struct host_file *file)
{
    return host_index_is_wanted(file) ? blob_path(pool, file, BLOB_KIND) : NULL;
}

/* The hash describes the file on disk, so it counts only if that is still the version that was examined. */
static uint64_t key_of(const struct host_file *file)
{
    uint64_t key = blob_source_hash(file);
    return host_file_is_current(file) ? key : 0;
}

bool host_index_is_fresh(struct pool *scratch, const struct host_file *file)
{
    const char *path = host_index_path(scratch, file);
    return path && archive_has_key(path, key_of(file));
}

struct index_reading {
    struct pool *pool;
    const struct host_file *file;
    const char *path;
    struct str bytes;
    struct host *host;
};

static void read_index(void *context)
{
    struct index_reading *reading = context;
    struct pool *scratch = pool_new(reading->pool);
    struct archive *archive = archive_open(reading->pool, scratch, reading->path, key_of(reading->file));
    reading->host = load_stored_host(archive, reading->bytes, reading->file->markers->names);
    pool_free(scratch);
    blob_note_use(reading->path);
}

struct host *host_index_read(struct pool *pool, const struct host_file *file, struct str bytes)
{
    const char *path = host_index_path(pool, file);
    if (!path || file_info(path).type != FILE_REGULAR)
        return NULL;
    struct index_reading reading = {pool_new(pool), file, path, bytes, NULL};
    struct error err;
    if (guard_run(read_index, &reading, &err))
        return reading.host;
    pool_free(reading.pool);
    return NULL;
}

int host_index_write(struct pool *scratch, const struct host_file *file, const struct host *host,
                     struct track *const *computed, size_t computed_count)
{
    const char *path = host_index_path(scratch, file);
    uint64_t key = path ? key_of(file) : 0;
    if (!key)
        return 0;
    struct archive *archive = archive_new(scratch, key);
    store_host(archive, host, computed, computed_count);
    byte_runs runs = archive_bytes(archive);
    return blob_write(scratch, path, runs.items, runs.count);
}
