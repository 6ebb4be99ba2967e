#include "processing/semantics/ops/operator_category.h"

#include "processing/base/text.h"

const char *operator_category(const char *name)
{
    static const struct {
        const char *category, *parts[12];
    } categories[] = {
        {"attention", {"attention", "Attention", "attn"}},
        {"matrix product", {"::mm", "addmm", "bmm", "matmul", "linear", "gemm", "_scaled_mm", "einsum"}},
        {"convolution", {"conv1d", "conv2d", "conv3d", "convolution"}},
        {"normalisation", {"_norm", "softmax"}},
        {"copy", {"copy", "::to", "clone", "contiguous", "::cat", "::stack"}},
        {"indexing", {"index", "embedding", "gather", "scatter", "masked_"}},
        {"reduction", {"::sum", "::mean", "::max", "::min", "argm", "pool", "topk", "sort", "::all", "::any"}},
        {"autograd", {"autograd::", "Backward"}},
        {"other tensor op", {"aten::"}},
    };
    /* torch.compile names a kernel after every operator that it came from, even a product that runs elsewhere. */
    if (text_starts(name, "triton_poi_") || text_starts(name, "triton_for_"))
        return "generated pointwise";
    if (text_starts(name, "triton_red_") || text_starts(name, "triton_per_"))
        return "generated reduction";
    if (text_starts(name, "triton_tem_"))
        return strstr(name, "attention") ? "attention" : strstr(name, "convolution") ? "convolution" : "matrix product";
    name += text_starts(name, "fbgemm::") ? strlen("fbgemm")
                                          : 0; /* FBGEMM's operators are mostly embeddings, despite the "gemm" */
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (text_has_one_of(name, categories[i].parts))
            return categories[i].category;
    return "custom operator";
}

bool operator_moves_tensor(const char *name)
{
    return text_starts(name, "aten::copy_") || text_starts(name, "aten::_copy_from") ||
           text_is(name, "aten::_local_scalar_dense");
}

bool operator_is_compiled_backward(const char *name)
{
    return text_starts(name, "CompiledFunctionBackward");
}
