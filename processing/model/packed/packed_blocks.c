#include "processing/model/packed/packed_blocks.h"

#include "processing/base/word.h"

enum { MAX_SPAN_BYTES = 1 + 8 + 8 + 4 };

size_t packed_add_block(struct pool *pool, packed_bytes *packed, const struct event_block *block, size_t count)
{
    size_t position = packed->count;
    VEC_RESERVE(pool, *packed, position + count * MAX_SPAN_BYTES + sizeof(uint64_t));
    uint8_t *at = packed->items + position;
    for (size_t i = 0; i < count; i++) {
        uint64_t step_ps = (uint64_t)(block->starts[i] - block->starts[i ? i - 1 : 0]);
        uint64_t duration_ps = (uint64_t)(block->ends[i] - block->starts[i]);
        *at = (uint8_t)((packed_size(step_ps) - 1) | (packed_size(duration_ps) - 1) << 3 |
                        (packed_size(block->labels[i]) - 1) << 6);
        at = packed_put(packed_put(packed_put(at + 1, step_ps), duration_ps), block->labels[i]);
    }
    packed->count = (size_t)(at - packed->items);
    return position;
}

void packed_decode_block(const struct track *track, size_t number, struct event_block *out)
{
    const uint8_t *at = track->blocks.packed.items + track->blocks.packed_at[number];
    int64_t start_ps = track->blocks.first_starts[number];
    for (size_t i = 0, count = MIN(BLOCK_EVENTS, track->count - number * BLOCK_EVENTS); i < count; i++) {
        size_t sizes = *at++;
        out->starts[i] = start_ps += (int64_t)packed_take(&at, (sizes & 7) + 1);
        out->ends[i] = start_ps + (int64_t)packed_take(&at, (sizes >> 3 & 7) + 1);
        out->labels[i] = (uint32_t)packed_take(&at, (sizes >> 6) + 1);
    }
}
