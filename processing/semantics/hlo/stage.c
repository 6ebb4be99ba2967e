#include "processing/semantics/hlo/stage.h"

#include "processing/base/text.h"

bool hlo_stage_is_final(const char *stage)
{
    return text_is(stage, FINAL_STAGE);
}

static int stage_rank(const char *stage)
{
    if (text_is(stage, "before_optimizations"))
        return 0;
    return is_digit(*stage) ? 1 : hlo_stage_is_final(stage) ? 3 : 2;
}

int hlo_stage_compare(const char *a, const char *b)
{
    int order = stage_rank(a) - stage_rank(b);
    return order ? order : text_compare_natural(a, b);
}
