#include "processing/semantics/device/tensor_cores.h"

enum tensor_core_use tensor_core_use_from_kernel_name(const char *name)
{
    static const char *const cannot[] = {"simt", "ffma", "_MAC_", "BwdPreprocess", "BwdPostprocess", NULL};
    static const char *const does[] = {"tensorop",
                                       "wmma",
                                       "hmma",
                                       "imma",
                                       "gmma",
                                       "xmma_gemm",
                                       "xmma_fprop",
                                       "xmma_dgrad",
                                       "xmma_wgrad",
                                       "s884",
                                       "h884",
                                       "s1688",
                                       "h1688",
                                       "i8816",
                                       "s16816",
                                       "h16816",
                                       "nvjet",
                                       "mfma",
                                       "_MI16x",
                                       "_MI32x",
                                       "_MI4x",
                                       "xdlops",
                                       "flash_fwd_kernel",
                                       "flash_fwd_splitkv_kernel",
                                       "flash_bwd_dq_dk_dv",
                                       "fmha_fwd",
                                       "fmha_bwd",
                                       "_sdpa_",
                                       "FlashAttnFwd<",
                                       "FlashAttnFwdSm",
                                       "FlashAttnBwd<",
                                       "FlashAttnBwdSm",
                                       "compute_attn_ws",
                                       "GMMA",
                                       "SM80_16x8",
                                       "SM90_64x",
                                       "deep_gemm::",
                                       "tensor16x8x",
                                       "tensor64x",
                                       NULL};
    static const char *const does_not[] = {"gemv",          "elementwise",
                                           "reduce_kernel", "EigenMetaKernel",
                                           "nccl",          "batch_norm",
                                           "bn_fw",         "bn_bw",
                                           "layer_norm",    "softmax",
                                           "SoftMax",       "pool",
                                           "CatArray",      "multi_tensor_apply",
                                           "nchwToNhwc",    "nhwcToNchw",
                                           "__amd_rocclr",  NULL};
    static const char *const plain_fusions[] = {"loop_",       "input_",      "wrapped_", "triton_poi_",
                                                "triton_red_", "triton_per_", NULL};
    if (text_has_one_of(name, cannot) || text_starts_one_of(name, plain_fusions) || text_has_one_of(name, does_not))
        return TENSOR_CORES_NO;
    if (text_has_one_of(name, does))
        return TENSOR_CORES_YES;
    return strstr(name, "sgemm") || strstr(name, "scudnn") ? TENSOR_CORES_NO : TENSOR_CORES_UNKNOWN;
}

const char *tensor_core_use_name(enum tensor_core_use use)
{
    return use == TENSOR_CORES_YES ? "yes" : use == TENSOR_CORES_NO ? "no" : "unknown";
}
