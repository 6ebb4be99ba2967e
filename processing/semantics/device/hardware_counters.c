#include "processing/semantics/device/hardware_counters.h"

bool counter_is_additive(const char *counter_name)
{
    return strstr(counter_name, "__") &&
           (text_ends_any_case(counter_name, ".sum") || text_starts(counter_name, "kineto__"));
}

bool category_is_counter_range(const char *category)
{
    return text_is(category, "cuda_profiler_range");
}

bool track_holds_device_counters(const char *track_name)
{
    return text_is(track_name, "_counters_");
}
