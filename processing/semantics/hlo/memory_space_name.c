#include "processing/semantics/hlo/memory_space_name.h"

#include <inttypes.h>

enum { MEMORY_SPACE_HOST = 5 };

const char *memory_space_name(struct pool *pool, int64_t space, bool is_tpu)
{
    static const char *const on_tpu[] = {"HBM", "VMEM", "Sync flags", "CMEM", "SMEM", "Host memory", "SparseCore"};
    if (space == MEMORY_SPACE_HOST || (is_tpu && (uint64_t)space < COUNT_OF(on_tpu)))
        return on_tpu[space];
    return space == MEMORY_SPACE_DEVICE ? "Device memory" : text_format(pool, "Space %" PRId64, space);
}
