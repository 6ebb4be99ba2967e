#include "processing/semantics/host/wait_names.h"

bool launch_may_block(const char *name)
{
    return strstr(name, "Memcpy");
}

bool operator_is_aten(const char *name)
{
    return text_starts(name, "aten::");
}
