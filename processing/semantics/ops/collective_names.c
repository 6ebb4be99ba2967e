#include "processing/semantics/ops/collective_names.h"

#include "processing/base/map.h"
#include "processing/semantics/ops/process_groups.h"

const char *const process_group_keys[PROCESS_GROUP_FIELD_COUNT] = {"Process Group Name", "Process Group Ranks",
                                                                   "Process Group Description"};

const char *process_group_title(const char *const fields[PROCESS_GROUP_FIELD_COUNT])
{
    const char *description = fields[PROCESS_GROUP_DESCRIPTION];
    return process_group_is_described(description) ? description : fields[PROCESS_GROUP_NAME];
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

uint64_t op_name_stem_hash(const char *op_name)
{
    const char *dash = strrchr(op_name, '-');
    return hash_bytes(op_name, dash ? (size_t)(dash - op_name) : strlen(op_name), 0);
}

bool op_name_offloads(const char *tensor_core_op, const char *sparse_core_op)
{
    if (!text_starts(tensor_core_op, sparse_core_op))
        return false;
    const char *rest = tensor_core_op + strlen(sparse_core_op);
    return !*rest || text_starts(rest, ".call-") || text_starts(rest, ".cloned");
}

uint64_t core_chip_key(const char *process_name)
{
    const char *device = strstr(process_name, "/device:");
    device = device ? device : process_name;
    return hash_bytes(process_name, (size_t)(device - process_name) + strcspn(device, " "), 0);
}

bool op_name_starts_transfer(const char *op_name)
{
    return strstr(op_name, "-start");
}

bool op_name_awaits_transfer(const char *op_name)
{
    return strstr(op_name, "-done");
}
