/* writer.h - how a thread reaches the running capture, and gets room in it.
 *
 * A thread touches a capture only between enter() and leave(). It raises its own flag and then looks for the capture;
 * whoever stops it takes the capture away and then waits for each flag to fall. Both pairs are sequentially consistent,
 * so either the thread finds no capture or it is waited for. A thread that records never waits. */
#pragma once

#include "trace/capture.h"

#define HOT static inline __attribute__((always_inline))
#define COLD __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { CACHE_LINE = 128 };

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

/* Hidden, so that they are reached as directly as statics. */
#pragma GCC visibility push(hidden)
extern _Atomic(ridgeline_trace_capture *) ridgeline_recording;
extern _Thread_local struct writer *ridgeline_own_writer;
#pragma GCC visibility pop

COLD struct writer *ridgeline_take_writer(void);
/* Gives the writer a chunk with room for `bytes`, below `limit`. */
COLD bool ridgeline_take_chunk(ridgeline_trace_capture *capture, struct writer *writer, size_t bytes, size_t limit);
void ridgeline_describe_thread(struct writer *writer);

COLD void ridgeline_lose_on_host(struct writer *writer, uint64_t events, uint64_t arguments);
void ridgeline_lose_on_device(ridgeline_trace_capture *capture, uint32_t device, uint64_t events, int64_t start_ns,
                              int64_t end_ns);

HOT void leave(struct writer *writer)
{
    atomic_store_explicit(&writer->is_inside, false, memory_order_release);
}

/* The running capture, unless it has one of the flags. If there is one, the caller must leave(). */
HOT ridgeline_trace_capture *enter(struct writer **writer, uint64_t omitted_by)
{
    if (!__atomic_load_n(&ridgeline_trace_on_, __ATOMIC_RELAXED))
        return NULL;
    *writer = ridgeline_own_writer;
    if (UNLIKELY(!*writer)) {
        *writer = ridgeline_take_writer();
        if (!*writer)
            return NULL;
    }
    atomic_store(&(*writer)->is_inside, true);
    ridgeline_trace_capture *capture = atomic_load(&ridgeline_recording);
    if (UNLIKELY(!capture || capture->flags & omitted_by)) {
        leave(*writer);
        return NULL;
    }
    return capture;
}

HOT uint32_t place_of(const ridgeline_trace_capture *capture, const void *record)
{
    return (uint32_t)((size_t)((const char *)record - capture->memory) / UNIT);
}

/* Zeros, or NULL if the capture is full. */
HOT void *reserve(ridgeline_trace_capture *capture, struct writer *writer, size_t bytes, bool is_for_device)
{
    if (UNLIKELY(writer->capture_number != capture->number || (size_t)(writer->end - writer->at) < bytes) &&
        !ridgeline_take_chunk(capture, writer, bytes, is_for_device ? capture->capacity : capture->host_capacity))
        return NULL;
    writer->at += bytes;
    return writer->at - bytes;
}
