/* target.h - what the target of an HLO custom call runs. To add a library, edit the table in target.c. */
#pragma once

#include <stdbool.h>

enum hlo_target {
    HLO_TARGET_NONE,         /* the instruction is not a custom call */
    HLO_TARGET_HAND_WRITTEN, /* any target that is not a known library, such as a Pallas or Triton kernel */
    HLO_TARGET_CUBLAS_MATMUL,
    HLO_TARGET_CUBLAS_OTHER,
    HLO_TARGET_CUDNN_CONVOLUTION,
    HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_INPUT,
    HLO_TARGET_CUDNN_CONVOLUTION_BACKWARD_FILTER,
    HLO_TARGET_CUDNN_ATTENTION,
    HLO_TARGET_CUDNN_SCALED_DOT,
    HLO_TARGET_CUDA_OTHER,
    HLO_TARGET_ONEDNN_MATMUL,
    HLO_TARGET_TRANSFORMER_ENGINE_ATTENTION,
    HLO_TARGET_OTHER_LIBRARY,
};

/* `name` is a custom_call_target, such as "__cublas$gemm". The result is never HLO_TARGET_NONE. */
enum hlo_target hlo_target_from_name(const char *name);

/* The op category that Ridgeline shows for the target, such as "library gemm", or NULL if the target has none. */
const char *hlo_target_category(enum hlo_target target);

/* Whether XLA's GPU backend hands the work to one of NVIDIA's libraries. */
bool hlo_target_is_cuda_library(enum hlo_target target);
