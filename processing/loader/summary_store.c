#include "processing/loader/summary_store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "processing/loader/summary_contents.h"
#include "processing/store/blob_pruning.h"

enum { SAMPLED_BYTES = 4096 };

static const char *folder;
static bool is_cache; /* the folder is the user's cache, and not one that was given */
static uint64_t program_hash;
static pthread_once_t program_hashed = PTHREAD_ONCE_INIT;

void store_open(struct pool *pool, const char *given)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME"); // NOLINT(concurrency-mt-unsafe)
    is_cache = !given;
    folder = given                    ? given
             : cache && *cache == '/' ? text_format(pool, "%s/ridgeline", cache)
             : home && *home == '/'   ? text_format(pool, "%s/.cache/ridgeline", home)
                                      : NULL;
}

const char *store_folder(void)
{
    return folder;
}

/* Another build may reach other figures. Its bytes name it, so that its copies on other machines agree. */
static void hash_program(void)
{
    static char block[1 << 16];
    program_hash = hash_text(PACKAGE_VERSION, 0);
    FILE *file = fopen("/proc/self/exe", "rbe");
    for (size_t size = sizeof block; file && size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        program_hash = hash_bytes(block, size, program_hash);
    }
    if (file)
        fclose(file);
}

/* It leaves out the inode and the device, which differ between the machines that mount a folder. */
static uint64_t hash_status(const struct stat *status, uint64_t seed)
{
    int64_t parts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return hash_bytes(parts, sizeof parts, seed);
}

/* Archives and images often give all files one time, so the two ends of the content count too. 0 if it is unreadable.
 */
static uint64_t source_of(const struct session_version *session_version, const struct host_file *file)
{
    pthread_once(&program_hashed, hash_program);
    struct stat status;
    uint64_t hash = program_hash + session_version->companions.stand_alone;
    VEC_EACH (program, session_version->companions.programs)
        hash = stat(program->real_path, &status) == 0 ? hash_status(&status, hash_text(program->name, hash)) : hash;
    int descriptor = open(file->real_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return 0;
    bool is_read = fstat(descriptor, &status) == 0;
    for (int end = 0; is_read && end < 2; end++) {
        char bytes[SAMPLED_BYTES];
        ssize_t size = pread(descriptor, bytes, sizeof bytes, end ? MAX(status.st_size - SAMPLED_BYTES, 0) : 0);
        is_read = size >= 0;
        hash = hash_bytes(bytes, (size_t)MAX(size, 0), hash);
    }
    close(descriptor);
    return is_read ? hash_status(&status, hash) | 1 : 0;
}

/* A new summary of a file replaces its old one. */
static const char *summary_path(struct pool *pool, const struct session_version *session_version,
                                const struct host_file *file)
{
    uint64_t hash = hash_text(file->real_path, 0);
    VEC_EACH (program, session_version->companions.programs)
        hash = hash_text(program->real_path, hash);
    return text_format(pool, "%s/%016" PRIx64 ".summary", folder, hash);
}

bool store_knows(struct pool *pool, const struct session_version *session_version, size_t number)
{
    return folder && access(summary_path(pool, session_version, &session_version->files[number]), F_OK) == 0;
}

static void make_folder(struct pool *pool)
{
    mode_t folder_mode = is_cache ? 0700 : 0777;
    char *path = text_copy(pool, str_of(folder));
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, folder_mode);
        *slash = '/';
    }
    mkdir(path, folder_mode);
}

static int write_and_close(int descriptor, struct str bytes)
{
    int error = 0;
    for (size_t done = 0; !error && done < bytes.size;) {
        ssize_t size = write(descriptor, bytes.data + done, bytes.size - done);
        error = size < 0 && errno != EINTR ? errno : 0;
        done += (size_t)MAX(size, 0);
    }
    return close(descriptor) != 0 && !error ? errno : error;
}

/* A reader sees the old file or the new one. One that a power cut leaves incomplete fails its checksum. Returns errno.
 */
static int write_atomically(struct pool *pool, const char *path, struct str bytes)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t unique = hash_pair(hash_bytes(&now, sizeof now, (uintptr_t)&now), (uint64_t)getpid());
    const char *draft = text_format(pool, "%s.%016" PRIx64 ".part", path, unique);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, descriptor = open(draft, flags, 0666);
    if (descriptor < 0 && errno == ENOENT) {
        make_folder(pool);
        descriptor = open(draft, flags, 0666);
    }
    if (descriptor < 0)
        return errno;
    int error = write_and_close(descriptor, bytes);
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

static void drop_borrowed(void *object)
{
    const struct host_file *file = *(const struct host_file **)object;
    if (file)
        host_cache_drop(file->real_path, file->stamp);
}

struct watch {
    struct host_cache_entry *entry;
    atomic_bool *was_overwritten;
};

static void check_borrowed(void *object)
{
    const struct watch *watch = object;
    if (host_cache_is_overwritten(watch->entry))
        atomic_store(watch->was_overwritten, true);
}

const struct host *store_borrow(struct pool *pool, const struct session_version *session_version, size_t number,
                                atomic_bool *was_overwritten)
{
    const struct host_file *file = &session_version->files[number];
    /* Clean-ups run newest first, so this one follows the release of the entry. */
    const struct host_file **borrowed = pool_defer(pool, sizeof(const struct host_file *), drop_borrowed);
    struct host_cache_entry *entry = host_cache_hold(pool, file->real_path, file->stamp);
    *(struct watch *)pool_defer(pool, sizeof(struct watch), check_borrowed) = (struct watch){entry, was_overwritten};
    bool was_loaded = host_cache_peek(entry);
    if (was_loaded && host_cache_is_overwritten(entry))
        fail(ERR_CHANGED, "%s changed while it was in use", file->path);
    if (file->stamp && !file->mark.stamp && !host_cache_hold_resident(pool, file->real_path, file->stamp))
        fail(ERR_CHANGED, "it was deleted, and is no longer in memory");
    struct error err;
    const struct host *host = host_cache_load(entry, file->mark, &session_version->companions, &err);
    if (!host)
        fail_with(&err);
    *borrowed = was_loaded ? NULL : file;
    return host;
}

struct opening {
    struct pool *pool, *scratch;
    const struct session_version *session_version;
    size_t number;
    const char *path;
    uint64_t source;
    bool remakes;
    atomic_bool was_overwritten;
    struct stored stored;
};

static void open_stored(void *context)
{
    struct opening *opening = context;
    opening->stored.summary = summary_open(opening->pool, opening->scratch, opening->path, opening->source);
    if (is_cache)
        pruning_note_use(opening->path);
}

static struct str summarize(struct opening *opening)
{
    struct pool *scratch = pool_new(opening->scratch);
    struct session_host member = {
        .name = "",
        .file_name = "",
        .host = store_borrow(scratch, opening->session_version, opening->number, &opening->was_overwritten)};
    struct session session = {.hosts = &member, .host_count = 1};
    struct aggregator *aggregator = aggregator_new(scratch, &(struct selection){.session = &session}, &member);
    struct str bytes = summary_write(opening->scratch, aggregator,
                                     (struct summary_plan){.types = summary_contents, .source = opening->source});
    pool_free(scratch);
    if (atomic_load(&opening->was_overwritten))
        fail(ERR_CHANGED, "it changed while it was read");
    return bytes;
}

static void find_or_make(void *context)
{
    struct opening *opening = context;
    const struct host_file *file = &opening->session_version->files[opening->number];
    struct stored *stored = &opening->stored;
    struct error err;
    opening->path = folder ? summary_path(opening->scratch, opening->session_version, file) : NULL;
    opening->source = source_of(opening->session_version, file);
    bool is_storable = folder && opening->source && session_version_file_is_current(opening->session_version, file);
    if (is_storable && !opening->remakes && guard_run(open_stored, opening, &err))
        return;
    struct str bytes = summarize(opening);
    stored->is_new = true;
    if (!folder) {
        stored->unsaved = "there is no cache, since neither XDG_CACHE_HOME nor HOME is set. Give --index-dir";
    } else if (!is_storable || !session_version_file_is_current(opening->session_version, file)) {
        stored->unsaved = text_format(opening->pool, "%s is still changing", file->path);
    } else {
        int error = write_atomically(opening->scratch, opening->path, bytes);
        if (is_cache)
            pruning_run(opening->scratch, folder);
        if (!error && guard_run(open_stored, opening, &err))
            return;
        stored->unsaved = text_format(opening->pool, "%s cannot be written: %s. Give another --index-dir", folder,
                                      error ? strerror(error) : err.message);
    }
    bytes.data = memcpy(pool_alloc(opening->pool, bytes.size, 1), bytes.data, bytes.size);
    stored->summary = summary_in_memory(opening->pool, bytes);
}

static struct stored obtain(struct opening opening)
{
    opening.scratch = pool_new(opening.pool);
    struct error err;
    bool is_done = guard_run(find_or_make, &opening, &err);
    pool_free(opening.scratch);
    if (!is_done)
        fail_with(&err);
    return opening.stored;
}

struct stored store_summary(struct pool *pool, const struct session_version *session_version, size_t number)
{
    return obtain((struct opening){.pool = pool, .session_version = session_version, .number = number});
}

struct stored store_remake(struct pool *pool, const struct session_version *session_version, size_t number)
{
    return obtain(
        (struct opening){.pool = pool, .session_version = session_version, .number = number, .remakes = true});
}
