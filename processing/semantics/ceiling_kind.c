#include "processing/semantics/ceiling_kind.h"

static const struct {
    const char *key, *title;
} names[CEILING_COUNT + 1] = {
    [CEILING_FP64] = {"fp64", "FP64"},
    [CEILING_FP32] = {"fp32", "FP32"},
    [CEILING_TF32] = {"tf32", "TF32"},
    [CEILING_BF16] = {"bf16", "BF16"},
    [CEILING_FP16] = {"fp16", "FP16"},
    [CEILING_FP8] = {"fp8", "FP8"},
    [CEILING_INT8] = {"int8", "INT8"},
    [CEILING_FP4] = {"fp4", "FP4"},
    [CEILING_INT4] = {"int4", "INT4"},
    [CEILING_TF32_SPARSE] = {"tf32_sparse", "TF32, 2:4 sparse"},
    [CEILING_BF16_SPARSE] = {"bf16_sparse", "BF16, 2:4 sparse"},
    [CEILING_FP16_SPARSE] = {"fp16_sparse", "FP16, 2:4 sparse"},
    [CEILING_FP8_SPARSE] = {"fp8_sparse", "FP8, 2:4 sparse"},
    [CEILING_INT8_SPARSE] = {"int8_sparse", "INT8, 2:4 sparse"},
    [CEILING_ATTENTION] = {"attention", "Attention"},
    [CEILING_HBM] = {"hbm", "Main memory"},
    [CEILING_CACHE] = {"cache", "Caches"},
    [CEILING_VMEM_READ] = {"vmem_read", "VMEM read"},
    [CEILING_VMEM_WRITE] = {"vmem_write", "VMEM write"},
    [CEILING_CMEM_READ] = {"cmem_read", "CMEM read"},
    [CEILING_CMEM_WRITE] = {"cmem_write", "CMEM write"},
    [CEILING_SHARED] = {"shared", "Shared memory"},
    [CEILING_INTERCONNECT] = {"interconnect", "Interconnect"},
    [CEILING_DCN] = {"dcn", "Data-centre network"},
    [CEILING_HOST_TO_DEVICE] = {"host_to_device", "Host to device"},
    [CEILING_DEVICE_TO_HOST] = {"device_to_host", "Device to host"},
    [CEILING_CAPACITY] = {"capacity", "Memory capacity"},
};

const char *ceiling_kind_key(enum ceiling_kind kind)
{
    return names[kind].key;
}

const char *ceiling_kind_title(enum ceiling_kind kind)
{
    return names[kind].title;
}

const char *ceiling_kind_unit(enum ceiling_kind kind)
{
    return kind < CEILING_HBM ? "flops_per_s" : kind < CEILING_CAPACITY ? "bytes_per_s" : "bytes";
}
