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

/* Skips the anonymous namespace in which some communication libraries define their kernels. */
const char *name_without_anonymous_namespace(const char *function_name);

/* A hash of an asynchronous op's name up to its phase, which the start, the updates and the done have in common. */
uint64_t op_name_stem_hash(const char *op_name);

/* Whether a TensorCore's op is named after a SparseCore's: "all-gather.1.cloned.1.call-start" after "all-gather.1". */
bool op_name_offloads(const char *tensor_core_op, const char *sparse_core_op);

/* A hash that is equal for the planes of one chip: "/device:TPU:0" and "/device:TPU:0 SparseCore 1". */
uint64_t core_chip_key(const char *process_name);

/* Whether an XLA op is named as the start of an asynchronous transfer, or as the wait for its end. Unlike
 * collective_phase(), these apply to copies too, and do not take a plain "send" or "recv" for a start. */
bool op_name_starts_transfer(const char *op_name);
bool op_name_awaits_transfer(const char *op_name);
