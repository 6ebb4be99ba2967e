#include "processing/io/bucket/object_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "processing/base/deadline.h"
#include "processing/base/map.h"
#include "processing/base/shared.h"
#include "processing/base/threads/parallel.h"
#include "processing/io/bucket/listings.h"

enum {
    PAGE_BYTES = 16 << 10,
    WHOLE_UP_TO_BYTES = 128 << 10, /* A second request would take longer than these bytes. */
    STREAMS = 16,
    SHORTEST_PIECE_PAGES = (1 << 20) / PAGE_BYTES,
    LONGEST_PIECE_PAGES = (16 << 20) / PAGE_BYTES,
    LEAST_READ_AHEAD_BYTES = 32 << 10,
    MOST_READ_AHEAD_BYTES = 64 << 20,
    MISSES_AT_LEAST_READ_AHEAD = 32,
    KEPT_COPIES = 256,
};

enum page_state { PAGE_MISSING, PAGE_COMING, PAGE_PRESENT };

struct object_copy {
    struct shared shared;
    struct bucket_url url;
    struct bucket_object object;
    int file;
    _Atomic(int64_t) read_ahead_bytes; /* in all */
    size_t page_count;
    atomic_uchar *pages; /* an enum page_state each; written only under `pages_lock` */
};

static pthread_mutex_t pages_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pages_settled = PTHREAD_COND_INITIALIZER;
static struct lru_cache recent = LRU_CACHE(KEPT_COPIES, 0);

/* Each cached host from a bucket holds a descriptor, and a fleet has more hosts than the usual soft limit. */
static void raise_descriptor_limit(void)
{
    enum { ENOUGH = 16384 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < ENOUGH) {
        limit.rlim_cur = MIN(limit.rlim_max, ENOUGH);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void close_file(void *object)
{
    if (*(int *)object >= 0)
        close(*(int *)object);
}

/* /var/tmp comes before /tmp, which many systems keep in memory. */
const char *object_copy_folder(void)
{
    const char *folder = environment_get("TMPDIR");
    return folder ? folder : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static int create_file(struct pool *pool, int64_t size_bytes)
{
    static pthread_once_t limit_raised = PTHREAD_ONCE_INIT;
    pthread_once(&limit_raised, raise_descriptor_limit);
    const char *folder = object_copy_folder();
    char *path = text_format(pool, "%s/ridgeline-XXXXXX", folder);
    int *file = pool_defer(pool, sizeof *file, close_file);
    *file = mkostemp(path, O_CLOEXEC);
    if (*file < 0 || unlink(path) != 0 || ftruncate(*file, size_bytes) != 0)
        fail(ERR_IO, "an object from a bucket needs a temporary file in %s: %s. Set TMPDIR to another folder", folder,
             strerror(errno));
    return *file;
}

struct object_copy *object_copy_open(struct pool *pool, const char *path, int64_t most_kept_bytes, int *error_number)
{
    struct pool *scratch = pool_new(pool);
    struct bucket_url url = bucket_url_parse(scratch, path);
    struct bucket_entry entry = listings_examine(scratch, url, LISTING_ANY);
    *error_number = entry.is_folder ? EISDIR : entry.error_number;
    uint64_t key = entry.object ? hash_text(url.text, bucket_object_stamp(entry.object)) : 0;
    bool is_kept = entry.object && entry.object->size_bytes <= most_kept_bytes;
    struct object_copy *copy = is_kept ? lru_cache_get(&recent, pool, key) : NULL;
    if (entry.object && !copy) {
        copy = SHARED_NEW(pool, struct object_copy);
        struct pool *own = copy->shared.pool;
        copy->url = bucket_url_parse(own, path);
        copy->object = (struct bucket_object){copy->url.key, text_copy(own, str_of(entry.object->version)),
                                              entry.object->size_bytes, entry.object->modified_s};
        copy->page_count = (size_t)(copy->object.size_bytes + PAGE_BYTES - 1) / PAGE_BYTES;
        copy->pages = NEW_ARRAY(own, atomic_uchar, copy->page_count);
        copy->file = create_file(own, copy->object.size_bytes);
        if (is_kept)
            copy = lru_cache_add(&recent, pool, key, &copy->shared, 0);
    }
    pool_free(scratch);
    return copy;
}

int object_copy_file(const struct object_copy *copy)
{
    return copy->file;
}

struct page_range {
    size_t first, end;
};

static struct page_range pages_of(const struct object_copy *copy, struct byte_range range)
{
    int64_t end = MIN(range.end, copy->object.size_bytes);
    if (range.offset >= end)
        return (struct page_range){0};
    return (struct page_range){(size_t)range.offset / PAGE_BYTES, (size_t)(end + PAGE_BYTES - 1) / PAGE_BYTES};
}

/* Returns the first page from `page` on that is not in this state, or `end`. */
static size_t skip_pages(const struct object_copy *copy, size_t page, size_t end, enum page_state state)
{
    while (page < end && atomic_load(&copy->pages[page]) == state)
        page++;
    return page;
}

bool object_copy_has(const struct object_copy *copy, struct byte_range range)
{
    struct page_range pages = pages_of(copy, range);
    return skip_pages(copy, pages.first, pages.end, PAGE_PRESENT) == pages.end;
}

/* A reader that goes through the object gets as much again as it has read in a row. One that jumps about gets more the
 * more it has fetched, so that it never makes more than a few hundred requests. */
size_t object_copy_read_ahead_bytes(struct object_copy *copy, struct byte_range range)
{
    struct page_range pages = pages_of(copy, range);
    size_t missing = skip_pages(copy, pages.first, pages.end, PAGE_PRESENT), run = 0;
    while (run < MIN(missing, MOST_READ_AHEAD_BYTES / PAGE_BYTES) &&
           atomic_load(&copy->pages[missing - run - 1]) == PAGE_PRESENT)
        run++;
    int64_t bytes = MAX((int64_t)run * PAGE_BYTES, atomic_load(&copy->read_ahead_bytes) / MISSES_AT_LEAST_READ_AHEAD);
    bytes = MIN(MAX(bytes, LEAST_READ_AHEAD_BYTES), MOST_READ_AHEAD_BYTES);
    atomic_fetch_add(&copy->read_ahead_bytes, bytes);
    return (size_t)bytes;
}

/* Marks the first run of missing pages in `*rest` as coming, and returns it. The run is empty once all are present. */
static struct page_range claim_pages(struct object_copy *copy, struct page_range *rest)
{
    pthread_mutex_lock(&pages_lock);
    while ((rest->first = skip_pages(copy, rest->first, rest->end, PAGE_PRESENT)) < rest->end &&
           atomic_load(&copy->pages[rest->first]) == PAGE_COMING)
        pthread_cond_wait(&pages_settled, &pages_lock);
    struct page_range run = {rest->first, skip_pages(copy, rest->first, rest->end, PAGE_MISSING)};
    for (size_t page = run.first; page < run.end; page++)
        atomic_store(&copy->pages[page], PAGE_COMING);
    pthread_mutex_unlock(&pages_lock);
    return run;
}

static void settle_pages(struct object_copy *copy, struct page_range run, enum page_state state)
{
    pthread_mutex_lock(&pages_lock);
    for (size_t page = run.first; page < run.end; page++)
        atomic_store(&copy->pages[page], state);
    pthread_cond_broadcast(&pages_settled);
    pthread_mutex_unlock(&pages_lock);
}

struct copy_fetch_task {
    struct pool *pool;
    struct object_copy *copy;
    VEC(struct page_range) pieces;
    _Atomic(float) *progress;
    atomic_size_t done_count;
    atomic_bool is_refused;
    struct bucket_refusal refusal; /* written by the thread that sets `is_refused` */
};

struct page_read {
    struct pool *pool;
    const struct object_copy *copy;
    struct page_range run;
    struct bucket_refusal refusal;
};

static void read_pages(void *context)
{
    struct page_read *read = context;
    const struct object_copy *copy = read->copy;
    read->refusal = bucket_read(read->pool, copy->url, &copy->object, copy->file, (int64_t)read->run.first * PAGE_BYTES,
                                MIN((int64_t)read->run.end * PAGE_BYTES, copy->object.size_bytes));
}

static void fetch_piece(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct copy_fetch_task *task = context;
    struct page_range rest = task->pieces.items[index];
    struct page_read read = {.pool = pool_new(task->pool), .copy = task->copy};
    while (!atomic_load(&task->is_refused) && (read.run = claim_pages(task->copy, &rest)).first < rest.end) {
        struct error err;
        bool has_run = guard_run(read_pages, &read, &err);
        settle_pages(task->copy, read.run, has_run && !read.refusal.error_number ? PAGE_PRESENT : PAGE_MISSING);
        if (!has_run)
            fail_with(&err);
        if (read.refusal.error_number && !atomic_exchange(&task->is_refused, true)) {
            task->refusal = read.refusal;
            return; /* The message lives in the pool of the read. */
        }
    }
    pool_free(read.pool);
    if (task->progress)
        atomic_store(task->progress, (float)(atomic_fetch_add(&task->done_count, 1) + 1) / (float)task->pieces.count);
}

/* Ranges that touch are joined, and long ones are cut so that all streams have work. */
static void plan_pieces(struct copy_fetch_task *task, const struct byte_range *ranges, size_t count)
{
    const struct object_copy *copy = task->copy;
    for (size_t i = 0; i < count; i++) {
        struct page_range pages = pages_of(copy, ranges[i]);
        if (pages.first < pages.end && copy->object.size_bytes <= WHOLE_UP_TO_BYTES)
            pages = (struct page_range){0, copy->page_count};
        size_t most = MIN(MAX((pages.end - pages.first) / STREAMS, SHORTEST_PIECE_PAGES), LONGEST_PIECE_PAGES);
        while ((pages.first = skip_pages(copy, pages.first, pages.end, PAGE_PRESENT)) < pages.end) {
            struct page_range *last = task->pieces.count ? &VEC_LAST(task->pieces) : NULL;
            if (last && pages.first >= last->first && pages.first <= last->end && pages.end - last->first <= most)
                last->end = MAX(last->end, pages.end);
            else
                VEC_PUSH(task->pool, task->pieces,
                         (struct page_range){pages.first, MIN(pages.first + most, pages.end)});
            pages.first = MIN(VEC_LAST(task->pieces).end, pages.end);
        }
    }
}

struct bucket_refusal object_copy_fetch(struct pool *pool, struct object_copy *copy, const struct byte_range *ranges,
                                        size_t count, _Atomic(float) *progress)
{
    /* The bytes serve later requests too, so the time to fetch them does not count against this one. */
    struct deadline paused = deadline_pause();
    struct copy_fetch_task task = {.pool = pool, .copy = copy, .progress = progress};
    plan_pieces(&task, ranges, count);
    parallel_for_waits(task.pieces.count, STREAMS, fetch_piece, &task);
    if (task.refusal.error_number == ESTALE)
        listings_examine(pool, copy->url, LISTING_NEW);
    deadline_resume(paused);
    return task.refusal;
}
