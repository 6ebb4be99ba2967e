#include "trace/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread's chunks start small and double in size, so that a thread with few events takes little memory. */
enum { FIRST_CHUNK_BYTES = 512, MAX_CHUNK_BYTES = 64 << 10 };

int ridgeline_trace_on_;
_Atomic(ridgeline_trace_capture *) ridgeline_recording;
_Thread_local struct thread_writer *ridgeline_own_writer;
static _Atomic(struct thread_writer *) writers;
static _Atomic(uint64_t) lost_without_writer;

static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void release_writer(void *value)
{
    struct thread_writer *writer = value;
    ridgeline_own_writer = NULL;
    atomic_store(&writer->is_taken, false);
}

static void prepare_writers(void)
{
    has_exit_key = pthread_key_create(&exit_key, release_writer) == 0;
    ridgeline_watch_forks();
}

/* A plug-in that contains this code may be unloaded while threads still run. Deleting the key stops those threads from
 * calling release_writer() when they exit. */
__attribute__((destructor)) static void forget_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

static struct thread_writer *find_or_add_writer(void)
{
    for (struct thread_writer *writer = atomic_load(&writers); writer; writer = writer->next)
        if (!atomic_load(&writer->is_taken) && !atomic_exchange(&writer->is_taken, true))
            return writer;
    struct thread_writer *writer = aligned_alloc(CACHE_LINE, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct thread_writer){.is_taken = true, .next = atomic_load(&writers)};
    while (!atomic_compare_exchange_weak(&writers, &writer->next, writer))
        ;
    return writer;
}

struct thread_writer *ridgeline_take_writer(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, prepare_writers);
    struct thread_writer *writer = ridgeline_own_writer = find_or_add_writer();
    if (writer) {
        writer->capture_number = 0;
        writer->name[0] = '\0';
        if (has_exit_key)
            pthread_setspecific(exit_key, writer);
    } else {
        atomic_fetch_add(&lost_without_writer, 1);
    }
    errno = saved_errno;
    return writer;
}

void ridgeline_describe_thread(struct thread_writer *writer)
{
    int saved_errno = errno;
    writer->thread->head = head_of(RECORD_THREAD, 0);
    writer->thread->id = (uint32_t)syscall(SYS_gettid);
    char system_name[16] = "";
    pthread_getname_np(pthread_self(), system_name, sizeof system_name);
    if (*writer->name)
        memcpy(writer->thread->name, writer->name, THREAD_NAME_BYTES);
    else
        snprintf(writer->thread->name, THREAD_NAME_BYTES, "%s/%u", system_name, writer->thread->id);
    errno = saved_errno;
}

bool ridgeline_take_chunk(ridgeline_trace_capture *capture, struct thread_writer *writer, size_t bytes, size_t limit)
{
    if (writer->capture_number != capture->number) {
        writer->capture_number = capture->number;
        writer->at = writer->end = NULL;
        writer->thread = NULL;
        writer->chunk_bytes = FIRST_CHUNK_BYTES;
    }
    size_t least = sizeof(struct chunk_record) + (writer->thread ? 0 : sizeof(struct thread_record)) + bytes;
    size_t used = atomic_load_explicit(&capture->used, memory_order_relaxed), size;
    do {
        if (used + least > limit)
            return false;
        size = writer->chunk_bytes > least ? writer->chunk_bytes : least;
        size = size < limit - used ? size : limit - used;
    } while (!atomic_compare_exchange_weak(&capture->used, &used, used + size));

    struct chunk_record *chunk = record_at(capture, used / UNIT);
    writer->at = (char *)(chunk + 1);
    writer->end = (char *)chunk + size;
    if (writer->chunk_bytes < MAX_CHUNK_BYTES)
        writer->chunk_bytes *= 2;
    if (!writer->thread) {
        writer->thread = (struct thread_record *)(chunk + 1);
        writer->at += sizeof *writer->thread;
        ridgeline_describe_thread(writer);
    }
    *chunk = (struct chunk_record){head_of(RECORD_CHUNK, 0), (uint32_t)size, place_of(capture, writer->thread)};
    return true;
}

/* Each thread counts its own losses, so that threads do not start to contend when the memory is full. */
void ridgeline_lose_on_host(struct thread_writer *writer, uint64_t events, uint64_t arguments)
{
    if (!writer->lost_events && !writer->lost_arguments)
        writer->first_loss_ns = clock_ns(CLOCK_MONOTONIC);
    writer->lost_events += events;
    writer->lost_arguments += arguments;
}

static void add_loss(struct loss_count *loss, uint64_t events, uint64_t arguments, int64_t start_ns, int64_t end_ns)
{
    atomic_fetch_add(&loss->events, events);
    atomic_fetch_add(&loss->arguments, arguments);
    int64_t held = atomic_load(&loss->start_ns);
    while ((!held || start_ns < held) && !atomic_compare_exchange_weak(&loss->start_ns, &held, start_ns))
        ;
    held = atomic_load(&loss->end_ns);
    while (end_ns > held && !atomic_compare_exchange_weak(&loss->end_ns, &held, end_ns))
        ;
}

/* Finds or claims a device's entry. If the table is full, the device's losses are added to the host's. */
static struct loss_count *loss_of(ridgeline_trace_capture *capture, uint32_t device)
{
    for (size_t i = 1; device && i < MAX_LOSSES; i++) {
        uint32_t held = 0;
        if (atomic_compare_exchange_strong(&capture->losses[i].device, &held, device) || held == device)
            return &capture->losses[i];
    }
    return &capture->losses[0];
}

void ridgeline_lose_on_device(ridgeline_trace_capture *capture, uint32_t device, uint64_t events, int64_t start_ns,
                              int64_t end_ns)
{
    add_loss(loss_of(capture, device), events, 0, start_ns, end_ns);
}

void ridgeline_recording_begin(ridgeline_trace_capture *capture)
{
    atomic_store(&ridgeline_recording, capture);
    __atomic_store_n(&ridgeline_trace_on_, 1, __ATOMIC_SEQ_CST);
}

void ridgeline_recording_end(ridgeline_trace_capture *capture)
{
    __atomic_store_n(&ridgeline_trace_on_, 0, __ATOMIC_SEQ_CST);
    atomic_store(&ridgeline_recording, NULL);
    for (struct thread_writer *writer = atomic_load(&writers); writer; writer = writer->next)
        while (atomic_load(&writer->is_inside))
            /* Sleeping lets a thread of lower priority finish, which yielding would not. */
            nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    capture->stop_ns = clock_ns(CLOCK_MONOTONIC);

    for (struct thread_writer *writer = atomic_load(&writers); writer; writer = writer->next) {
        if (writer->lost_events || writer->lost_arguments)
            add_loss(capture->losses, writer->lost_events, writer->lost_arguments, writer->first_loss_ns,
                     capture->stop_ns);
        writer->lost_events = writer->lost_arguments = 0;
    }
    uint64_t lost = atomic_exchange(&lost_without_writer, 0);
    if (lost)
        add_loss(capture->losses, lost, 0, capture->start_ns, capture->stop_ns);
}

void ridgeline_recording_forget(void)
{
    __atomic_store_n(&ridgeline_trace_on_, 0, __ATOMIC_SEQ_CST);
    atomic_store(&ridgeline_recording, NULL);
    atomic_store(&lost_without_writer, 0);
    for (struct thread_writer *writer = atomic_load(&writers); writer; writer = writer->next) {
        atomic_store(&writer->is_inside, false);
        atomic_store(&writer->is_taken, writer == ridgeline_own_writer);
        writer->lost_events = writer->lost_arguments = 0;
    }
}
