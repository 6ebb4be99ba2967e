#include "processing/model/packed/packed_blocks.h"

#include "processing/base/system.h"
#include "processing/base/word.h"

enum { MAX_SPAN_BYTES = 1 + 8 + 8 + 4 };

/* Nested scopes often have the same start and end. So a span that starts with the one before it keeps only the bits in
 * which their durations differ. */
HOT_INLINE uint64_t shared_bits(uint64_t step_ps, int64_t previous_duration_ps)
{
    return step_ps ? 0 : (uint64_t)previous_duration_ps;
}

HOT_INLINE size_t add_block(struct pool *pool, packed_bytes *packed, const struct event_block *block, size_t count)
{
    size_t position = packed->count;
    VEC_RESERVE(pool, *packed, position + count * MAX_SPAN_BYTES + sizeof(uint64_t));
    uint8_t *at = packed->items + position;
    int64_t start_ps = block->starts[0], end_ps = start_ps;
    for (size_t i = 0; i < count; i++) {
        uint64_t step_ps = (uint64_t)(block->starts[i] - start_ps);
        uint64_t duration_ps = (uint64_t)(block->ends[i] - block->starts[i]) ^ shared_bits(step_ps, end_ps - start_ps);
        start_ps = block->starts[i];
        end_ps = block->ends[i];
        uint32_t label = block->labels[i];
        *at =
            (uint8_t)((packed_size(step_ps) - 1) | (packed_size(duration_ps) - 1) << 3 | (packed_size(label) - 1) << 6);
        at = packed_put(packed_put(packed_put(at + 1, step_ps), duration_ps), label);
    }
    packed->count = (size_t)(at - packed->items);
    return position;
}

WITH_AVX2 static size_t add_block_with_avx2(struct pool *pool, packed_bytes *packed, const struct event_block *block,
                                            size_t count)
{
    return add_block(pool, packed, block, count);
}

size_t packed_add_block(struct pool *pool, packed_bytes *packed, const struct event_block *block, size_t count)
{
    return system_has_avx2() ? add_block_with_avx2(pool, packed, block, count) : add_block(pool, packed, block, count);
}

void packed_decode_block(const struct track *track, size_t number, struct event_block *out)
{
    const uint8_t *at = track->blocks.packed.items + track->blocks.packed_at[number];
    int64_t start_ps = track->blocks.first_starts[number], duration_ps = 0;
    for (size_t i = 0, count = MIN(BLOCK_EVENTS, track->count - number * BLOCK_EVENTS); i < count; i++) {
        size_t sizes = *at++;
        uint64_t step_ps = packed_take(&at, (sizes & 7) + 1);
        duration_ps = (int64_t)(packed_take(&at, (sizes >> 3 & 7) + 1) ^ shared_bits(step_ps, duration_ps));
        out->starts[i] = start_ps += (int64_t)step_ps;
        out->ends[i] = start_ps + duration_ps;
        out->labels[i] = (uint32_t)packed_take(&at, (sizes >> 6) + 1);
    }
}
