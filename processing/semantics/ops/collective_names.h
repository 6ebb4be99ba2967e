/* collective_names.h - what the names and arguments around a collective call say about it, beyond its type. */
#pragma once

#include "processing/base/text.h"

/* The arguments in which PyTorch describes a collective's process group. */
enum process_group_field {
    PROCESS_GROUP_NAME,
    PROCESS_GROUP_RANKS,
    PROCESS_GROUP_DESCRIPTION,
    PROCESS_GROUP_FIELD_COUNT
};

extern const char *const process_group_keys[PROCESS_GROUP_FIELD_COUNT];

/* The group's description if the user gave one, and otherwise its name. `fields` are "" where absent. */
const char *process_group_title(const char *const fields[PROCESS_GROUP_FIELD_COUNT]);

/* Whether a range is one that torch.distributed puts around a collective that runs on the CPU. */
bool annotation_is_cpu_collective(const char *name);

/* A kernel's name without "void ", an anonymous namespace, template arguments and parameters. */
struct str kernel_bare_name(const char *kernel_name);

/* Whether an XLA op is named as the start of an asynchronous transfer, or as the wait for its end. */
bool op_name_starts_transfer(const char *op_name);
bool op_name_awaits_transfer(const char *op_name);
