/* tensor_cores.h - whether a GPU kernel uses tensor cores (or AMD's matrix cores), as far as its name shows. */
#pragma once

#include "processing/base/text.h"

enum tensor_core_use { TENSOR_CORES_UNKNOWN, TENSOR_CORES_NO, TENSOR_CORES_YES };

enum tensor_core_use tensor_core_use_from_kernel_name(const char *name);

/* Returns "unknown", "no" or "yes". */
const char *tensor_core_use_name(enum tensor_core_use use);
