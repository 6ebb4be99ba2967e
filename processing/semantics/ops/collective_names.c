#include "processing/semantics/ops/collective_names.h"

const char *const process_group_keys[PROCESS_GROUP_FIELD_COUNT] = {"Process Group Name", "Process Group Ranks",
                                                                   "Process Group Description"};

const char *process_group_title(const char *const fields[PROCESS_GROUP_FIELD_COUNT])
{
    const char *description = fields[PROCESS_GROUP_DESCRIPTION];
    return *description && !text_is(description, "undefined") ? description : fields[PROCESS_GROUP_NAME];
}

bool annotation_is_cpu_collective(const char *name)
{
    return text_starts(name, "gloo:");
}

const char *name_without_anonymous_namespace(const char *function_name)
{
    const char *prefix = "(anonymous namespace)::";
    return text_starts(function_name, prefix) ? function_name + strlen(prefix) : function_name;
}

bool op_name_starts_transfer(const char *op_name)
{
    return strstr(op_name, "-start");
}

bool op_name_awaits_transfer(const char *op_name)
{
    return strstr(op_name, "-done");
}
