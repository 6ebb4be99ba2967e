/* writer.h - how a thread finds the running capture and reserves room in it.
 *
 * A thread touches a capture only between enter() and leave(). enter() sets the thread's is_inside flag and then loads
 * the pointer to the capture. The thread that stops a capture clears that pointer, and then waits until every flag is
 * clear. All four operations are sequentially consistent, so a recording thread either finds no capture or is waited
 * for. A recording thread never waits. */
#pragma once

#include "trace/capture.h"

#define HOT static inline __attribute__((always_inline))
#define COLD __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { CACHE_LINE = 128 };

/* The recording state of one thread. A writer is never freed: when its thread exits, the next new thread reuses it. */
struct thread_writer {
    _Alignas(CACHE_LINE) atomic_int is_inside;
    uint32_t capture_number; /* the capture to which the next four fields refer */
    char *at, *end;
    struct thread_record *thread;
    size_t chunk_bytes;

    uint64_t lost_events, lost_arguments; /* collected and cleared when the capture stops */
    int64_t first_loss_ns;

    char name[THREAD_NAME_BYTES];
    atomic_bool is_taken;
    struct thread_writer *next;
};

/* These variables are hidden, so that access to them is as fast as access to statics. */
#pragma GCC visibility push(hidden)
extern _Atomic(ridgeline_trace_capture *) ridgeline_recording;
extern _Thread_local struct thread_writer *ridgeline_own_writer;
#pragma GCC visibility pop

COLD struct thread_writer *ridgeline_take_writer(void);
/* Gives the writer a new chunk with room for `bytes`. Returns false if the chunk would pass the offset `limit`. */
COLD bool ridgeline_take_chunk(ridgeline_trace_capture *capture, struct thread_writer *writer, size_t bytes,
                               size_t limit);
void ridgeline_describe_thread(struct thread_writer *writer);

COLD void ridgeline_lose_on_host(struct thread_writer *writer, uint64_t events, uint64_t arguments);
void ridgeline_lose_on_device(ridgeline_trace_capture *capture, uint32_t device, uint64_t events, int64_t start_ns,
                              int64_t end_ns);

HOT void leave(struct thread_writer *writer)
{
    atomic_store_explicit(&writer->is_inside, false, memory_order_release);
}

/* Returns the running capture, or NULL if none is running or the capture has one of the flags in `omitted_by`. After a
 * result other than NULL, the caller must call leave(). */
HOT ridgeline_trace_capture *enter(struct thread_writer **writer, uint64_t omitted_by)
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

/* Returns zero-filled room for a record, or NULL if the capture is full. */
HOT void *reserve(ridgeline_trace_capture *capture, struct thread_writer *writer, size_t bytes, bool is_for_device)
{
    if (UNLIKELY(writer->capture_number != capture->number || (size_t)(writer->end - writer->at) < bytes) &&
        !ridgeline_take_chunk(capture, writer, bytes, is_for_device ? capture->capacity : capture->host_capacity))
        return NULL;
    writer->at += bytes;
    return writer->at - bytes;
}
