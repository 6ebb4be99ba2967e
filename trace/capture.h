/* capture.h - the memory of a capture. record.c fills it, and space.c reads it after the capture has stopped.
 *
 * The memory is one zero-filled mapping, cut into chunks in the order in which threads ask for them. A chunk holds the
 * records of one thread, up to the chunk's end or the first zero head. Every record's size is a multiple of 8 bytes.
 * Records refer to each other by "place", which is the offset divided by 8. The mapping starts with a chunk record, so
 * place 0 can stand for "none". */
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
    RECORD_SAMPLE, /* struct placed_record */
    RECORD_INT,    /* struct value_record, as are all kinds below */
    RECORD_DOUBLE,
    RECORD_ID,
    RECORD_TEXT,
    RECORD_PROPERTY, /* has a text, like RECORD_TEXT */
};

/* Every record begins with a 32-bit head. The low byte is the record's kind, and the rest is the id of its name, if it
 * has a name. */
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
    uint64_t thread; /* the place of the thread's thread_record */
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
        int64_t end_ns; /* 0 while the region is open */
        double value;   /* for a counter's sample */
    };
};

struct placed_record {
    struct event_record event;
    uint32_t device, track; /* name ids; device 0 is the host */
};

struct value_record {
    uint32_t head;
    /* For a property, this is its device. For an argument, this is the place of the event's next argument; the last
     * argument links back to the first. */
    uint32_t link;
    union {
        uint64_t integer;
        double number;
        uint64_t size; /* the length of the text that follows the record */
    };
};

/* Counts the events and arguments that were dropped for one device. The first entry of a capture's `losses` is the
 * host's. */
struct loss_count {
    _Atomic(uint32_t) device;
    _Atomic(uint64_t) events, arguments;
    _Atomic(int64_t) start_ns, end_ns;
};

struct ridgeline_trace_capture {
    char *memory;
    size_t capacity;
    size_t host_capacity; /* the rest is reserved for devices, whose events often arrive last */
    uint64_t flags;
    uint32_t number; /* never 0, and different for each capture */
    pid_t process;
    int64_t start_ns, stop_ns, epoch_start_ns;

    char source_failure[MESSAGE_BYTES];
    char *saved_path;

    _Atomic(size_t) used;
    _Atomic(uint64_t) mistimed; /* device events whose times cannot belong to this capture */
    struct loss_count losses[MAX_LOSSES];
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

/* The next three functions are in writer.c. Only one thread at a time may call them. */
void ridgeline_recording_begin(ridgeline_trace_capture *capture);
/* Waits until no thread is writing to the capture. No thread touches the capture afterwards. */
void ridgeline_recording_end(ridgeline_trace_capture *capture);
/* Forgets the parent's capture. The child of a fork calls this function. */
void ridgeline_recording_forget(void);

/* Stops the capture. Fails if the capture is NULL or belongs to another process. */
bool ridgeline_capture_finish(ridgeline_trace_capture *capture);
/* Installs a handler that makes the child of a fork forget the parent's capture and threads. */
void ridgeline_watch_forks(void);
