/* span_packer.h - writes a computed track of spans straight into packed blocks, so that it never needs columns.
 *
 * Spans may be added in any order, and may grow after they were added. A caller that adds them roughly in order should
 * call span_packer_settle() often, because only the spans since then are held unpacked. */
#pragma once

#include "processing/model/track.h"

struct pending_span {
    int64_t start_ps, end_ps;
    const struct label *label;
};

/* Set `track` to an empty track from track_new(), set `scratch`, and zero the rest. */
struct span_packer {
    struct track *track;
    struct pool *scratch;
    VEC(struct pending_span) pending;
    VEC(int64_t) first_starts, latest_ends; /* of the packed blocks */
    VEC(uint64_t) packed_at;
    packed_bytes packed;
    size_t packed_count;
    uint32_t traits;
};

/* Returns the span's position, which is valid until the next span_packer_settle(). */
HOT_INLINE size_t span_packer_add(struct span_packer *packer, const struct label *label, int64_t start_ps,
                                  int64_t end_ps)
{
    VEC_PUSH(packer->scratch, packer->pending, (struct pending_span){start_ps, end_ps, label});
    return packer->pending.count - 1;
}

/* Moves the end of a span to `end_ps`, unless the span already ends later. */
HOT_INLINE void span_packer_extend(struct span_packer *packer, size_t position, int64_t end_ps)
{
    struct pending_span *span = &packer->pending.items[position];
    span->end_ps = MAX(span->end_ps, end_ps);
}

/* The part of span_packer_settle() that is not inlined. */
void span_packer_pack(struct span_packer *packer, int64_t before_ps);

/* Promises that no span so far will grow, and that no later span will start before `time_ps`. */
HOT_INLINE void span_packer_settle(struct span_packer *packer, int64_t time_ps)
{
    if (packer->pending.count >= MIN_EVENTS_IN_BLOCKS && packer->pending.items[BLOCK_EVENTS].start_ps < time_ps)
        span_packer_pack(packer, time_ps);
}

/* Returns the finished track, or NULL if it is empty. */
struct track *span_packer_finish(struct span_packer *packer);
