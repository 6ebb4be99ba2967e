#include "processing/semantics/chips/chips.h"

#include <strings.h>

/* The sources of the figures. docs/reference/ceilings.md says where each source is found. */
#define JAX "JAX 0.10, tpu_info.py"
#define SCALING_BOOK "How to Scale Your Model, on TPUs"
#define OPEN_BOOK "The datasheet, by way of the ML Engineering book"
#define PYTORCH "The datasheet, by way of PyTorch's device_info.py"
#define PYTORCH_AND_BOOK "The datasheet, by way of PyTorch and the ML Engineering book"
#define LIGHTNING "The datasheet, by way of Lightning's throughput.py"
#define NVIDIA "NVIDIA's specifications, as publicly quoted"
#define AMD "AMD's specifications, as publicly quoted"
#define ROCM "ROCm's documentation"
#define ROCM_AND_BOOK "ROCm's documentation and the ML Engineering book"

/* If a capture fits several chips equally well, the earliest row is chosen. */
// clang-format off
const struct chip chips[] = {
    /* key, name, maker, family, form, capability, cores, parts, is_megacore, has_sparsity,
     * tera_ops: {FP64, FP32, TF32, BF16, FP16, FP8, INT8, FP4, INT4},
     * hbm_gb_per_s, capacity_gib, interconnect_gb_per_s, host_gb_per_s, and the three sources */
    {"tpu-v2", "TPU v2", MAKER_GOOGLE, "tpuv2", "", 0, 0, 2, false, false,
     {0, 0, 0, 46, 0, 0, 0, 0, 0},
     716, 14.9, 0, 0, JAX, JAX, NULL},
    {"tpu-v3", "TPU v3", MAKER_GOOGLE, "tpuv3", "", 0, 0, 2, false, false,
     {0, 0, 0, 140, 0, 0, 0, 0, 0},
     900, 32, 400, 15, JAX, SCALING_BOOK, SCALING_BOOK},
    {"tpu-v4i", "TPU v4i", MAKER_GOOGLE, "tpuv4lite,tpuv4i", "", 0, 0, 1, false, false,
     {0, 0, 0, 137, 0, 0, 0, 0, 0},
     614, 8, 0, 0, JAX, JAX, NULL},
    {"tpu-v4", "TPU v4", MAKER_GOOGLE, "tpuv4", "", 0, 0, 2, true, false,
     {0, 0, 0, 275, 0, 0, 275, 0, 0},
     1230, 32, 270, 16, SCALING_BOOK, JAX, SCALING_BOOK},
    {"tpu-v5e", "TPU v5e", MAKER_GOOGLE, "tpuv5lite,tpuv5e", "", 0, 0, 1, false, false,
     {0, 0, 0, 197, 0, 0, 394, 0, 788},
     820, 16, 180, 15, JAX, JAX, SCALING_BOOK},
    {"tpu-v5p", "TPU v5p", MAKER_GOOGLE, "tpuv5,tpuv5p", "", 0, 0, 2, true, false,
     {0, 0, 0, 459, 0, 0, 918, 0, 1840},
     2760, 95, 540, 15, JAX, OPEN_BOOK, SCALING_BOOK},
    {"tpu-v6e", "TPU v6e", MAKER_GOOGLE, "tpuv6lite,tpuv6e", "", 0, 0, 1, false, false,
     {0, 0, 0, 920, 0, 920, 1840, 0, 3680},
     1640, 32, 360, 32, JAX, JAX, SCALING_BOOK},
    {"tpu-v7", "TPU v7", MAKER_GOOGLE, "tpu7,tpu7x,tpuv7,tpuv7x", "", 0, 0, 2, false, false,
     {0, 0, 0, 2310, 0, 4600, 0, 0, 0},
     7400, 192, 600, 0, JAX, JAX, OPEN_BOOK},
    {"v100-sxm", "NVIDIA V100 SXM2", MAKER_NVIDIA, "v100", "", 70, 80, 1, false, false,
     {7.8, 15.7, 0, 0, 125, 0, 0, 0, 0},
     900, 0, 150, 16, LIGHTNING, NVIDIA, NVIDIA},
    {"v100-pcie", "NVIDIA V100 PCIe", MAKER_NVIDIA, "v100", "pcie", 70, 80, 1, false, false,
     {7, 14, 0, 0, 112, 0, 0, 0, 0},
     900, 0, 0, 16, LIGHTNING, NVIDIA, NVIDIA},
    {"v100s-pcie", "NVIDIA V100S PCIe", MAKER_NVIDIA, "v100s", "pcie", 70, 80, 1, false, false,
     {8.2, 16.4, 0, 0, 130, 0, 0, 0, 0},
     1134, 32, 0, 16, LIGHTNING, NVIDIA, NVIDIA},
    {"t4", "NVIDIA T4", MAKER_NVIDIA, "t4", "", 75, 40, 1, false, false,
     {0, 8.1, 0, 0, 65, 0, 130, 0, 260},
     320, 16, 0, 16, LIGHTNING, NVIDIA, NVIDIA},
    {"a100-sxm-40gb", "NVIDIA A100 SXM 40 GB", MAKER_NVIDIA, "a100", "", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     1555, 40, 300, 32, PYTORCH, NVIDIA, NVIDIA},
    {"a100-sxm-80gb", "NVIDIA A100 SXM 80 GB", MAKER_NVIDIA, "a100", "", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     2039, 80, 300, 32, PYTORCH, PYTORCH, NVIDIA},
    {"a100-pcie-40gb", "NVIDIA A100 PCIe 40 GB", MAKER_NVIDIA, "a100", "pcie", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     1555, 40, 0, 32, PYTORCH, NVIDIA, NVIDIA},
    {"a100-pcie-80gb", "NVIDIA A100 PCIe 80 GB", MAKER_NVIDIA, "a100", "pcie", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     1935, 80, 0, 32, PYTORCH, NVIDIA, NVIDIA},
    {"a800-sxm-80gb", "NVIDIA A800 SXM 80 GB", MAKER_NVIDIA, "a800", "", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     2039, 80, 200, 32, NVIDIA, NVIDIA, NVIDIA},
    {"a800-pcie-40gb", "NVIDIA A800 PCIe 40 GB", MAKER_NVIDIA, "a800", "pcie", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     1555, 40, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"a800-pcie-80gb", "NVIDIA A800 PCIe 80 GB", MAKER_NVIDIA, "a800", "pcie", 80, 108, 1, false, true,
     {19.5, 19.5, 156, 312, 312, 0, 624, 0, 0},
     1935, 80, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"a10", "NVIDIA A10", MAKER_NVIDIA, "a10", "", 86, 72, 1, false, true,
     {0, 31.2, 62.5, 125, 125, 0, 250, 0, 500},
     600, 24, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"a10g", "NVIDIA A10G", MAKER_NVIDIA, "a10g", "", 86, 80, 1, false, true,
     {0, 35, 35, 70, 70, 0, 0, 0, 0},
     600, 24, 0, 0, NVIDIA, NVIDIA, NULL},
    {"l4", "NVIDIA L4", MAKER_NVIDIA, "l4", "", 89, 58, 1, false, true,
     {0, 30.3, 60, 121, 121, 242, 242, 0, 0},
     300, 24, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"l40", "NVIDIA L40", MAKER_NVIDIA, "l40", "", 89, 142, 1, false, true,
     {0, 90.5, 90.5, 181.05, 181.05, 362, 362, 0, 724},
     864, 48, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"l40s", "NVIDIA L40S", MAKER_NVIDIA, "l40s", "", 89, 142, 1, false, true,
     {0, 91.6, 183, 362, 362, 733, 733, 0, 0},
     864, 48, 0, 32, OPEN_BOOK, NVIDIA, NVIDIA},
    {"rtx-4090", "NVIDIA GeForce RTX 4090", MAKER_NVIDIA, "rtx 4090", "", 89, 128, 1, false, true,
     {1.29, 82.6, 82.6, 165.2, 165.2, 330.3, 660.6, 0, 1321.2},
     1008, 24, 0, 32, NVIDIA, NVIDIA, NVIDIA},
    {"h100-sxm", "NVIDIA H100 SXM", MAKER_NVIDIA, "h100", "", 90, 132, 1, false, true,
     {67, 67, 494.5, 989.5, 989.5, 1979, 1979, 0, 0},
     3350, 80, 450, 64, PYTORCH, PYTORCH, NVIDIA},
    {"h100-pcie", "NVIDIA H100 PCIe", MAKER_NVIDIA, "h100", "pcie", 90, 114, 1, false, true,
     {0, 51, 378, 756, 756, 1513, 1513, 0, 0},
     2000, 80, 0, 64, OPEN_BOOK, OPEN_BOOK, NVIDIA},
    {"h100-nvl", "NVIDIA H100 NVL", MAKER_NVIDIA, "h100", "nvl", 90, 132, 1, false, true,
     {60, 60, 417.5, 835.5, 835.5, 1670.5, 1670.5, 0, 0},
     3900, 94, 300, 64, NVIDIA, NVIDIA, NVIDIA},
    {"h800-sxm", "NVIDIA H800 SXM", MAKER_NVIDIA, "h800", "", 90, 132, 1, false, true,
     {1, 67, 494.5, 989.5, 989.5, 1979, 1979, 0, 0},
     3350, 80, 200, 64, NVIDIA, NVIDIA, NVIDIA},
    {"h800-pcie", "NVIDIA H800 PCIe", MAKER_NVIDIA, "h800", "pcie", 90, 114, 1, false, true,
     {0.8, 51, 378, 756, 756, 1513, 1513, 0, 0},
     2000, 80, 0, 64, NVIDIA, NVIDIA, NVIDIA},
    {"h20", "NVIDIA H20", MAKER_NVIDIA, "h20", "", 90, 78, 1, false, true,
     {1, 44, 74, 148, 148, 296, 296, 0, 0},
     4000, 96, 450, 0, NVIDIA, NVIDIA, NVIDIA},
    {"h20-3e", "NVIDIA H20-3e", MAKER_NVIDIA, "h20", "", 90, 78, 1, false, true,
     {1, 44, 74, 148, 148, 296, 296, 0, 0},
     4800, 141, 450, 0, NVIDIA, NVIDIA, NVIDIA},
    {"h200-sxm", "NVIDIA H200 SXM", MAKER_NVIDIA, "h200", "", 90, 132, 1, false, true,
     {67, 67, 494.5, 989.5, 989.5, 1979, 1979, 0, 0},
     4800, 141, 450, 64, NVIDIA, OPEN_BOOK, NVIDIA},
    {"h200-nvl", "NVIDIA H200 NVL", MAKER_NVIDIA, "h200", "nvl", 90, 132, 1, false, true,
     {0, 60, 0, 835.5, 835.5, 1670.5, 1670.5, 0, 0},
     4800, 141, 450, 64, NVIDIA, NVIDIA, NVIDIA},
    {"gh200-96gb", "NVIDIA GH200 96 GB", MAKER_NVIDIA, "gh200", "", 90, 132, 1, false, true,
     {0, 67, 494.5, 989.5, 989.5, 1979, 1979, 0, 0},
     4000, 96, 450, 450, OPEN_BOOK, OPEN_BOOK, OPEN_BOOK},
    {"gh200-144gb", "NVIDIA GH200 144 GB", MAKER_NVIDIA, "gh200", "", 90, 132, 1, false, true,
     {0, 67, 494.5, 989.5, 989.5, 1979, 1979, 0, 0},
     4800, 141, 450, 450, OPEN_BOOK, OPEN_BOOK, OPEN_BOOK},
    {"b200", "NVIDIA B200", MAKER_NVIDIA, "b200", "", 100, 148, 1, false, true,
     {37, 75, 1125, 2250, 2250, 4500, 4500, 9000, 0},
     7700, 180, 900, 0, PYTORCH_AND_BOOK, PYTORCH, OPEN_BOOK},
    {"gb200", "NVIDIA GB200, one GPU", MAKER_NVIDIA, "gb200", "", 100, 0, 1, false, true,
     {0, 80, 1250, 2500, 2500, 5000, 5000, 10000, 0},
     8000, 186, 900, 0, OPEN_BOOK, OPEN_BOOK, OPEN_BOOK},
    {"b300", "NVIDIA B300", MAKER_NVIDIA, "b300", "", 103, 148, 1, false, true,
     {1.2, 75, 1125, 2250, 2250, 4500, 153.5, 14000, 0},
     7700, 270, 900, 0, NVIDIA, NVIDIA, OPEN_BOOK},
    {"gb300", "NVIDIA GB300, one GPU", MAKER_NVIDIA, "gb300", "", 103, 0, 1, false, true,
     {1.3, 80, 1250, 2500, 2500, 5000, 165, 15000, 0},
     8000, 279, 900, 0, PYTORCH_AND_BOOK, PYTORCH, OPEN_BOOK},
    {"rtx-pro-6000", "NVIDIA RTX PRO 6000 Blackwell Workstation", MAKER_NVIDIA, "rtx pro 6000", "", 120, 188, 1, false, true,
     {0, 126, 251.9, 503.8, 503.8, 1007.6, 1007.6, 2015.2, 0},
     1792, 96, 0, 64, NVIDIA, NVIDIA, NVIDIA},
    {"rtx-pro-6000-max-q", "NVIDIA RTX PRO 6000 Blackwell Max-Q", MAKER_NVIDIA, "rtx pro 6000", "max-q", 120, 188, 1, false, true,
     {0, 109.7, 219.5, 438.9, 438.9, 877.9, 877.9, 1755.7, 0},
     1792, 96, 0, 64, NVIDIA, NVIDIA, NVIDIA},
    {"rtx-pro-6000-server", "NVIDIA RTX PRO 6000 Blackwell Server", MAKER_NVIDIA, "rtx pro 6000", "server", 120, 188, 1, false, true,
     {0, 120, 0, 0, 0, 0, 0, 0, 0},
     1597, 96, 0, 0, NVIDIA, NVIDIA, NULL},
    {"mi210", "AMD Instinct MI210", MAKER_AMD, "mi210", "", 90, 104, 1, false, false,
     {45.3, 45.3, 0, 181, 181, 0, 181, 0, 0},
     1600, 64, 0, 32, PYTORCH, PYTORCH, PYTORCH},
    {"mi250", "AMD Instinct MI250", MAKER_AMD, "mi250", "", 90, 104, 2, false, false,
     {90.5, 90.5, 0, 362.1, 362.1, 0, 362.1, 0, 0},
     3200, 128, 0, 32, ROCM, ROCM, ROCM},
    {"mi250x", "AMD Instinct MI250X", MAKER_AMD, "mi250x", "", 90, 110, 2, false, false,
     {95.7, 95.7, 0, 383, 383, 0, 383, 0, 0},
     3200, 128, 350, 32, PYTORCH, PYTORCH, ROCM_AND_BOOK},
    {"mi300a", "AMD Instinct MI300A", MAKER_AMD, "mi300a", "", 94, 228, 1, false, true,
     {122.6, 122.6, 490.3, 980.6, 980.6, 1961.2, 1961.2, 0, 0},
     5300, 128, 0, 0, PYTORCH, PYTORCH, NULL},
    {"mi300x", "AMD Instinct MI300X", MAKER_AMD, "mi300x", "", 94, 304, 1, false, true,
     {163.4, 163.4, 653.7, 1307.4, 1307.4, 2614.9, 2614.9, 0, 0},
     5300, 192, 448, 64, PYTORCH, PYTORCH, ROCM_AND_BOOK},
    {"mi325x", "AMD Instinct MI325X", MAKER_AMD, "mi325x", "", 94, 304, 1, false, true,
     {163.4, 163.4, 653.7, 1307.4, 1307.4, 2614.9, 2614.9, 0, 0},
     6000, 256, 448, 64, PYTORCH_AND_BOOK, OPEN_BOOK, ROCM_AND_BOOK},
    {"mi355x", "AMD Instinct MI355X", MAKER_AMD, "mi355x", "", 95, 256, 1, false, true,
     {78.6, 157.3, 0, 2516.6, 2516.6, 5033.2, 5033.2, 10100, 0},
     8000, 288, 535.5, 64, PYTORCH_AND_BOOK, PYTORCH, AMD},
    {"mi350x", "AMD Instinct MI350X", MAKER_AMD, "mi350x", "", 95, 256, 1, false, true,
     {72.1, 144.2, 0, 2309.6, 2309.6, 4614, 4614, 0, 0},
     8000, 288, 535.5, 64, PYTORCH, PYTORCH, AMD},
};
// clang-format on

const size_t chip_count = COUNT_OF(chips);

const struct chip *chip_by_key(const char *key)
{
    for (size_t i = 0; i < chip_count; i++)
        if (strcasecmp(chips[i].key, key) == 0)
            return &chips[i];
    return NULL;
}

int chip_node_size(const struct chip *chip)
{
    /* NVLink's switches join the GPUs of a whole rack or of a DGX-2. Any other server has eight chips at most. */
    static const struct {
        const char *family;
        int devices;
    } large_nodes[] = {{"gb200", 72}, {"gb300", 72}, {"gh200", 32}, {"v100", 16}};
    for (size_t i = 0; chip && i < COUNT_OF(large_nodes); i++)
        if (strcmp(chip->family, large_nodes[i].family) == 0)
            return large_nodes[i].devices;
    return 8 * (chip ? chip->parts : 1);
}

bool chip_links_machines(const struct chip *chip)
{
    enum { MOST_IN_ONE_MACHINE = 16 };
    return chip_node_size(chip) > MOST_IN_ONE_MACHINE;
}

struct core_rates core_rates_of(enum maker maker, int capability)
{
    /* gfx908 and gfx90a both report capability 9.0, and have the same rates. The operations are in the order FP64,
     * FP32, TF32, BF16, FP16, FP8, INT8, FP4. FP64 is left out, because it differs among products. */
    static const struct {
        enum maker maker;
        int capability;
        struct core_rates rates;
    } architectures[] = {
        {MAKER_NVIDIA, 60, {{0, 128, 0, 0, 256}, 128, 0}},
        {MAKER_NVIDIA, 61, {{0, 256}, 128, 0}},
        {MAKER_NVIDIA, 70, {{0, 128, 0, 0, 1024}, 128, 1.53e9}},
        {MAKER_NVIDIA, 75, {{0, 128, 0, 0, 1024, 0, 2048}, 128, 1.59e9}},
        {MAKER_NVIDIA, 80, {{0, 128, 1024, 2048, 2048, 0, 4096}, 128, 1.41e9}},
        {MAKER_NVIDIA, 86, {{0, 256, 512, 1024, 1024, 0, 2048}, 128, 1.71e9}},
        {MAKER_NVIDIA, 87, {{0, 256, 1024, 2048, 2048, 0, 4096}, 128, 1.3e9}},
        {MAKER_NVIDIA, 89, {{0, 256, 512, 1024, 1024, 2048, 2048}, 128, 2.52e9}},
        {MAKER_NVIDIA, 90, {{0, 256, 2048, 4096, 4096, 8192, 8192}, 128, 1.98e9}},
        {MAKER_NVIDIA, 100, {{0, 256, 4096, 8192, 8192, 16384, 16384, 32768}, 128, 1.98e9}},
        {MAKER_NVIDIA, 103, {{0, 256, 4096, 8192, 8192, 16384, 512, 49152}, 128, 1.98e9}},
        {MAKER_NVIDIA, 120, {{0, 256, 512, 1024, 1024, 2048, 2048, 4096}, 128, 2.62e9}},
        {MAKER_NVIDIA, 121, {{0, 256, 512, 1024, 1024, 2048, 2048, 4096}, 128, 2.55e9}},
        {MAKER_AMD, 90, {{0, 256, 0, 1024, 1024, 0, 1024}, 128, 1.7e9}},
        {MAKER_AMD, 94, {{0, 256, 1024, 2048, 2048, 4096, 4096}, 128, 2.1e9}},
        {MAKER_AMD, 95, {{0, 256, 0, 4096, 4096, 8192, 8192, 16384}, 256, 2.4e9}},
    };
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].maker == maker && architectures[i].capability == capability)
            return architectures[i].rates;
    return (struct core_rates){.shared_bytes = 0};
}
