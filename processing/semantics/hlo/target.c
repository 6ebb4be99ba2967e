#include "processing/semantics/hlo/target.h"

#include "processing/base/text.h"

/* A name has the target of the first row whose prefix it starts with. */
static const struct {
    const char *prefix;
    enum hlo_target target;
} prefixes[] = {
    {"__cublas$gemm", HLO_TARGET_CUBLAS_MATMUL},
    {"__cublas$lt$matmul", HLO_TARGET_CUBLAS_MATMUL},
    {"__cublas", HLO_TARGET_CUBLAS_OTHER},
    {"__cudnn$convBackwardInput", HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_INPUT},
    {"__cudnn$convBackwardFilter", HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_FILTER},
    {"__cudnn$conv", HLO_TARGET_CUDNN_CONVOLUTION},
    {"__cudnn$fmha", HLO_TARGET_CUDNN_ATTENTION},
    {"__cudnn$blockScaledDot", HLO_TARGET_CUDNN_SCALED_DOT},
    {"__cudnn", HLO_TARGET_CUDA_OTHER},
    {"__cub", HLO_TARGET_CUDA_OTHER},
    {"__cusolver", HLO_TARGET_CUDA_OTHER},
    {"__onednn$matmul", HLO_TARGET_ONEDNN_MATMUL},
    {"__onednn", HLO_TARGET_OTHER_LIBRARY},
    {"te_fused_attn_", HLO_TARGET_TRANSFORMER_ENGINE_ATTENTION},
    {"cusolver", HLO_TARGET_OTHER_LIBRARY},
    {"lapack", HLO_TARGET_OTHER_LIBRARY},
    {"blas", HLO_TARGET_OTHER_LIBRARY},
    {"TopK", HLO_TARGET_OTHER_LIBRARY},
};

enum hlo_target hlo_target_from_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(name, prefixes[i].prefix))
            return prefixes[i].target;
    return HLO_TARGET_HAND_WRITTEN;
}

const char *hlo_target_category(enum hlo_target target)
{
    switch (target) {
    case HLO_TARGET_CUBLAS_MATMUL:
    case HLO_TARGET_CUBLAS_OTHER:
    case HLO_TARGET_CUDNN_SCALED_DOT:
        return "library gemm";
    case HLO_TARGET_CUDNN_CONVOLUTION:
    case HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_INPUT:
    case HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_FILTER:
        return "library convolution";
    case HLO_TARGET_CUDNN_ATTENTION:
    case HLO_TARGET_TRANSFORMER_ENGINE_ATTENTION:
        return "library attention";
    default:
        return NULL;
    }
}

bool hlo_target_is_cuda_library(enum hlo_target target)
{
    return target >= HLO_TARGET_CUBLAS_MATMUL && target <= HLO_TARGET_CUDA_OTHER;
}
