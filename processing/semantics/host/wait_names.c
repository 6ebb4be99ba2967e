#include "processing/semantics/host/wait_names.h"

bool python_frame_waits_for_thread(const char *name)
{
    static const char *const files[] = {"threading.py", "queue.py", "queues.py", NULL};
    const char *slash = strrchr(name, '/');
    return text_starts_one_of(slash ? slash + 1 : name + (name[0] == '$'), files) && !strstr(name, "bootstrap") &&
           !text_ends_any_case(name, " run");
}

bool python_frame_names_code(const char *name)
{
    return strstr(name, ".py") || text_starts(name, "nn.Module");
}

bool launch_may_block(const char *name)
{
    return strstr(name, "Memcpy");
}

bool operator_is_aten(const char *name)
{
    return text_starts(name, "aten::");
}
