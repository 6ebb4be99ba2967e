/* process_kind.h - what hardware a process of a profile stands for. A process is a plane of an XSpace or a pid of a
 * trace. Readers decide the kind once, and later layers read it from struct process. */
#pragma once

#include <stdbool.h>

enum process_kind {
    PROCESS_HOST,
    PROCESS_GPU,
    PROCESS_TENSOR_CORE, /* the main core of a TPU */
    PROCESS_SPARSE_CORE, /* a TPU's core for embeddings and offloaded collectives */
    PROCESS_OTHER_DEVICE,
    PROCESS_KERNEL_DETAIL, /* what ran inside kernels that a device's own process counts, as in a Mosaic plane */
    PROCESS_CPU_DEVICE,    /* host threads that run ops, presented as a device; no reader gives this kind */
    PROCESS_KIND_COUNT
};

/* The kind of a process that XLA's profiler named, such as "/device:TPU:0". Any other name gives PROCESS_HOST. */
enum process_kind process_kind_from_name(const char *name);

/* The kind of a process that is known to be a device, such as Kineto's "GPU 0". Never PROCESS_HOST. */
enum process_kind device_kind_from_name(const char *name);

static inline bool process_kind_is_device(enum process_kind kind)
{
    return kind != PROCESS_HOST && kind != PROCESS_KERNEL_DETAIL;
}

static inline bool process_kind_is_tpu(enum process_kind kind)
{
    return kind == PROCESS_TENSOR_CORE || kind == PROCESS_SPARSE_CORE;
}
