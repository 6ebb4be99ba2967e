#include "processing/semantics/hlo/stage.h"

#include "processing/base/text.h"

bool hlo_stage_is_final(const char *stage)
{
    return text_is(stage, FINAL_STAGE);
}

bool hlo_stage_is_input(const char *stage)
{
    return text_is(stage, "before_optimizations");
}

static int stage_rank(const char *stage)
{
    if (hlo_stage_is_input(stage))
        return 0;
    if (is_digit(*stage))
        return 1;
    /* The TPU compiler writes "after_codegen" last of all, but the final stage stays last as the one with buffers. */
    return hlo_stage_is_final(stage) ? 5 : text_is(stage, "after_codegen") ? 4 : strstr(stage, "before_") ? 2 : 3;
}

int hlo_stage_compare(const char *a, const char *b)
{
    int order = stage_rank(a) - stage_rank(b);
    return order ? order : text_compare_natural(a, b);
}
