/* gap_kind.h - tells why the work that ends a gap did not start sooner, from that work and from its launch.
 *
 * A gap costs a heap operation for each device track that has moved on since the previous gap. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

enum gap_kind {
    GAP_KIND_UNKNOWN,
    GAP_HOST_LATE,    /* the host had not yet asked for the work */
    GAP_SLOW_LAUNCH,  /* the call that launches the work took most of the gap */
    GAP_QUEUED_WAIT,  /* the work was queued, and waited for an event or for another stream */
    GAP_DEVICE_PAUSE, /* the device paused between queued kernels, or inside a graph or a program */
    GAP_KIND_COUNT
};

/* A gap below this length is of the size that ordinary launches leave. */
#define SHORT_GAP_PS ((int64_t)100000000)

struct gap_class {
    enum gap_kind kind;
    bool precedes_work;  /* some work starts at the gap's end */
    bool precedes_graph; /* that work is part of a CUDA or HIP graph */
    int64_t lost_ps;     /* the last part of the gap, which a kernel that the capture lacks may have filled */
};

/* Follows the tracks of a host's selected devices. It must be asked about each gap once, in order of time. */
struct gap_classifier;

struct gap_classifier *gap_classifier_new(struct pool *pool, const struct host_time_breakdown *breakdown);

/* `gap` is in the host's time. */
struct gap_class gap_classify(struct gap_classifier *classifier, struct interval gap);

/* The name that the API uses, such as "host_late"; NULL for GAP_KIND_UNKNOWN. */
const char *gap_kind_name(enum gap_kind kind);

/* Whether what the host did during a gap of this kind can be the gap's cause. */
static inline bool gap_kind_depends_on_host(enum gap_kind kind)
{
    return kind != GAP_QUEUED_WAIT && kind != GAP_DEVICE_PAUSE;
}
