/* record.c - what threads do while a capture runs.
 *
 * A thread touches a capture only between enter() and leave(). It raises its own flag and then looks for the capture;
 * whoever stops it takes the capture away and then waits for each flag to fall. Both pairs are sequentially consistent,
 * so either the thread finds no capture or it is waited for. A thread that records never waits. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/capture.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Chunks grow, so that a thread with little to say takes little. */
enum { FIRST_CHUNK_BYTES = 512, MAX_CHUNK_BYTES = 64 << 10, MAX_TEXT_BYTES = 4096, CACHE_LINE = 128 };

/* An XSpace counts 64-bit picoseconds. */
#define MAX_CAPTURE_NS ((int64_t)100 * 24 * 3600 * 1000000000)

/* A thread's state. It is never freed: when the thread ends, the next new one takes it. */
struct writer {
    _Alignas(CACHE_LINE) atomic_int is_inside;
    uint32_t capture_number; /* which the next four are about */
    char *at, *end;
    struct thread_record *thread;
    size_t chunk_bytes;

    uint64_t lost_events, lost_arguments; /* the capture's end collects and clears them */
    int64_t first_loss_ns;

    char name[THREAD_NAME_BYTES];
    atomic_bool is_taken;
    struct writer *next;
};

int ridgeline_trace_on_;
static _Atomic(ridgeline_trace_capture *) recording;
static _Atomic(struct writer *) writers;
static _Atomic(uint64_t) lost_without_writer;
static _Thread_local struct writer *own_writer;

static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void release_writer(void *value)
{
    struct writer *writer = value;
    own_writer = NULL;
    atomic_store(&writer->is_taken, false);
}

static void prepare_writers(void)
{
    has_exit_key = pthread_key_create(&exit_key, release_writer) == 0;
    ridgeline_watch_forks();
}

/* Threads may outlive a plug-in that holds this code. */
__attribute__((destructor)) static void forget_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

static struct writer *find_or_add_writer(void)
{
    for (struct writer *writer = atomic_load(&writers); writer; writer = writer->next)
        if (!atomic_load(&writer->is_taken) && !atomic_exchange(&writer->is_taken, true))
            return writer;
    struct writer *writer = aligned_alloc(CACHE_LINE, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct writer){.is_taken = true, .next = atomic_load(&writers)};
    while (!atomic_compare_exchange_weak(&writers, &writer->next, writer))
        ;
    return writer;
}

COLD struct writer *take_writer(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, prepare_writers);
    struct writer *writer = own_writer = find_or_add_writer();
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

HOT void leave(struct writer *writer)
{
    atomic_store_explicit(&writer->is_inside, false, memory_order_release);
}

/* The running capture, unless it has one of the flags. If there is one, the caller must leave(). */
HOT ridgeline_trace_capture *enter(struct writer **writer, uint64_t omitted_by)
{
    if (!__atomic_load_n(&ridgeline_trace_on_, __ATOMIC_RELAXED))
        return NULL;
    *writer = own_writer;
    if (UNLIKELY(!*writer)) {
        *writer = take_writer();
        if (!*writer)
            return NULL;
    }
    atomic_store(&(*writer)->is_inside, true);
    ridgeline_trace_capture *capture = atomic_load(&recording);
    if (UNLIKELY(!capture || capture->flags & omitted_by)) {
        leave(*writer);
        return NULL;
    }
    return capture;
}

/* The same, if the region is of that capture. */
HOT ridgeline_trace_capture *enter_for(struct writer **writer, ridgeline_trace_region region)
{
    ridgeline_trace_capture *capture = region.id ? enter(writer, 0) : NULL;
    if (UNLIKELY(capture && capture->number != region.id >> 32)) {
        leave(*writer);
        return NULL;
    }
    return capture;
}

HOT uint32_t place_of(const ridgeline_trace_capture *capture, const void *record)
{
    return (uint32_t)((size_t)((const char *)record - capture->memory) / UNIT);
}

HOT ridgeline_trace_region region_of(const ridgeline_trace_capture *capture, const struct event_record *event)
{
    return (ridgeline_trace_region){(uint64_t)capture->number << 32 | place_of(capture, event)};
}

static void describe_thread(struct writer *writer)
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

/* Gives the writer a chunk with room for `bytes`, below `limit`. */
COLD bool take_chunk(ridgeline_trace_capture *capture, struct writer *writer, size_t bytes, size_t limit)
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
        describe_thread(writer);
    }
    *chunk = (struct chunk_record){head_of(RECORD_CHUNK, 0), (uint32_t)size, place_of(capture, writer->thread)};
    return true;
}

/* Zeros, or NULL if the capture is full. */
HOT void *reserve(ridgeline_trace_capture *capture, struct writer *writer, size_t bytes, bool is_for_device)
{
    if (UNLIKELY(writer->capture_number != capture->number || (size_t)(writer->end - writer->at) < bytes) &&
        !take_chunk(capture, writer, bytes, is_for_device ? capture->capacity : capture->host_capacity))
        return NULL;
    writer->at += bytes;
    return writer->at - bytes;
}

/* Counted by each thread, so that threads do not begin to contend when the memory is full. */
COLD void lose_on_host(struct writer *writer, uint64_t events, uint64_t arguments)
{
    if (!writer->lost_events && !writer->lost_arguments)
        writer->first_loss_ns = clock_ns(CLOCK_MONOTONIC);
    writer->lost_events += events;
    writer->lost_arguments += arguments;
}

static void add_loss(struct loss *loss, uint64_t events, uint64_t arguments, int64_t start_ns, int64_t end_ns)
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

/* Devices for which the table has no room count with the host. */
static struct loss *loss_of(ridgeline_trace_capture *capture, uint32_t device)
{
    for (size_t i = 1; device && i < MAX_LOSSES; i++) {
        uint32_t held = 0;
        if (atomic_compare_exchange_strong(&capture->losses[i].device, &held, device) || held == device)
            return &capture->losses[i];
    }
    return &capture->losses[0];
}

void ridgeline_recording_begin(ridgeline_trace_capture *capture)
{
    atomic_store(&recording, capture);
    __atomic_store_n(&ridgeline_trace_on_, 1, __ATOMIC_SEQ_CST);
}

void ridgeline_recording_end(ridgeline_trace_capture *capture)
{
    __atomic_store_n(&ridgeline_trace_on_, 0, __ATOMIC_SEQ_CST);
    atomic_store(&recording, NULL);
    for (struct writer *writer = atomic_load(&writers); writer; writer = writer->next)
        while (atomic_load(&writer->is_inside))
            nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL); /* a yield would starve a lower priority */
    capture->stop_ns = clock_ns(CLOCK_MONOTONIC);

    for (struct writer *writer = atomic_load(&writers); writer; writer = writer->next) {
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
    atomic_store(&recording, NULL);
    atomic_store(&lost_without_writer, 0);
    for (struct writer *writer = atomic_load(&writers); writer; writer = writer->next) {
        atomic_store(&writer->is_inside, false);
        atomic_store(&writer->is_taken, writer == own_writer);
        writer->lost_events = writer->lost_arguments = 0;
    }
}

static void link_argument(const ridgeline_trace_capture *capture, struct event_record *event,
                          struct value_record *argument)
{
    uint32_t place = place_of(capture, argument);
    argument->link = place;
    if (event->last_argument) {
        struct value_record *last = record_at(capture, event->last_argument);
        argument->link = last->link;
        last->link = place;
    }
    event->last_argument = place;
}

/* A step and its number are kept or lost together. */
HOT ridgeline_trace_region begin(ridgeline_trace_name name, const int64_t *step_number)
{
    struct writer *writer;
    ridgeline_trace_region region = {0};
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_HOST);
    if (!capture)
        return region;
    struct event_record *event =
        reserve(capture, writer, sizeof *event + (step_number ? sizeof(struct value_record) : 0), false);
    if (UNLIKELY(!event)) {
        lose_on_host(writer, 1, 0);
        leave(writer);
        return region;
    }
    event->head = head_of(RECORD_REGION, name.id);
    if (step_number) {
        struct value_record *number = (struct value_record *)(event + 1);
        *number = (struct value_record){head_of(RECORD_INT, NAME_STEP_NUMBER), 0, {(uint64_t)*step_number}};
        link_argument(capture, event, number);
    }
    region = region_of(capture, event);
    event->start_ns = clock_ns(CLOCK_MONOTONIC);
    leave(writer);
    return region;
}

ridgeline_trace_region ridgeline_trace_begin(ridgeline_trace_name name)
{
    return begin(name, NULL);
}

ridgeline_trace_region ridgeline_trace_begin_step(ridgeline_trace_name name, int64_t number)
{
    return begin(name, &number);
}

void ridgeline_trace_end(ridgeline_trace_region region)
{
    struct writer *writer;
    ridgeline_trace_capture *capture = enter_for(&writer, region);
    if (!capture)
        return;
    struct event_record *event = record_at(capture, (uint32_t)region.id);
    if (!event->end_ns)
        event->end_ns = clock_ns(CLOCK_MONOTONIC);
    leave(writer);
}

/* `text` is NULL unless the value is its size. */
static struct value_record *add_value(ridgeline_trace_capture *capture, struct writer *writer, uint32_t head,
                                      uint64_t value, const char *text, bool is_for_device)
{
    size_t text_bytes = !text ? 0 : value > MAX_TEXT_BYTES ? MAX_TEXT_BYTES : value;
    struct value_record *record = reserve(capture, writer, sizeof *record + whole_units(text_bytes), is_for_device);
    if (!record) {
        lose_on_host(writer, 0, 1);
        return NULL;
    }
    record->head = head;
    record->integer = text ? text_bytes : value;
    if (text)
        memcpy(record + 1, text, text_bytes);
    if (text && value > text_bytes)
        memset((char *)(record + 1) + text_bytes - 3, '.', 3);
    return record;
}

static void add_argument(ridgeline_trace_region region, uint32_t head, uint64_t value, const char *text)
{
    struct writer *writer;
    ridgeline_trace_capture *capture = enter_for(&writer, region);
    if (!capture)
        return;
    struct event_record *event = record_at(capture, (uint32_t)region.id);
    struct value_record *argument =
        add_value(capture, writer, head, value, text, head_kind(event->head) == RECORD_SPAN);
    if (argument)
        link_argument(capture, event, argument);
    leave(writer);
}

void ridgeline_trace_int(ridgeline_trace_region region, ridgeline_trace_name key, int64_t value)
{
    add_argument(region, head_of(RECORD_INT, key.id), (uint64_t)value, NULL);
}

void ridgeline_trace_double(ridgeline_trace_region region, ridgeline_trace_name key, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    add_argument(region, head_of(RECORD_DOUBLE, key.id), bits, NULL);
}

void ridgeline_trace_text(ridgeline_trace_region region, ridgeline_trace_name key, const char *value)
{
    value = value ? value : "(null)";
    add_argument(region, head_of(RECORD_TEXT, key.id), strnlen(value, MAX_TEXT_BYTES + 1), value);
}

void ridgeline_trace_produce(ridgeline_trace_region region, uint64_t id)
{
    add_argument(region, head_of(RECORD_ID, NAME_PRODUCER), id, NULL);
}

void ridgeline_trace_consume(ridgeline_trace_region region, uint64_t id)
{
    add_argument(region, head_of(RECORD_ID, NAME_CONSUMER), id, NULL);
}

uint64_t ridgeline_trace_new_id(void)
{
    /* Two copies of the library in one process have this at two addresses, and so count from far apart. */
    static _Atomic(uint64_t) count;
    uint64_t base = (uint64_t)(uintptr_t)&count * 0x9e3779b97f4a7c15U >> 3 | (uint64_t)1 << 61;
    return base + atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
}

void ridgeline_trace_counter(ridgeline_trace_name name, double value)
{
    struct writer *writer;
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_HOST);
    if (!capture)
        return;
    struct placed_record *sample = reserve(capture, writer, sizeof *sample, false);
    if (sample)
        *sample = (struct placed_record){
            {head_of(RECORD_SAMPLE, name.id), 0, clock_ns(CLOCK_MONOTONIC), {.value = value}}, 0, NAME_COUNTER_LINE};
    else
        lose_on_host(writer, 1, 0);
    leave(writer);
}

void ridgeline_trace_name_thread(const char *text)
{
    struct writer *writer = own_writer ? own_writer : take_writer();
    if (!writer)
        return;
    snprintf(writer->name, sizeof writer->name, "%s", text ? text : "");
    ridgeline_trace_capture *capture = enter(&writer, 0);
    if (!capture)
        return;
    if (writer->capture_number == capture->number && writer->thread)
        describe_thread(writer);
    leave(writer);
}

int64_t ridgeline_trace_now(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static bool is_timely(ridgeline_trace_capture *capture, int64_t start_ns, int64_t end_ns)
{
    if (start_ns >= 0 && start_ns <= end_ns && end_ns >= capture->start_ns &&
        end_ns - capture->start_ns < MAX_CAPTURE_NS)
        return true;
    atomic_fetch_add(&capture->mistimed, 1);
    return false;
}

static ridgeline_trace_region add_placed(struct placed_record placed, int64_t end_ns)
{
    struct writer *writer;
    ridgeline_trace_region region = {0};
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES);
    if (!capture)
        return region;
    if (is_timely(capture, placed.event.start_ns, end_ns)) {
        struct placed_record *record = reserve(capture, writer, sizeof *record, true);
        if (record) {
            *record = placed;
            region = region_of(capture, &record->event);
        } else {
            add_loss(loss_of(capture, placed.device), 1, 0, placed.event.start_ns, end_ns);
        }
    }
    leave(writer);
    return region;
}

ridgeline_trace_region ridgeline_trace_device_span(ridgeline_trace_name device, ridgeline_trace_name track,
                                                   ridgeline_trace_name name, int64_t start_ns, int64_t end_ns)
{
    return add_placed(
        (struct placed_record){{head_of(RECORD_SPAN, name.id), 0, start_ns, {end_ns}}, device.id, track.id}, end_ns);
}

void ridgeline_trace_device_counter(ridgeline_trace_name device, ridgeline_trace_name name, int64_t time_ns,
                                    double value)
{
    add_placed((struct placed_record){{head_of(RECORD_SAMPLE, name.id), 0, time_ns, {.value = value}},
                                      device.id,
                                      NAME_COUNTER_LINE},
               time_ns);
}

void ridgeline_trace_device_property(ridgeline_trace_name device, ridgeline_trace_name key, const char *value)
{
    struct writer *writer;
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES);
    if (!capture)
        return;
    value = value ? value : "(null)";
    struct value_record *property =
        add_value(capture, writer, head_of(RECORD_PROPERTY, key.id), strnlen(value, MAX_TEXT_BYTES + 1), value, true);
    if (property)
        property->link = device.id;
    leave(writer);
}

void ridgeline_trace_lost(ridgeline_trace_name device, uint64_t count, int64_t start_ns, int64_t end_ns)
{
    struct writer *writer;
    ridgeline_trace_capture *capture = count ? enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES) : NULL;
    if (!capture)
        return;
    if (is_timely(capture, start_ns, end_ns))
        add_loss(loss_of(capture, device.id), count, 0, start_ns, end_ns);
    leave(writer);
}
