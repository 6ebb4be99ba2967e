/* sniff.h - recognises logs of nvidia-smi, rocm-smi, amd-smi and xpu-smi, and plain tables of time and watts. */
#pragma once

#include "processing/base/text.h"

/* Whether the start of a file has a column of power. `is_claimed` means that the user named the file as a power log; a
 * column "value" beside a time then counts too. Fails only for lack of memory. */
bool power_sniff(struct pool *pool, struct str bytes, bool is_claimed);
