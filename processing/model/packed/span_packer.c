#include "processing/model/packed/span_packer.h"

#include "processing/base/sort.h"
#include "processing/model/packed/packed_blocks.h"
#include "processing/model/track_builder.h"

/* From this size on, the packed spans move to pages that can grow in place. Growing in the heap would leave copies. */
enum { LONG_TRACK_BYTES = 128 << 10 };

HOT_INLINE bool span_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct pending_span *spans = context;
    return spans[a].start_ps != spans[b].start_ps ? spans[a].start_ps < spans[b].start_ps
                                                  : spans[a].end_ps > spans[b].end_ps;
}

static void sort_pending(struct span_packer *packer)
{
    struct pending_span *spans = packer->pending.items;
    uint32_t count = (uint32_t)packer->pending.count, sorted = 1;
    while (sorted < count && !span_precedes(spans, sorted, sorted - 1))
        sorted++;
    if (sorted >= count)
        return;
    uint32_t *order = sorted_order(packer->scratch, count, span_precedes, spans);
    packer->pending.items = NEW_ARRAY(packer->scratch, struct pending_span, count);
    packer->pending.capacity = count;
    for (size_t i = 0; i < count; i++)
        packer->pending.items[i] = spans[order[i]];
    pool_release(packer->scratch, order);
    pool_release(packer->scratch, spans);
}

static void pack_spans(struct span_packer *packer, const struct pending_span *spans, size_t count)
{
    struct track *track = packer->track;
    struct event_block block;
    int64_t latest_ps = INT64_MIN;
    uint32_t traits = 0;
    for (size_t i = 0; i < count; i++) {
        block.starts[i] = spans[i].start_ps;
        block.ends[i] = spans[i].end_ps;
        block.labels[i] = spans[i].label->id;
        latest_ps = MAX(latest_ps, spans[i].end_ps);
        traits |= spans[i].label->traits;
    }
    if (packer->packed.count > LONG_TRACK_BYTES)
        VEC_RESERVE(track->pool, packer->packed, MAPPED_FROM_BYTES);
    VEC_PUSH(track->pool, packer->first_starts, spans[0].start_ps);
    VEC_PUSH(track->pool, packer->latest_ends, latest_ps);
    VEC_PUSH(track->pool, packer->packed_at, packed_add_block(track->pool, &packer->packed, &block, count));
    packer->traits |= traits;
    packer->packed_count += count;
}

void span_packer_pack(struct span_packer *packer, int64_t before_ps)
{
    sort_pending(packer);
    struct pending_span *spans = packer->pending.items;
    size_t count = packer->pending.count, done = 0;
    for (; done + BLOCK_EVENTS <= count && spans[done + BLOCK_EVENTS - 1].start_ps < before_ps; done += BLOCK_EVENTS)
        pack_spans(packer, spans + done, BLOCK_EVENTS);
    memmove(spans, spans + done, (count - done) * sizeof *spans);
    packer->pending.count -= done;
}

struct track *span_packer_finish(struct span_packer *packer)
{
    struct track *track = packer->track;
    if (packer->packed_count + packer->pending.count == 0)
        return NULL;
    span_packer_pack(packer, INT64_MAX);
    if (packer->pending.count)
        pack_spans(packer, packer->pending.items, packer->pending.count);
    pool_release(packer->scratch, packer->pending.items);
    struct track_stats stats = {packer->first_starts.items[0], INT64_MIN, packer->traits, false};
    VEC_EACH (end_ps, packer->latest_ends)
        stats.last_ps = MAX(stats.last_ps, *end_ps);
    track_set_blocks(track, (struct block_index){.decode = packed_decode_block,
                                                 .count = packer->packed_count,
                                                 .first_starts = packer->first_starts.items,
                                                 .latest_ends = packer->latest_ends.items,
                                                 .stats = stats});
    VEC_SHRINK(track->pool, packer->packed, sizeof(uint64_t));
    track->blocks.packed = packer->packed;
    track->blocks.packed_at = packer->packed_at.items;
    return track_finish(track);
}
