#include "processing/store/power_logs.h"

#include "processing/base/deadline.h"
#include "processing/base/shared.h"
#include "processing/io/mapping.h"
#include "processing/io/path.h"
#include "processing/read/power/power.h"
#include "processing/read/side_file_names.h"

enum { MAX_CACHED_LOGS = 512, MAX_CACHED_BYTES = 64 << 20, MAX_DEPTH = 4, BYTES_PER_READING = 16 };

struct cached_log {
    struct shared shared;
    struct power_log log;
    uint64_t stamp;
};

static struct lru_cache cache = LRU_CACHE(MAX_CACHED_LOGS, MAX_CACHED_BYTES);

void power_logs_forget_all(void)
{
    lru_cache_clear(&cache);
}

struct log_read {
    struct pool *scratch, *pool;
    const char *path;
    bool is_log; /* set beforehand if the file must be a log whatever its content looks like */
    struct power_log log;
};

static void read_log(void *context)
{
    struct log_read *read = context;
    struct str bytes = mapping_open(read->scratch, read->path);
    read->is_log = read->is_log || power_sniff(read->scratch, bytes, name_claims_power_log(path_name(read->path)));
    if (read->is_log)
        read->log = power_read(read->pool, bytes);
}

static size_t log_size_bytes(const struct power_log *log)
{
    size_t bytes = 0;
    VEC_EACH (meter, log->meters)
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
            bytes += meter->gauges[gauge].capacity * BYTES_PER_READING;
    return bytes;
}

/* Returns NULL if the file is no power log. A log that cannot be read has a `failure`. */
static const struct power_log *get_log(struct pool *pool, const char *path, uint64_t stamp, bool must_be_log)
{
    uint64_t key = hash_text(path, must_be_log);
    struct pool *holder = pool_new(pool);
    struct cached_log *cached = lru_cache_get(&cache, holder, key);
    if (cached && cached->stamp == stamp)
        return &cached->log;
    if (cached)
        lru_cache_remove(&cache, key, &cached->shared);
    pool_free(holder);

    holder = pool_new(pool);
    cached = SHARED_NEW(holder, struct cached_log);
    struct log_read read = {
        .scratch = pool_new(holder), .pool = pool_new(cached->shared.pool), .path = path, .is_log = must_be_log};
    struct error err = {0};
    if (!guard_run(read_log, &read, &err)) {
        if (err.code == ERR_NO_MEMORY)
            fail(ERR_NO_MEMORY, "%s: %s", path, err.message);
        pool_free(read.pool);
        read.log = (struct power_log){.failure = text_clean(cached->shared.pool, str_of(err.message))};
    }
    if (!read.is_log) {
        pool_free(holder);
        return NULL;
    }
    pool_free(read.scratch);
    cached->log = read.log;
    cached->stamp = stamp;
    /* A file may become readable without a change to its stamp, so that failure is not cached. */
    if (err.code != ERR_IO)
        lru_cache_add(&cache, holder, key, &cached->shared, log_size_bytes(&cached->log));
    return &cached->log;
}

enum visit_result { VISIT_NONE, VISIT_HAS_NO_LOG, VISIT_HAS_LOG };

struct log_search {
    struct pool *pool;
    struct power_inputs *inputs;
    struct side_file_cache *cache;
    struct map visits;      /* an enum visit_result by the node of a file or folder */
    bool is_beside_capture; /* then only the folders that are named for power logs are entered */
};

static bool may_lead_to_logs(const char *name)
{
    return name_may_be_power_log(name) || folder_may_hold_power_logs(name);
}

/* Returns whether the path is a log or holds one. Folders within a folder are entered up to `depth` levels. */
static bool add_path(struct log_search *search, const char *path, int depth, bool must_be_log)
{
    struct pool *pool = search->pool;
    struct file_info info = file_info(path);
    if (info.type == FILE_MISSING)
        return false;
    enum visit_result earlier = (enum visit_result)map_get(&search->visits, info.node);
    if (earlier != VISIT_NONE)
        return earlier == VISIT_HAS_LOG;
    map_claim(pool, &search->visits, info.node)->value = VISIT_HAS_NO_LOG;
    bool has_log = false;
    if (info.type == FILE_FOLDER) {
        side_file_list files =
            side_files_in(pool, search->cache, path, search->is_beside_capture ? may_lead_to_logs : NULL);
        VEC_EACH (file, files)
            if (file->info.type == FILE_FOLDER ? depth > 0 : name_may_be_power_log(file->name))
                has_log |= add_path(search, file->path, depth - 1, false);
    } else if (info.type == FILE_REGULAR) {
        const struct power_log *log = get_log(pool, path, info.stamp, must_be_log);
        has_log = log != NULL;
        if (log)
            VEC_PUSH(pool, search->inputs->files,
                     (struct power_file){path, text_clean(pool, str_of(path_name(path))), log});
    }
    if (has_log)
        map_claim(pool, &search->visits, info.node)->value = VISIT_HAS_LOG;
    return has_log;
}

static void add_nearest(struct log_search *search, const struct session_version *version, struct search_roots roots)
{
    search->is_beside_capture = true;
    text_list paths = session_version_one_path_per_folder(search->pool, version);
    VEC_EACH (path, paths) {
        text_list folders = side_file_folders(search->pool, *path, roots);
        VEC_EACH (folder, folders)
            if (add_path(search, *folder, 1, false))
                break;
    }
}

void power_logs_add(struct pool *pool, text_list given_paths, const struct session_version *version,
                    struct search_roots roots, struct power_inputs *inputs)
{
    struct log_search search = {.pool = pool, .inputs = inputs, .cache = roots.cache};
    /* A parsed log serves later requests too, so the time to parse it does not count against this one. */
    struct deadline paused = deadline_pause();
    VEC_EACH (path, given_paths)
        add_path(&search, *path, MAX_DEPTH, true);
    if (version)
        add_nearest(&search, version, roots);
    else
        VEC_EACH (path, roots.paths)
            add_path(&search, *path, MAX_DEPTH, true);
    deadline_resume(paused);
}

void power_logs_check_given(struct pool *pool, const char *path)
{
    side_file_check_given("--power", path);
    struct power_inputs inputs = {0};
    struct log_search search = {.pool = pool_new(pool), .inputs = &inputs};
    if (!add_path(&search, path, MAX_DEPTH, true))
        fail(ERR_NOT_FOUND, "--power %s: " NO_POWER_LOG, path);
    VEC_EACH (file, inputs.files)
        if (file->log->failure)
            fail(ERR_CORRUPT, "--power %s: %s", file->path, file->log->failure);
    pool_free(search.pool);
}
