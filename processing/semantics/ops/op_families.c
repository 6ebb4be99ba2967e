#include "processing/semantics/ops/op_families.h"

static bool names_attention(const char *text)
{
    return text_has_any_case(text, "attention") || text_has_any_case(text, "attn") || text_has_any_case(text, "fmha");
}

const char *op_family_of(const char *name, const char *category, bool has_matrix_flops)
{
    static const char *const copy_categories[] = {"copy",   "formatting", "indexing", "transpose",
                                                  "gather", "scatter",    "slice",    NULL};
    static const char *const reduction_categories[] = {"normalisation", "reduc", NULL};
    static const char *const copy_names[] = {"transpose", "input_transpose", "loop_transpose", "wrapped_transpose",
                                             "copy",      "input_copy",      "loop_copy",      "wrapped_copy",
                                             NULL};
    if (has_matrix_flops)
        return names_attention(name) || names_attention(category) ? "attention" : "product";
    if (text_has_one_of(category, copy_categories))
        return "copy";
    if (text_has_one_of(category, reduction_categories) || strstr(name, "reduce"))
        return "reduction";
    return text_starts_one_of(name, copy_names) ? "copy" : "elementwise";
}
