#include "processing/semantics/host/input_stages.h"

const char *input_stage_name(struct event_texts stage)
{
    /* A prefetching thread describes its reads as the stage that waits for them. */
    bool is_described = *stage.facts[FACT_INPUT_STAGE] && !text_starts(stage.name, "Prefetch._");
    return is_described ? stage.facts[FACT_INPUT_STAGE] : stage.name;
}

enum input_pipeline input_pipeline_from_stage(struct event_texts stage)
{
    const char *name = stage.name;
    if (*stage.facts[FACT_INPUT_STAGE])
        return PIPELINE_GRAIN;
    if (text_starts(name, "Iterator") || strstr(name, "iterator_ops"))
        return PIPELINE_TF_DATA;
    return strstr(name, "DataLoader") || strstr(name, "utils/data/") ? PIPELINE_DATA_LOADER : PIPELINE_USER_CODE;
}

const char *input_pipeline_name(enum input_pipeline pipeline)
{
    static const char *const names[] = {[PIPELINE_USER_CODE] = "user code",
                                        [PIPELINE_TF_DATA] = "tf.data",
                                        [PIPELINE_DATA_LOADER] = "DataLoader",
                                        [PIPELINE_GRAIN] = "Grain"};
    return names[pipeline];
}

bool input_stage_takes_next_batch(const char *name)
{
    return text_starts(name, "IteratorGetNext");
}

bool input_stage_only_waits(const char *name)
{
    if (strstr(name, "Prefetch") && strstr(name, "DatasetIterator"))
        return !strstr(name, "num_threads=0") && !strstr(name, "prefetch_buffer_size=0");
    return input_stage_takes_next_batch(name) || strstr(name, "iterator_ops") ||
           text_ends_any_case(name, "::Prefetch") || text_ends_any_case(name, "::Model") ||
           text_ends_any_case(name, "::Root");
}

bool thread_only_loads_input(const char *thread_name)
{
    return text_starts(thread_name, "tf_data_");
}
