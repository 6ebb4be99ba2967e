#include "processing/semantics/chips/device_spec.h"

#include <stdlib.h>

#include "processing/semantics/name_match.h"

enum {
    VENDOR,
    WARP_SIZE,
    XSPACE_MAJOR,
    XSPACE_MINOR,
    XSPACE_CORES,
    XSPACE_MEMORY,
    KINETO_MAJOR,
    KINETO_MINOR,
    KINETO_CORES,
    KINETO_MEMORY,
    CLOCK_KHZ,
    BANDWIDTH,
    PEAK_TFLOPS,
    PEAK_HBM,
    PEAK_VMEM_READ,
    PEAK_VMEM_WRITE,
    PEAK_CMEM_READ,
    PEAK_CMEM_WRITE,
    PEAK_SRAM_READ,
    KEY_COUNT
};
_Static_assert((int)KEY_COUNT == (int)DEVICE_SPEC_KEY_COUNT, "each key has one value");

const char *const device_spec_keys[DEVICE_SPEC_KEY_COUNT] = {
    [VENDOR] = "device_vendor",
    [WARP_SIZE] = "warpSize",
    [XSPACE_MAJOR] = "compute_cap_major",
    [XSPACE_MINOR] = "compute_cap_minor",
    [XSPACE_CORES] = "core_count",
    [XSPACE_MEMORY] = "memory_size",
    [KINETO_MAJOR] = "computeMajor",
    [KINETO_MINOR] = "computeMinor",
    [KINETO_CORES] = "numSms",
    [KINETO_MEMORY] = "totalGlobalMem",
    [CLOCK_KHZ] = "clock_rate",
    [BANDWIDTH] = "memory_bandwidth",
    [PEAK_TFLOPS] = "peak_teraflops_per_second",
    [PEAK_HBM] = "peak_hbm_bw_gigabytes_per_second",
    [PEAK_VMEM_READ] = "peak_vmem_rd_bw_gigabytes_per_second",
    [PEAK_VMEM_WRITE] = "peak_vmem_wr_bw_gigabytes_per_second",
    [PEAK_CMEM_READ] = "peak_cmem_rd_bw_gigabytes_per_second",
    [PEAK_CMEM_WRITE] = "peak_cmem_wr_bw_gigabytes_per_second",
    [PEAK_SRAM_READ] = "peak_sram_rd_bw_gigabytes_per_second",
};

/* Anything but a plausible positive number gives 0. */
static double parse_number(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    return !*end && value > 1e-9 && value < 1e18 ? value : 0;
}

static double parse_either(const char *preferred, const char *other)
{
    double value = parse_number(preferred);
    return value > 0 ? value : parse_number(other);
}

static enum maker maker_of(const char *process_name, const char *model, const char *const *values)
{
    const char *vendor = values[VENDOR];
    if (text_has_any_case(*model ? model : process_name, "tpu"))
        return MAKER_GOOGLE;
    if (name_has_token(vendor, "amd") || name_has_token(model, "amd") || text_starts(model, "gfx") ||
        parse_number(values[WARP_SIZE]) == 64)
        return MAKER_AMD;
    /* The versions of TensorFlow that name no vendor profile only CUDA devices. */
    bool is_cuda = !*vendor && parse_either(values[XSPACE_MAJOR], values[KINETO_MAJOR]) > 0;
    return is_cuda || name_has_token(vendor, "nvidia") || name_has_token(model, "nvidia") ? MAKER_NVIDIA
                                                                                          : MAKER_UNKNOWN;
}

struct device_spec device_spec_parse(const char *process_name, const char *model,
                                     const char *const values[DEVICE_SPEC_KEY_COUNT])
{
    double major = parse_either(values[XSPACE_MAJOR], values[KINETO_MAJOR]);
    double minor = parse_either(values[XSPACE_MINOR], values[KINETO_MINOR]);
    enum maker maker = maker_of(process_name, model, values);
    return (struct device_spec){
        .name = model,
        .maker = maker,
        .capability = major < 100 && minor < 10 ? (int)(10 * major + minor) : 0,
        .cores = parse_either(values[XSPACE_CORES], values[KINETO_CORES]),
        .clock_hz = 1e3 * parse_number(values[CLOCK_KHZ]),
        .capacity_bytes = parse_either(values[XSPACE_MEMORY], values[KINETO_MEMORY]),
        .bytes_per_s = parse_number(values[BANDWIDTH]),
        .peak_flops_per_s = 1e12 * parse_number(values[PEAK_TFLOPS]),
        .peak_bytes_per_s = {
            [CEILING_HBM] = 1e9 * parse_number(values[PEAK_HBM]),
            [CEILING_VMEM_READ] = 1e9 * parse_number(values[PEAK_VMEM_READ]),
            [CEILING_VMEM_WRITE] = 1e9 * parse_number(values[PEAK_VMEM_WRITE]),
            [CEILING_CMEM_READ] = 1e9 * parse_number(values[PEAK_CMEM_READ]),
            [CEILING_CMEM_WRITE] = 1e9 * parse_number(values[PEAK_CMEM_WRITE]),
            /* Only a GPU's SRAM is shared memory. */
            [CEILING_SHARED] = maker == MAKER_GOOGLE ? 0 : 1e9 * parse_number(values[PEAK_SRAM_READ]),
        }};
}
