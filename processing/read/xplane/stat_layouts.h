/* stat_layouts.h - finds the stats of an event without stepping through them.
 *
 * The events of a line repeat a few layouts of stats, which differ only in their values. A layout is remembered as the
 * bytes that give each stat's size, id and form, with a mask that hides the values. An event that equals it under the
 * mask has its stats in the same places. One thread at a time may use a cache. */
#pragma once

#include "processing/read/xplane/stats.h"

enum { STAT_LAYOUT_BITS = 7, MAX_LAYOUT_BYTES = 160 };

/* The bytes that are compared at a time. */
typedef uint64_t layout_bytes __attribute__((vector_size(32), aligned(1), may_alias));

struct stat_layout {
    size_t size; /* 0 if nothing matches the layout */
    struct {
        layout_bytes bytes, mask;
    } parts[MAX_LAYOUT_BYTES / sizeof(layout_bytes)];
    struct stat_places places;
};

/* A zeroed cache is empty. */
struct stat_layouts {
    const struct xplane *plane;
    struct stat_layout slots[1 << STAT_LAYOUT_BITS];
};

/* Empties the cache unless it is for this plane already. */
void stat_layouts_set_plane(struct stat_layouts *cache, const struct xplane *plane);

/* The part of stat_layouts_find() that is not inlined. */
const struct stat_places *stat_layout_learn(struct stat_layout *layout, const struct xplane *plane, const uint8_t *base,
                                            size_t size);

/* Returns the places of the stats, from `stats.at`, or NULL if the bytes hold anything but stats. The result is valid
 * until the next call. `stats` must not be empty. */
HOT_INLINE const struct stat_places *stat_layouts_find(struct stat_layouts *cache, struct wire stats)
{
    size_t size = (size_t)(stats.end - stats.at);
    uint32_t hash = ((uint32_t)load_word(stats.at) + (uint32_t)size) * 0x9e3779b1;
    struct stat_layout *layout = &cache->slots[hash >> (32 - STAT_LAYOUT_BITS)];
    if (UNLIKELY(layout->size != size))
        return stat_layout_learn(layout, cache->plane, stats.at, size);
    const layout_bytes *found = (const layout_bytes *)stats.at;
    layout_bytes differs = (found[0] & layout->parts[0].mask) ^ layout->parts[0].bytes;
    for (size_t i = 1; i * sizeof differs < size; i++)
        differs |= (found[i] & layout->parts[i].mask) ^ layout->parts[i].bytes;
    differs |= (layout_bytes){differs[2], differs[3], differs[0], differs[1]};
    return UNLIKELY(differs[0] | differs[1]) ? stat_layout_learn(layout, cache->plane, stats.at, size)
                                             : &layout->places;
}
