/* block_cache.h - the decoded blocks of tracks whose events are not in columns.
 *
 * Each thread has a direct-mapped cache of its own, so a hit takes no lock and costs one comparison. A track maps to
 * only a few slots, so that a pass over it stays in the processor's cache and evicts little of the other tracks. A
 * cache has a fixed size of about a megabyte, and passes to another thread when its own ends.
 *
 * A block that is returned is valid only until the thread next asks for one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "processing/base/error.h"

enum { BLOCK_BITS = 6, BLOCK_EVENTS = 1 << BLOCK_BITS };
enum { BLOCK_NUMBER_BITS = 32 - BLOCK_BITS, BLOCK_CACHE_SLOTS = 512, SLOTS_PER_TRACK = 16 };

/* Block b of a track holds the events from index b * BLOCK_EVENTS on. Only the last block may be short. */
struct event_block {
    int64_t starts[BLOCK_EVENTS], ends[BLOCK_EVENTS];
    uint32_t labels[BLOCK_EVENTS];
    uint64_t tagged, drifted; /* a bit for each element of `tags` and of `drifts` that is set; the others count as 0 */
    uint64_t tags[BLOCK_EVENTS];
    int64_t drifts[BLOCK_EVENTS];
};

struct track;

/* Fills `out` with a block of the track. Any thread may call it. Fails with ERR_CHANGED if the file no longer holds the
 * events that it held when it was indexed. */
typedef void block_decoder(const struct track *track, size_t number, struct event_block *out);

struct block_source {
    block_decoder *decode;
    uint64_t cache_key; /* from block_cache_new_key() */
};

struct block_cache {
    uint64_t keys[BLOCK_CACHE_SLOTS]; /* 0 for an empty slot */
    struct block_cache *next_spare;
    struct event_block blocks[];
};

extern _Thread_local struct block_cache *thread_block_cache;

/* Returns a key that no other track ever has, so that the blocks of a freed track need not be removed. */
uint64_t block_cache_new_key(void);

/* Passes the thread's cache on, for a thread that may now wait for long. It gets another when it next reads a block. */
void block_cache_release(void);

const struct event_block *block_cache_fill(const struct track *track, const struct block_source *source, size_t number);

HOT_INLINE size_t block_cache_slot(const struct block_source *source, size_t number)
{
    return ((source->cache_key >> BLOCK_NUMBER_BITS) * SLOTS_PER_TRACK + number % SLOTS_PER_TRACK) % BLOCK_CACHE_SLOTS;
}

HOT_INLINE const struct event_block *block_cache_get(const struct track *track, const struct block_source *source,
                                                     size_t number)
{
    const struct block_cache *cache = thread_block_cache;
    size_t slot = block_cache_slot(source, number);
    if (UNLIKELY(cache->keys[slot] != source->cache_key + number))
        return block_cache_fill(track, source, number);
    return &cache->blocks[slot];
}

static inline size_t blocks_for(size_t event_count)
{
    return (event_count + BLOCK_EVENTS - 1) / BLOCK_EVENTS;
}
