#include "processing/semantics/serving/model_work.h"

#include "processing/semantics/name_match.h"

static bool names_experts(const char *name)
{
    return name_has_word(name, NAME_LIST("moe", "fmoe", "expert", "experts", "gmm", "routing", "router")) ||
           name_has_any_case(name,
                             NAME_LIST("fused_moe", "moe_", "_moe", "matmul_ogs", "_finalize_matmul", "bitmatrix",
                                       "_topk_forward", "topkgating", "topk_softmax", "grouped_topk", "grouped_gemm",
                                       "groupedgemm", "grouped_mm", "GroupProblemShape", "ragged-dot", "ragged_dot"));
}

static bool names_attention(const char *name)
{
    return text_starts(name, "RPA") || name_has_word(name, NAME_LIST("mha", "mla", "mmha", "xqa")) ||
           name_has_any_case(name,
                             NAME_LIST("attention", "attn", "fmha", "flash_fwd", "flash::", "_fa2_", "_fa3_",
                                       "KVCacheKernel", "kv_cache", "kvcache", "reshape_and_cache", "concat_and_cache",
                                       "MergeState", "_fwd_grouped_kernel", "_fwd_kernel_stage"));
}

static bool names_sampling(const char *name)
{
    return name_has_any_case(name, NAME_LIST("sampl", "argmax", "multinomial", "top_k", "top_p", "topk", "gumbel",
                                             "exponential_", "penalt"));
}

static bool names_product(const char *name)
{
    return text_starts(name, "Cijk_") || text_starts(name, "wvSplitK") ||
           name_has_word(name, NAME_LIST("mm", "bmm", "addmm", "linear", "dot")) ||
           name_has_any_case(name, NAME_LIST("gemm", "gemv", "matmul", "nvjet", "xmma", "marlin", "splitKreduce"));
}

/* A generated kernel is named after every op near it, so its name says nothing. Scopes are searched only for words that
 * no plain layer has: the projections lie in a scope of attention too. */
enum model_work model_work_of(struct model_op op)
{
    bool is_generated = text_starts(op.category, "generated ") ||
                        text_starts_one_of(op.name, NAME_LIST("triton_poi_", "triton_red_", "triton_per_"));
    if (name_has_word(op.program, NAME_LIST("sample", "sampler")) || strstr(op.scope, "Sampler"))
        return MODEL_WORK_SAMPLING;
    if ((!is_generated && names_experts(op.name)) ||
        name_has_any_case(op.scope, NAME_LIST("FusedMoE", "MoeBlock", "experts")))
        return MODEL_WORK_EXPERTS;
    if (is_generated)
        return MODEL_WORK_OTHER;
    if (text_is(op.category, "attention") || names_attention(op.name) || strstr(op.scope, "dot_product_attention"))
        return MODEL_WORK_ATTENTION;
    if (op.has_matrix_flops || text_is(op.category, "matrix product") || text_starts(op.category, "convolution") ||
        names_product(op.name))
        return MODEL_WORK_MATMUL;
    return names_sampling(op.name) ? MODEL_WORK_SAMPLING : MODEL_WORK_OTHER;
}
