/* capture.c - starts and stops captures, and the sources that take part in them. */
#include "trace/capture.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/error.h"

/* A record grows by less than half when it is written out, so MAX_MIB keeps a file below protobuf's limit of 2 GiB. */
enum { MIN_BYTES = 4 << 10, DEFAULT_MIB = 128, MAX_MIB = 1024, MAX_SOURCES = 64 };

#define MEMORY_VARIABLE "RIDGELINE_TRACE_MEMORY_MIB"
#define KNOWN_FLAGS ((uint64_t)(RIDGELINE_TRACE_OMIT_HOST | RIDGELINE_TRACE_OMIT_DEVICES))

/* This lock guards the variables below. The functions that record events never take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ridgeline_trace_capture *running;
static uint32_t capture_count;
static struct registered_source {
    const struct ridgeline_trace_source *given;
    bool is_started;
} sources[MAX_SOURCES];
static size_t source_count;

/* The child initialises the lock again. Taking the lock before the fork could deadlock, because a source may fork while
 * the lock is held. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    running = NULL;
    for (size_t i = 0; i < source_count; i++)
        sources[i].is_started = false;
    ridgeline_recording_forget();
}

static void add_fork_handler(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void ridgeline_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handler);
}

static void take_lock(void)
{
    ridgeline_watch_forks();
    pthread_mutex_lock(&lock);
}

/* Checks a struct's struct_size. A caller built with a later header may pass a longer struct, provided that the added
 * fields are zero. */
static bool check_struct(const char *name, const void *given, size_t known_size)
{
    size_t size = *(const size_t *)given;
    if (size < known_size || size > 4096)
        return ridgeline_fail(EINVAL, "%s has a struct_size of %zu: set it to the struct's sizeof", name, size);
    for (size_t i = known_size; i < size; i++)
        if (((const char *)given)[i])
            return ridgeline_fail(ENOTSUP, "%s has a field that this version of the library does not know", name);
    return true;
}

static bool read_options(const struct ridgeline_trace_options *given, struct ridgeline_trace_options *options)
{
    if (given && !check_struct("ridgeline_trace_options", given, sizeof *given))
        return false;
    *options = given ? *given : (struct ridgeline_trace_options){0};
    if (options->flags & ~KNOWN_FLAGS)
        return ridgeline_fail(ENOTSUP, "the options have a flag that this version of the library does not know");
    if (!options->memory_bytes) {
        char *text = getenv(MEMORY_VARIABLE), *rest = "";
        long mib = text && *text ? strtol(text, &rest, 10) : DEFAULT_MIB;
        if (*rest || mib < 1 || mib > MAX_MIB)
            return ridgeline_fail(EINVAL, MEMORY_VARIABLE " is \"%s\", not a number from 1 to %d", text, MAX_MIB);
        options->memory_bytes = (size_t)mib << 20;
    }
    if (options->memory_bytes < MIN_BYTES || options->memory_bytes > (size_t)MAX_MIB << 20)
        return ridgeline_fail(EINVAL, "memory_bytes is %zu, not from 4 KiB to 1 GiB", options->memory_bytes);
    return true;
}

static ridgeline_trace_capture *new_capture(const struct ridgeline_trace_options *options)
{
    size_t bytes = options->memory_bytes / UNIT * UNIT;
    ridgeline_trace_capture *capture = calloc(1, sizeof *capture);
    void *memory = capture ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        free(capture);
        ridgeline_fail(ENOMEM, "there is no memory for a capture of %zu bytes", bytes);
        return NULL;
    }
    /* With small pages, page faults would be the largest cost of recording after reading the clock. */
    madvise(memory, bytes, MADV_HUGEPAGE);
    capture->memory = memory;
    capture->capacity = capture->host_capacity = bytes;
    capture->flags = options->flags;
    capture->process = getpid();
    return capture;
}

static void free_capture(ridgeline_trace_capture *capture)
{
    munmap(capture->memory, capture->capacity);
    free(capture->saved_path);
    free(capture);
}

/* Pairs the wall clock with the monotonic clock, by reading the wall clock between two monotonic readings. Of a few
 * tries, the one with the closest readings is used, because that try was not interrupted. */
static void read_start_time(ridgeline_trace_capture *capture)
{
    int64_t closest_ns = INT64_MAX;
    for (int i = 0; i < 4; i++) {
        int64_t before_ns = clock_ns(CLOCK_MONOTONIC), epoch_ns = clock_ns(CLOCK_REALTIME);
        int64_t apart_ns = clock_ns(CLOCK_MONOTONIC) - before_ns;
        if (apart_ns < closest_ns) {
            closest_ns = apart_ns;
            capture->start_ns = before_ns + apart_ns / 2;
            capture->epoch_start_ns = epoch_ns;
        }
    }
}

static void stop_source(struct registered_source *source)
{
    const char *failure =
        source->is_started && source->given->stop ? source->given->stop(source->given->context) : NULL;
    source->is_started = false;
    if (failure) {
        size_t size = strlen(running->source_failure);
        snprintf(running->source_failure + size, MESSAGE_BYTES - size, "%s%s", size ? "; " : "", failure);
    }
}

static void stop_running(void)
{
    for (size_t i = source_count; i > 0; i--)
        stop_source(&sources[i - 1]);
    ridgeline_recording_end(running);
    running = NULL;
}

static bool run(ridgeline_trace_capture *capture)
{
    if (running)
        return ridgeline_fail(EBUSY, "a capture is already running in this process");
    bool has_sources = source_count > 0 && !(capture->flags & RIDGELINE_TRACE_OMIT_DEVICES);
    if (has_sources)
        capture->host_capacity = whole_units(capture->capacity / 2);
    capture_count += capture_count == UINT32_MAX ? 2 : 1;
    capture->number = capture_count;
    read_start_time(capture);
    running = capture;
    ridgeline_recording_begin(capture);
    for (size_t i = 0; has_sources && i < source_count; i++) {
        const struct ridgeline_trace_source *source = sources[i].given;
        const char *failure = source->start ? source->start(source->context) : NULL;
        if (failure) {
            ridgeline_fail(EIO, "a source of device events did not start: %s", failure);
            stop_running();
            errno = EIO;
            return false;
        }
        sources[i].is_started = true;
    }
    return true;
}

ridgeline_trace_capture *ridgeline_trace_start(const struct ridgeline_trace_options *options)
{
    struct ridgeline_trace_options settled = {0};
    ridgeline_trace_capture *capture = read_options(options, &settled) ? new_capture(&settled) : NULL;
    if (!capture)
        return NULL;
    take_lock();
    bool has_started = run(capture);
    int code = errno;
    pthread_mutex_unlock(&lock);
    if (has_started)
        return capture;
    free_capture(capture);
    errno = code;
    return NULL;
}

void ridgeline_trace_stop(ridgeline_trace_capture *capture)
{
    take_lock();
    if (capture && capture == running)
        stop_running();
    pthread_mutex_unlock(&lock);
}

bool ridgeline_capture_finish(ridgeline_trace_capture *capture)
{
    if (!capture)
        return ridgeline_fail(EINVAL, "the capture is NULL: it did not start");
    ridgeline_trace_stop(capture);
    if (capture->process != getpid())
        return ridgeline_fail(EPERM, "the capture belongs to the process that forked this one: start another here");
    return true;
}

uint64_t ridgeline_trace_dropped(ridgeline_trace_capture *capture)
{
    ridgeline_trace_stop(capture);
    uint64_t count = 0;
    for (size_t i = 0; capture && i < MAX_LOSSES; i++)
        count += capture->losses[i].events + capture->losses[i].arguments;
    return count;
}

void ridgeline_trace_free(ridgeline_trace_capture *capture)
{
    ridgeline_trace_stop(capture);
    if (capture)
        free_capture(capture);
}

static size_t find_source(const struct ridgeline_trace_source *source)
{
    size_t at = 0;
    while (at < source_count && sources[at].given != source)
        at++;
    return at;
}

int ridgeline_trace_add_source(const struct ridgeline_trace_source *source)
{
    if (source ? !check_struct("ridgeline_trace_source", source, sizeof *source)
               : !ridgeline_fail(EINVAL, "the source is NULL"))
        return -1;
    take_lock();
    size_t at = find_source(source);
    if (at == source_count && at < MAX_SOURCES)
        sources[source_count++] = (struct registered_source){source, false};
    pthread_mutex_unlock(&lock);
    if (at < MAX_SOURCES)
        return 0;
    ridgeline_fail(ENOSPC, "there are already %d sources", MAX_SOURCES);
    return -1;
}

void ridgeline_trace_remove_source(const struct ridgeline_trace_source *source)
{
    take_lock();
    size_t at = find_source(source);
    if (at < source_count) {
        stop_source(&sources[at]);
        source_count--;
        memmove(sources + at, sources + at + 1, (source_count - at) * sizeof *sources);
    }
    pthread_mutex_unlock(&lock);
}
