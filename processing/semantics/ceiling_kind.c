#include "processing/semantics/ceiling_kind.h"

#include <strings.h>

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

static bool has_spelling(const char *spellings, const char *type)
{
    size_t size = strlen(type);
    for (const char *at = spellings; *at;) {
        size_t word = strcspn(at, ",");
        bool is_prefix = at[word - 1] == '*';
        if (is_prefix ? strncasecmp(at, type, word - 1) == 0 : word == size && strncasecmp(at, type, word) == 0)
            return true;
        at += word + (at[word] == ',');
    }
    return false;
}

enum ceiling_kind ceiling_kind_of_type(const char *type)
{
    static const char *const spellings[DENSE_CEILING_COUNT] = {
        [CEILING_FP64] = "f64,fp64,float64,double",
        [CEILING_FP32] = "f32,fp32,float32,float",
        [CEILING_TF32] = "tf32,tensorfloat32",
        [CEILING_BF16] = "bf16,bfloat16",
        [CEILING_FP16] = "f16,fp16,float16,half",
        [CEILING_FP8] = "f8*,fp8*,float8*,mxfp8*",
        [CEILING_INT8] = "s8,u8,int8,uint8,signed char,unsigned char",
        [CEILING_FP4] = "f4*,fp4*,float4*,mxfp4*,nvfp4*",
        [CEILING_INT4] = "s4,u4,int4,uint4",
    };
    for (const char *at = type; *at; at++)
        if (*at == '.' || *at == ':')
            type = at + 1;
    for (size_t i = 0; i < DENSE_CEILING_COUNT; i++)
        if (has_spelling(spellings[i], type))
            return (enum ceiling_kind)i;
    return CEILING_NONE;
}
