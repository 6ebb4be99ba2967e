/* event_kind.h - the two ways in which every event is classified: what it is, and what its time is spent on.
 * classify/event.h decides both. */
#pragma once

enum kind {
    KIND_SPAN,       /* nothing more is known */
    KIND_OP,         /* an HLO instruction or the like, run by a device or by XLA on a CPU thread */
    KIND_KERNEL,     /* what the file calls a kernel */
    KIND_COPY,       /* a memcpy or memset on a stream */
    KIND_LAUNCH,     /* a host call into the device's runtime; its tag is a correlation id */
    KIND_OPERATOR,   /* a PyTorch or TensorFlow op on the host; its tag is PyTorch's sequence number */
    KIND_PYTHON,     /* a Python frame */
    KIND_ANNOTATION, /* a range named by the user */
    KIND_STEP,
    KIND_MODULE, /* one run of a compiled program */
    KIND_ALLOCATION,
    KIND_INPUT_STAGE, /* a stage of tf.data or of a DataLoader */
    KIND_DROPPED,     /* the collector says that it lost events here */
    KIND_COUNT
};

/* What an event's time is spent on. The timeline colours events by activity. */
enum activity {
    ACTIVITY_OTHER,
    ACTIVITY_COMPUTE,
    ACTIVITY_COMMUNICATION,
    ACTIVITY_COPY,
    ACTIVITY_CONTROL, /* while, call and conditional: ops that hold other ops */
    ACTIVITY_INPUT,
    ACTIVITY_COMPILE,
    ACTIVITY_SYNC,
    ACTIVITY_LAUNCH,
    ACTIVITY_PROFILER,
    ACTIVITY_COUNT
};

/* Kinds and activities share one 32-bit mask, so that a single test selects events by either. */
#define KIND_BIT(kind) (1U << (kind))
#define ACTIVITY_BIT(activity) (1U << (16 + (activity)))
#define DEVICE_WORK_BITS (KIND_BIT(KIND_OP) | KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_COPY))

/* An asynchronous collective or copy is two ops: one starts the transfer, and one waits for the rest of it. Updates may
 * come between the two. */
enum async_phase { ASYNC_WHOLE, ASYNC_START, ASYNC_UPDATE, ASYNC_DONE };

/* The names that the API uses, such as "kernel" and "communication". */
const char *kind_name(enum kind kind);
const char *activity_name(enum activity activity);
