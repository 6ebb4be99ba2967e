#include "processing/store/power_logs.h"

#include <errno.h>
#include <stdatomic.h>
#include <strings.h>

#include "processing/base/deadline.h"
#include "processing/base/system.h"
#include "processing/io/mapping.h"
#include "processing/read/power/power.h"
#include "processing/store/benchmark_reports.h"

enum { MOST_KEPT = 512, MAX_DEPTH = 4, READING_BYTES = 16 };

#define MOST_KEPT_BYTES ((size_t)64 << 20) /* besides the latest */

struct kept_log {
    struct pool *pool;
    struct power_log log;
    uint64_t file, stamp;
    size_t bytes;
    atomic_size_t users;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept_log *kept[MOST_KEPT + 1]; /* the latest to be used comes first, and NULL ends them */

static void drop(struct kept_log *log)
{
    if (log && atomic_fetch_sub(&log->users, 1) == 1)
        pool_free(log->pool);
}

static void drop_held(void *object)
{
    drop(*(struct kept_log **)object);
}

static struct kept_log *recall(uint64_t file, uint64_t stamp)
{
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (kept[at] && (kept[at]->file != file || kept[at]->stamp != stamp))
        at++;
    struct kept_log *log = kept[at];
    if (log) {
        atomic_fetch_add(&log->users, 1);
        for (; at > 0; at--)
            kept[at] = kept[at - 1];
        kept[0] = log;
    }
    pthread_mutex_unlock(&lock);
    return log;
}

/* Puts it first, or with NULL forgets all. It takes the place of the file's earlier readings. */
static void keep(struct kept_log *log)
{
    struct kept_log *before[MOST_KEPT + 1];
    size_t count = log != NULL, bytes = 0, dropped = 0;
    pthread_mutex_lock(&lock);
    memcpy((void *)before, (void *)kept, sizeof kept);
    for (size_t i = 0; before[i]; i++) {
        if (log && before[i]->file != log->file && count < MOST_KEPT && bytes + before[i]->bytes <= MOST_KEPT_BYTES) {
            bytes += before[i]->bytes;
            kept[count++] = before[i];
        } else {
            before[dropped++] = before[i];
        }
    }
    if (log)
        atomic_fetch_add(&log->users, 1);
    kept[0] = log;
    kept[count] = NULL;
    pthread_mutex_unlock(&lock);
    while (dropped)
        drop(before[--dropped]);
}

void power_logs_forget_all(void)
{
    keep(NULL);
}

struct attempt {
    struct pool *scratch, *pool;
    const char *path;
    bool is_log;
    struct power_log log;
};

static void read_log(void *context)
{
    struct attempt *attempt = context;
    struct str bytes = mapping_open(attempt->scratch, attempt->path);
    const char *slash = strrchr(attempt->path, '/'), *name = slash ? slash : attempt->path;
    bool is_claimed = text_has_any_case(name, "power") || text_has_any_case(name, "watt");
    attempt->is_log = attempt->is_log || power_sniff(attempt->scratch, bytes, is_claimed);
    if (attempt->is_log)
        attempt->log = power_read(attempt->pool, bytes);
}

static void free_held_pool(void *object)
{
    pool_free(*(struct pool **)object);
}

/* NULL if it is no log. One that cannot be read has a `failure`. */
static const struct power_log *hold_log(struct pool *pool, const char *path, const struct stat *status,
                                        bool must_be_log)
{
    uint64_t file = hash_text(path, must_be_log), stamp = system_file_stamp(status);
    struct kept_log **held = pool_defer(pool, sizeof(struct kept_log *), drop_held);
    if ((*held = recall(file, stamp)))
        return &(*held)->log;
    struct pool *holder = pool_new(pool);
    struct pool **unclaimed = pool_defer(holder, sizeof(struct pool *), free_held_pool);
    struct attempt attempt = {.scratch = holder, .path = path, .is_log = must_be_log};
    attempt.pool = *unclaimed = pool_new(NULL);
    struct error err = {0};
    if (!guard_run(read_log, &attempt, &err)) {
        if (err.code == ERR_NO_MEMORY)
            fail(ERR_NO_MEMORY, "%s: %s", path, err.message);
        *unclaimed = NULL;
        pool_free(attempt.pool);
        attempt.pool = *unclaimed = pool_new(NULL);
        attempt.log = (struct power_log){.failure = text_clean(attempt.pool, str_of(err.message))};
    }
    if (attempt.is_log) {
        struct kept_log *log = NEW(attempt.pool, struct kept_log);
        *log = (struct kept_log){.pool = attempt.pool, .log = attempt.log, .file = file, .stamp = stamp, .users = 1};
        VEC_EACH (meter, log->log.meters)
            for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
                log->bytes += meter->gauges[gauge].capacity * READING_BYTES;
        *unclaimed = NULL;
        *held = log;
        if (err.code != ERR_IO)
            keep(log);
    }
    pool_free(holder);
    return *held ? &(*held)->log : NULL;
}

struct search {
    struct pool *pool;
    struct power_inputs *inputs;
    struct map seen; /* by device and inode: 1 + whether it is, or holds, a log */
};

static bool may_be_log(const char *name)
{
    static const char *const endings[] = {".csv", ".tsv", ".log", ".txt", ".json", ".jsonl"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_any_case(name, endings[i]))
            return !text_ends_any_case(name, ".trace.json") && !text_starts(name, "module_");
    return false;
}

static bool may_hold_logs(const char *name)
{
    return strcasecmp(name, "power") == 0;
}

static bool is_wanted(const char *name)
{
    return may_be_log(name) || may_hold_logs(name);
}

/* Returns whether it is, or holds, a log. A folder's own folders are entered `depth` deep; with `is_beside`, only those
 * that are named "power". */
static bool add_path(struct search *search, const char *path, int depth, bool is_beside, bool must_be_log)
{
    struct pool *pool = search->pool;
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    uint64_t key = hash_pair(status.st_dev, status.st_ino), known = map_get(&search->seen, key);
    if (known)
        return known == 2;
    map_claim(pool, &search->seen, key)->value = 1;
    bool has_log = false;
    if (S_ISDIR(status.st_mode)) {
        text_list names = list_folder(pool, path, is_beside ? is_wanted : NULL);
        VEC_EACH (name, names) {
            const char *inner = text_format(pool, "%s%s%s", path, text_ends_any_case(path, "/") ? "" : "/", *name);
            bool is_folder = stat(inner, &status) == 0 && S_ISDIR(status.st_mode);
            if (is_folder ? depth > 0 : may_be_log(*name))
                has_log |= add_path(search, inner, depth - 1, is_beside, false);
        }
    } else if (S_ISREG(status.st_mode)) {
        const struct power_log *log = hold_log(pool, path, &status, must_be_log);
        const char *slash = strrchr(path, '/');
        has_log = log != NULL;
        if (log)
            VEC_PUSH(pool, search->inputs->files,
                     (struct power_file){path, text_clean(pool, str_of(slash ? slash + 1 : path)), log});
    }
    map_claim(pool, &search->seen, key)->value = 1 + has_log;
    return has_log;
}

static void add_beside(struct search *search, const struct session_version *session_version,
                       const struct options *options)
{
    struct map folders = {0};
    for (size_t i = 0; i < session_version->file_count; i++) {
        const char *path = session_version->files[i].path, *slash = strrchr(path, '/');
        size_t count = folders.count;
        if (map_number(search->pool, &folders, hash_bytes(path, slash ? (size_t)(slash - path) : 0, 0)) < count)
            continue;
        text_list nearest = folders_beside(search->pool, path, options->paths, options->command == COMMAND_SERVE);
        VEC_EACH (folder, nearest)
            if (add_path(search, *folder, 1, true, false))
                break;
    }
}

const struct power_inputs *power_logs_read(struct pool *pool, const struct session_version *session_version,
                                           const struct options *options)
{
    struct search search = {.pool = pool, .inputs = NEW(pool, struct power_inputs)};
    *search.inputs = options->power_flags;
    struct deadline paused = deadline_pause(); /* they are kept for other requests */
    VEC_EACH (path, options->power_paths)
        add_path(&search, *path, MAX_DEPTH, false, true);
    VEC_EACH (path, options->paths)
        if (!session_version)
            add_path(&search, *path, MAX_DEPTH, false, true);
    if (session_version)
        add_beside(&search, session_version, options);
    deadline_resume(paused);
    return search.inputs;
}

void power_logs_check_given(struct pool *pool, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        fail(ERR_IO, "--power %s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        fail(ERR_IO, "--power %s: it is neither a file nor a folder", path);
    struct search search = {.pool = pool_new(pool), .inputs = NEW(pool, struct power_inputs)};
    if (!add_path(&search, path, MAX_DEPTH, false, true))
        fail(ERR_NOT_FOUND, "--power %s: " NO_POWER_LOG, path);
    VEC_EACH (file, search.inputs->files)
        if (file->log->failure)
            fail(ERR_CORRUPT, "--power %s: %s", file->path, file->log->failure);
    pool_free(search.pool);
}
