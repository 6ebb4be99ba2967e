#include "processing/semantics/ops/expert_ops.h"

#include "processing/semantics/name_match.h"

bool op_name_is_expert_product(const char *name)
{
    if (name_has_stem(name, NAME_LIST("gmm", "tgmm", "ragged-dot", "ragged_dot")))
        return true;
    /* DeepSeek keeps its dense products in a namespace of this name too. */
    const char *grouped = strstr(name, "grouped_gemm");
    return (grouped && grouped[strlen("grouped_gemm")] != ':') ||
           text_has_one_of(name,
                           NAME_LIST("m_grouped_", "k_grouped_", "_grouped_mm", "GroupedGemm", "GemmGrouped",
                                     "GroupProblemShape", "fused_moe_kernel", "MoeFCGemm", "moe_gemm", "moe_wna16"));
}

bool scope_is_in_experts(const char *scope)
{
    return text_has_one_of(scope, NAME_LIST("experts", "Experts", "GroupedMLP", "GroupedLinear", "SequentialMLP")) &&
           !text_has_one_of(scope, NAME_LIST("shared_expert", "SharedExpert", "select_experts"));
}
