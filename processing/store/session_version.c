#include "processing/store/session_version.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "processing/base/system.h"

enum { MOST_REMEMBERED = 64 };

struct memo {
    struct pool *pool;
    struct session_version session_version;
    const char *key;
    atomic_size_t users;
    uint64_t last_use; /* guarded by `lock` */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct memo *memos[MOST_REMEMBERED];
static uint64_t use_count;

static uint64_t program_stamp;
static pthread_once_t program_stamped = PTHREAD_ONCE_INIT;

/* Browsers keep versioned replies for good, so another build of the program must give other versions. */
static void stamp_program(void)
{
    struct stat status;
    program_stamp = hash_text(PACKAGE_VERSION, stat("/proc/self/exe", &status) ? 0 : system_file_stamp(&status));
}

static void add_programs(struct pool *pool, struct session_version *session_version,
                         const struct catalog_session *session)
{
    session_version->companions.stand_alone = catalog_is_program(session->hosts.items[0].file);
    VEC_EACH (file, session->programs) {
        struct file_mark mark = system_file_mark((*file)->real_path);
        if (!mark.stamp)
            continue;
        VEC_PUSH(pool, session_version->companions.programs,
                 (struct program_file){(*file)->name, (*file)->real_path, mark});
        session_version->programs_stamp =
            hash_text((*file)->id, hash_pair(session_version->programs_stamp, mark.stamp));
    }
}

const struct session_version *session_version_new(struct pool *pool, const struct catalog_session *session)
{
    pthread_once(&program_stamped, stamp_program);
    struct session_version *session_version = NEW(pool, struct session_version);
    *session_version = (struct session_version){.id = session->id, .name = session->name};
    session_version->files = NEW_ARRAY(pool, struct host_file, session->hosts.count);
    add_programs(pool, session_version, session);
    uint64_t hash = hash_text(session->id, hash_text(session->name, program_stamp));
    VEC_EACH (host, session->hosts) {
        const struct catalog_file *file = host->file;
        struct file_mark mark = system_file_mark(file->real_path);
        uint64_t stamp =
            mark.stamp ? mark.stamp ^ session_version->programs_stamp : host_cache_last_stamp(file->real_path);
        session_version->files[session_version->file_count++] = (struct host_file){
            .host_name = host->name,
            .file_name = file->name,
            .note = file->note,
            .path = file->path,
            .real_path = file->real_path,
            .stamp = stamp,
            .mark = mark,
            .size_bytes = mark.stamp ? mark.size_bytes : file->size_bytes,
        };
        hash = hash_text(file->id, hash_pair(hash, stamp) + (file->note != NULL));
    }
    session_version->version = text_format(pool, "%016" PRIx64, hash);
    return session_version;
}

bool session_version_file_is_current(const struct session_version *session_version, const struct host_file *file)
{
    uint64_t stamp = system_file_mark(file->real_path).stamp;
    return stamp && (stamp ^ session_version->programs_stamp) == file->stamp;
}

void session_version_fail_as_changed(const struct session_version *session_version)
{
    fail(ERR_CHANGED,
         "version: the files of \"%s\" have changed. Ask `timeline` for the new version, or reload the page",
         session_version->name);
}

static void memo_drop(struct memo *memo)
{
    if (memo && atomic_fetch_sub(&memo->users, 1) == 1)
        pool_free(memo->pool);
}

static void drop_held(void *object)
{
    memo_drop(*(struct memo **)object);
}

const struct session_version *session_version_recall(struct pool *pool, const char *version, const char *key)
{
    struct memo **held = pool_defer(pool, sizeof(struct memo *), drop_held);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MOST_REMEMBERED && !*held; i++) {
        struct memo *memo = memos[i];
        if (memo && text_is(memo->session_version.version, version) &&
            (text_is(key, memo->key) || text_is(key, memo->session_version.id) ||
             text_is(key, memo->session_version.name))) {
            atomic_fetch_add(&memo->users, 1);
            memo->last_use = ++use_count;
            *held = memo;
        }
    }
    pthread_mutex_unlock(&lock);
    return *held ? &(*held)->session_version : NULL;
}

static const char *copy(struct pool *pool, const char *text)
{
    return text ? text_copy(pool, str_of(text)) : NULL;
}

static struct session_version session_version_copy(struct pool *pool, const struct session_version *session_version)
{
    struct host_file *files = NEW_ARRAY(pool, struct host_file, session_version->file_count);
    for (size_t i = 0; i < session_version->file_count; i++) {
        struct host_file *file = &files[i];
        *file = session_version->files[i];
        const char **texts[] = {&file->host_name, &file->file_name, &file->note, &file->path, &file->real_path};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            *texts[j] = copy(pool, *texts[j]);
    }
    struct companions companions = {.stand_alone = session_version->companions.stand_alone};
    VEC_EACH (file, session_version->companions.programs)
        VEC_PUSH(pool, companions.programs,
                 (struct program_file){copy(pool, file->name), copy(pool, file->real_path), file->mark});
    return (struct session_version){copy(pool, session_version->id),      copy(pool, session_version->name),
                                    copy(pool, session_version->version), files,
                                    session_version->file_count,          companions,
                                    session_version->programs_stamp};
}

static void free_held_pool(void *object)
{
    pool_free(*(struct pool **)object);
}

void session_version_remember(struct pool *pool, const struct session_version *session_version, const char *key)
{
    if (session_version_recall(pool, session_version->version, key))
        return;
    struct pool **unclaimed = pool_defer(pool, sizeof(struct pool *), free_held_pool);
    struct pool *own = *unclaimed = pool_new(NULL);
    struct memo *memo = NEW(own, struct memo);
    *memo = (struct memo){
        .pool = own, .session_version = session_version_copy(own, session_version), .key = copy(own, key), .users = 1};
    *unclaimed = NULL;

    pthread_mutex_lock(&lock);
    size_t slot = 0;
    for (size_t i = 1; i < MOST_REMEMBERED && memos[slot]; i++)
        if (!memos[i] || memos[i]->last_use < memos[slot]->last_use)
            slot = i;
    struct memo *stalest = memos[slot];
    memos[slot] = memo;
    memo->last_use = ++use_count;
    pthread_mutex_unlock(&lock);
    memo_drop(stalest);
}

void session_version_forget_all(void)
{
    for (size_t i = 0; i < MOST_REMEMBERED; i++) {
        memo_drop(memos[i]);
        memos[i] = NULL;
    }
}
