#include "processing/semantics/hlo/memory_space.h"

#include <stdlib.h>

enum memory_level hlo_memory_level(int64_t memory_space)
{
    switch (memory_space) {
    case 0:
        return LEVEL_MAIN;
    case 1:
        return LEVEL_VMEM;
    case 3:
        return LEVEL_CMEM;
    case 5:
        return LEVEL_HOST;
    default:
        return MEMORY_LEVELS;
    }
}

double hlo_read_memory_breakdown(const char *breakdown, double level_bytes[MEMORY_LEVELS])
{
    /* The profiler does not number the memories as layouts do. */
    static const enum memory_level levels[] = {MEMORY_LEVELS, LEVEL_MAIN, LEVEL_CMEM, LEVEL_VMEM};
    double total_bytes = 0;
    for (char *at = (char *)breakdown; is_digit(*at); at += *at == ',') {
        unsigned long long space = strtoull(at, &at, 10);
        enum memory_level level = space < COUNT_OF(levels) ? levels[space] : MEMORY_LEVELS;
        for (int direction = 0; direction < 2 && *at == ':'; direction++) {
            double bytes = (double)strtoull(at + 1, &at, 10);
            if (level < MEMORY_LEVELS)
                level_bytes[level] += bytes;
            total_bytes += bytes;
        }
    }
    return total_bytes;
}
