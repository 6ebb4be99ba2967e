#include "processing/semantics/host/input_stages.h"

enum input_pipeline input_pipeline_from_stage_name(const char *name)
{
    if (text_starts(name, "Iterator") || strstr(name, "iterator_ops"))
        return PIPELINE_TF_DATA;
    return strstr(name, "DataLoader") || strstr(name, "utils/data/") ? PIPELINE_DATA_LOADER : PIPELINE_USER_CODE;
}

const char *input_pipeline_name(enum input_pipeline pipeline)
{
    static const char *const names[] = {
        [PIPELINE_USER_CODE] = "user code", [PIPELINE_TF_DATA] = "tf.data", [PIPELINE_DATA_LOADER] = "DataLoader"};
    return names[pipeline];
}

bool input_stage_takes_next_batch(const char *name)
{
    return text_starts(name, "IteratorGetNext");
}

bool input_stage_only_waits(const char *name)
{
    return input_stage_takes_next_batch(name) || strstr(name, "iterator_ops") ||
           text_ends_any_case(name, "::Prefetch") || text_ends_any_case(name, "::Model") ||
           text_ends_any_case(name, "::Root");
}
