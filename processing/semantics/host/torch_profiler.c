#include "processing/semantics/host/torch_profiler.h"

bool torch_step_is_stub(const char *name, double duration, double previous_duration)
{
    return text_starts(name, "ProfilerStep#") && duration * 10 < previous_duration;
}
