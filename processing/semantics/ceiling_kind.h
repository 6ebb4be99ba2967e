/* ceiling_kind.h - the limits that a device can have: peak arithmetic rates, bandwidths and memory capacity. */
#pragma once

#include "processing/base/text.h"

enum ceiling_kind {
    /* Dense arithmetic, in operations a second: the rate of the matrix units if they support the type. */
    CEILING_FP64,
    CEILING_FP32,
    CEILING_TF32,
    CEILING_BF16,
    CEILING_FP16,
    CEILING_FP8,
    CEILING_INT8,
    CEILING_FP4,
    CEILING_INT4,
    /* Arithmetic with 2:4 sparsity. These must stay in the order of the dense kinds. */
    CEILING_TF32_SPARSE,
    CEILING_BF16_SPARSE,
    CEILING_FP16_SPARSE,
    CEILING_FP8_SPARSE,
    CEILING_INT8_SPARSE,
    CEILING_ATTENTION, /* only measured; no datasheet has it */
    /* Bytes a second. */
    CEILING_HBM,   /* the device's main memory of any kind, reads and writes together */
    CEILING_CACHE, /* the bandwidth for arrays that fit in a CPU's or GPU's caches; only measured */
    CEILING_VMEM_READ,
    CEILING_VMEM_WRITE,
    CEILING_CMEM_READ,
    CEILING_CMEM_WRITE,
    CEILING_SHARED,       /* a GPU's shared memory, over all cores */
    CEILING_INTERCONNECT, /* what a device can send over all its links: ICI, NVLink or xGMI */
    CEILING_DCN,          /* between slices */
    CEILING_HOST_TO_DEVICE,
    CEILING_DEVICE_TO_HOST,
    /* Bytes. */
    CEILING_CAPACITY,
    CEILING_COUNT,
    CEILING_NONE = CEILING_COUNT
};

enum { DENSE_CEILING_COUNT = CEILING_INT4 + 1 };

const char *ceiling_kind_key(enum ceiling_kind kind);   /* such as "bf16", for the API; NULL for CEILING_NONE */
const char *ceiling_kind_title(enum ceiling_kind kind); /* such as "BF16"; NULL for CEILING_NONE */
const char *ceiling_kind_unit(enum ceiling_kind kind);  /* "flops_per_s", "bytes_per_s" or "bytes" */
