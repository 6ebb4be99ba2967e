/* The libFuzzer target for trace JSON. The target compresses some inputs itself, because random changes to compressed
 * data never get past the decompressor. */
#include <stdlib.h>
#include <zstd.h>

#include "processing/base/budget.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    budget_configure((size_t)1 << 30, NULL, NULL);
    harness_exercise((struct str){(const char *)data, size}, true, FUZZING_STRIDE);
    if (size % 8 == 0) {
        size_t capacity = ZSTD_compressBound(size);
        char *packed = malloc(capacity);
        harness_exercise((struct str){packed, ZSTD_compress(packed, capacity, data, size, 1)}, true, FUZZING_STRIDE);
        free(packed);
    }
    return 0;
}
