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

static const char *skip_prefix(const char *text, const char *prefix)
{
    return text_starts(text, prefix) ? text + strlen(prefix) : text;
}

struct str kernel_bare_name(const char *kernel_name)
{
    const char *name = skip_prefix(skip_prefix(kernel_name, "void "), "(anonymous namespace)::");
    size_t size = strcspn(name, "<(");
    return size ? (struct str){name, size} : str_of(name);
}

bool op_name_starts_transfer(const char *op_name)
{
    return strstr(op_name, "-start");
}

bool op_name_awaits_transfer(const char *op_name)
{
    return strstr(op_name, "-done");
}
