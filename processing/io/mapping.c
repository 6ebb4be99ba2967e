#include "processing/io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "processing/base/system.h"
#include "processing/io/bucket/object_copy.h"
#include "processing/io/compressed_copy.h"

enum { MAX_MAPPINGS = 32768 };
/* A larger capture's copy goes when its host does. Other files are opened again by each request, so theirs are kept. */
enum { MAX_KEPT_CAPTURE_BYTES = 8 << 20 };

/* The signal handler reads this table, so it is fixed in size and takes no lock. */
static struct region {
    _Atomic(char *) base;
    atomic_size_t bytes;
} regions[MAX_MAPPINGS];

static size_t page_bytes;
static pthread_once_t handler_installed = PTHREAD_ONCE_INIT;

struct mapping {
    char *base;
    size_t bytes;
    struct region *region;
    struct object_copy *copy;           /* NULL for a local file */
    const char *path;                   /* of the object */
    struct compressed_copy *compressed; /* or NULL; it owns the memory */
    struct mapping *next_lazy;
};

static pthread_mutex_t lazy_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping *first_lazy;

static void on_bus_error(int signal_number, siginfo_t *info, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < MAX_MAPPINGS; i++) {
        char *base = atomic_load(&regions[i].base);
        size_t bytes = atomic_load(&regions[i].bytes), offset = (uintptr_t)info->si_addr - (uintptr_t)base;
        if (!base || offset >= bytes)
            continue;
        offset -= offset % page_bytes;
        if (mmap(base + offset, bytes - offset, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
            MAP_FAILED)
            return;
    }
    signal(signal_number, SIG_DFL);
}

static void install_handler(void)
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static void unmap(void *object)
{
    struct mapping *mapping = object;
    if (mapping->copy || mapping->compressed) {
        pthread_mutex_lock(&lazy_lock);
        for (struct mapping **link = &first_lazy; *link; link = &(*link)->next_lazy)
            if (*link == mapping) {
                *link = mapping->next_lazy;
                break;
            }
        pthread_mutex_unlock(&lazy_lock);
    }
    if (mapping->region) {
        atomic_store(&mapping->region->bytes, 0);
        atomic_store(&mapping->region->base, NULL);
    }
    if (mapping->base && !mapping->compressed)
        munmap(mapping->base, mapping->bytes);
}

/* Returns 0 or an errno. The file is mapped over a reservation one page longer, which is the padding. */
static int map_file(struct mapping *mapping, int file, size_t *size)
{
    struct stat status;
    if (fstat(file, &status))
        return errno;
    *size = (size_t)status.st_size;
    mapping->bytes = (*size / page_bytes + 2) * page_bytes;
    char *base = system_pages_reserve(mapping->bytes);
    if (!base)
        return errno;
    mapping->base = base;
    /* A shared mapping is sure to show what is written to the copy later. */
    if (*size &&
        mmap(base, *size, PROT_READ, (mapping->copy ? MAP_SHARED : MAP_PRIVATE) | MAP_FIXED, file, 0) == MAP_FAILED)
        return errno;
    for (size_t i = 0; i < MAX_MAPPINGS; i++) {
        char *vacant = NULL;
        if (!atomic_load(&regions[i].base) && atomic_compare_exchange_strong(&regions[i].base, &vacant, base)) {
            mapping->region = &regions[i];
            atomic_store(&regions[i].bytes, mapping->bytes);
            return 0;
        }
    }
    return EMFILE;
}

static struct str map_local_file(struct pool *pool, const char *path)
{
    struct mapping *mapping = pool_defer(pool, sizeof *mapping, unmap);
    size_t size = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int problem = file < 0 ? errno : map_file(mapping, file, &size);
    if (file >= 0)
        close(file);
    if (problem)
        fail(ERR_IO, "it cannot be read: %s", strerror(problem));
    return (struct str){mapping->base, size};
}

static struct str map_object(struct pool *pool, const char *path, int64_t most_kept_bytes, struct mapping **result)
{
    int problem;
    struct object_copy *copy = object_copy_open(pool, path, most_kept_bytes, &problem);
    const char *own_path = text_copy(pool, str_of(path));
    struct mapping *mapping = *result = pool_defer(pool, sizeof *mapping, unmap);
    *mapping = (struct mapping){.copy = copy, .path = own_path};
    size_t size = 0;
    problem = copy ? map_file(mapping, object_copy_file(copy), &size) : problem;
    if (problem)
        fail(ERR_IO, "it cannot be read: %s", strerror(problem));
    return (struct str){mapping->base, size};
}

struct str mapping_open(struct pool *pool, const char *path)
{
    pthread_once(&handler_installed, install_handler);
    if (!is_bucket_url(path))
        return map_local_file(pool, path);
    struct mapping *mapping;
    struct str bytes = map_object(pool, path, INT64_MAX, &mapping);
    mapping_fetch_all(mapping, NULL);
    return bytes;
}

static void list_as_lazy(struct mapping *mapping)
{
    pthread_mutex_lock(&lazy_lock);
    mapping->next_lazy = first_lazy;
    first_lazy = mapping;
    pthread_mutex_unlock(&lazy_lock);
}

struct str mapping_open_lazily(struct pool *pool, const char *path)
{
    pthread_once(&handler_installed, install_handler);
    if (!is_bucket_url(path))
        return map_local_file(pool, path);
    struct mapping *mapping;
    struct str bytes = map_object(pool, path, MAX_KEPT_CAPTURE_BYTES, &mapping);
    list_as_lazy(mapping);
    return bytes;
}

struct str mapping_of_compressed(struct pool *pool, struct compressed_copy *copy)
{
    struct str bytes = compressed_copy_bytes(copy);
    struct mapping *mapping = pool_defer(pool, sizeof *mapping, unmap);
    *mapping = (struct mapping){.base = (char *)bytes.data, .bytes = bytes.size + MAPPING_PADDING, .compressed = copy};
    list_as_lazy(mapping);
    return bytes;
}

const struct mapping *mapping_find_lazy(const void *address)
{
    pthread_mutex_lock(&lazy_lock);
    const struct mapping *mapping = first_lazy;
    while (mapping && (uintptr_t)address - (uintptr_t)mapping->base >= mapping->bytes)
        mapping = mapping->next_lazy;
    pthread_mutex_unlock(&lazy_lock);
    return mapping;
}

static struct byte_range range_of(const struct mapping *lazy, struct str part)
{
    int64_t offset = part.data - lazy->base;
    return (struct byte_range){offset, offset + (int64_t)part.size + MAPPING_PADDING};
}

struct mapping_fetch_task {
    const struct mapping *lazy;
    const struct str *parts;
    size_t count;
    _Atomic(float) *progress;
};

static void fetch(struct pool *scratch, void *context)
{
    const struct mapping_fetch_task *task = context;
    struct byte_range *ranges = NEW_ARRAY(scratch, struct byte_range, task->count);
    for (size_t i = 0; i < task->count; i++)
        ranges[i] = range_of(task->lazy, task->parts[i]);
    struct bucket_refusal refusal = object_copy_fetch(scratch, task->lazy->copy, ranges, task->count, task->progress);
    if (refusal.error_number)
        fail(refusal.error_number == ESTALE ? ERR_CHANGED : ERR_IO, "%s", refusal.message);
}

static void run_fetch(void *task)
{
    bucket_run(fetch, task);
}

void mapping_fetch_all(const struct mapping *lazy, _Atomic(float) *progress)
{
    struct error err;
    if (lazy && lazy->compressed)
        mapping_fetch(lazy, (struct str){lazy->base, lazy->bytes});
    if (!lazy || lazy->compressed ||
        guard_run(run_fetch, &(struct mapping_fetch_task){lazy, &(struct str){lazy->base, lazy->bytes}, 1, progress},
                  &err))
        return;
    /* The caller's message names the file. */
    const char *after = text_starts(err.message, lazy->path) ? err.message + strlen(lazy->path) : "";
    fail(err.code, "%s", text_starts(after, ": ") ? after + 2 : err.message);
}

void mapping_fetch(const struct mapping *lazy, struct str part)
{
    if (lazy && lazy->compressed)
        compressed_copy_fetch(lazy->compressed, (struct str){part.data, part.size + MAPPING_PADDING});
    if (!lazy || lazy->compressed || object_copy_has(lazy->copy, range_of(lazy, part)))
        return;
    part.size += object_copy_read_ahead_bytes(lazy->copy, range_of(lazy, part));
    mapping_fetch_parts(lazy, &part, 1);
}

void mapping_fetch_parts(const struct mapping *lazy, const struct str *parts, size_t count)
{
    for (size_t i = 0; lazy && lazy->compressed && i < count; i++)
        mapping_fetch(lazy, parts[i]);
    if (lazy && !lazy->compressed)
        bucket_run(fetch, &(struct mapping_fetch_task){lazy, parts, count, NULL});
}

struct str mapping_copy(struct pool *pool, struct str bytes)
{
    char *copy = pool_alloc(pool, bytes.size + MAPPING_PADDING, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (struct str){copy, bytes.size};
}
