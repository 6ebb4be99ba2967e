#include "processing/semantics/host/launch_names.h"

#include "processing/semantics/name_match.h"

bool span_executes_program(const char *name)
{
    return strstr(name, "ExecuteThunks") || strstr(name, "XLA GPU module");
}

bool span_prepares_transfer(const char *name)
{
    return text_is(name, "MapDmaBuffer");
}

bool span_starts_pool_task(const char *name)
{
    return text_is(name, "ThreadpoolListener::StartRegion");
}

const char *span_completed_op(const char *name)
{
    static const char prefix[] = "end: ";
    return text_starts(name, prefix) ? name + strlen(prefix) : NULL;
}

bool launch_starts_kernel(const char *name)
{
    return strstr(name, "Launch") && !strstr(name, "HostFunc");
}

bool operator_needs_gpu(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("aten::cudnn_", "aten::_cudnn_", "aten::miopen_",
                                              "aten::_flash_attention_", "aten::_efficient_attention_",
                                              "aten::record_stream", "aten::_pin_memory", "triton_", "nccl:"));
}

bool launch_replays_graph(const char *name)
{
    return strstr(name, "GraphLaunch");
}

bool operator_is_autograd(const char *name)
{
    return strstr(name, "Backward") || text_starts(name, "autograd::engine");
}
