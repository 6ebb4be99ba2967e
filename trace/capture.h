/* capture.h - a capture's memory, which record.c fills and space.c reads once it has stopped.
 *
 * It is one mapping of zeros, cut into chunks in the order that threads ask for them. A chunk holds the records of one
 * thread, each a multiple of 8 bytes, up to its end or the first zero. A record's place is its offset over 8. The
 * first record of all is a chunk's, so no other has the place 0. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

#include "trace/include/ridgeline-trace.h"
#include "trace/names.h"

enum { UNIT = 8, MAX_LOSSES = 256, THREAD_NAME_BYTES = 64, MESSAGE_BYTES = 512 };

enum record_kind {
    RECORD_NONE,
    RECORD_CHUNK,  /* struct chunk_record */
    RECORD_THREAD, /* struct thread_record */
    RECORD_REGION, /* struct event_record */
    RECORD_SPAN,   /* struct placed_record */
    RECORD_SAMPLE, /* the same */
    RECORD_INT,    /* struct value_record, like all that follow */
    RECORD_DOUBLE,
    RECORD_ID,
    RECORD_TEXT,
    RECORD_PROPERTY, /* a text */
};

/* Every record begins with its kind in the low byte, and above that the id of its name if it has one. */
static inline uint32_t head_of(enum record_kind kind, uint32_t name)
{
    return kind | name << 8;
}

static inline enum record_kind head_kind(uint32_t head)
{
    return (enum record_kind)(head & 0xff);
}

static inline uint32_t head_name(uint32_t head)
{
    return head >> 8;
}

struct chunk_record {
    uint32_t head, bytes;
    uint64_t thread; /* the place of its thread_record */
};

struct thread_record {
    uint32_t head, id;
    char name[THREAD_NAME_BYTES];
};

struct event_record {
    uint32_t head;
    uint32_t last_argument;
    int64_t start_ns;
    union {
        int64_t end_ns; /* 0 while it is open */
        double value;   /* of a sample */
    };
};

struct placed_record {
    struct event_record event;
    uint32_t device, track; /* names; the host is device 0 */
};

struct value_record {
    uint32_t head;
    uint32_t link; /* a property's device; or an argument's successor, in a ring where the first follows the last */
    union {
        uint64_t integer;
        double number;
        uint64_t size; /* of the text that follows */
    };
};

/* What is missing from a device, or from the host, which is the first of a capture's losses. */
struct loss {
    _Atomic(uint32_t) device;
    _Atomic(uint64_t) events, arguments;
    _Atomic(int64_t) start_ns, end_ns;
};

struct ridgeline_trace_capture {
    char *memory;
    size_t capacity;
    size_t host_capacity; /* the rest is kept for devices, whose events often come last */
    uint64_t flags;
    uint32_t number; /* never 0, and not that of an earlier capture */
    pid_t process;
    int64_t start_ns, stop_ns, epoch_start_ns;

    char source_failure[MESSAGE_BYTES];
    char *saved_path;

    _Atomic(size_t) used;
    _Atomic(uint64_t) mistimed; /* device events that cannot be of this capture */
    struct loss losses[MAX_LOSSES];
};

static inline void *record_at(const ridgeline_trace_capture *capture, uint64_t place)
{
    return capture->memory + place * UNIT;
}

static inline size_t whole_units(size_t bytes)
{
    return (bytes + UNIT - 1) / UNIT * UNIT;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* writer.c. The callers take turns. */
void ridgeline_recording_begin(ridgeline_trace_capture *capture);
void ridgeline_recording_end(ridgeline_trace_capture *capture); /* after which no thread touches it */
void ridgeline_recording_forget(void);                          /* in the child of a fork */

/* capture.c. Stops the capture, and fails if it cannot be read. */
bool ridgeline_capture_finish(ridgeline_trace_capture *capture);
/* Has the child of a fork forget the parent's capture and threads. */
void ridgeline_watch_forks(void);
