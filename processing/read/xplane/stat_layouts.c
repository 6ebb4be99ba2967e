#include "processing/read/xplane/stat_layouts.h"

void stat_layouts_set_plane(struct stat_layouts *cache, const struct xplane *plane)
{
    for (size_t i = 0; cache->plane != plane && i < COUNT_OF(cache->slots); i++)
        cache->slots[i].size = 0;
    cache->plane = plane;
}

/* Adds to the mask the tag and the continuation bits of the known stats that are short integers, so that a match proves
 * them to be that. */
static void mask_short_integers(struct stat_places *places, const uint8_t *base, uint8_t *mask)
{
    for (uint64_t keys = places->present; keys; keys &= keys - 1) {
        struct wire body = known_body((struct known_stats){base, places}, (enum key)__builtin_ctzll(keys));
        uint64_t value;
        if (!read_short_integer(body, &value) || (size_t)(body.end - body.at) > INTEGER_VALUE_AT + sizeof value)
            continue;
        places->short_integers |= keys & -keys;
        uint8_t *value_mask = mask + (body.at - base) + INTEGER_VALUE_AT;
        value_mask[-1] = UINT8_MAX;
        memset(value_mask, 0x80, (size_t)(body.end - body.at) - INTEGER_VALUE_AT);
    }
}

const struct stat_places *stat_layout_learn(struct stat_layout *layout, const struct xplane *plane, const uint8_t *base,
                                            size_t size)
{
    struct wire stats = {base, base + size};
    uint8_t mask[MAX_LAYOUT_BYTES] = {0};
    bool can_match = size <= MAX_LAYOUT_BYTES;
    layout->size = 0;
    layout->places.present = layout->places.short_integers = 0;
    while (stats.at < stats.end) {
        const uint8_t *start = stats.at;
        struct wire_field field;
        if (wire_next(&stats, &field) != WIRE_OK || field.tag != EVENT_STAT)
            return NULL;
        const uint8_t *id_end = note_stat(plane, base, field.body, &layout->places);
        can_match = can_match && id_end;
        if (can_match)
            memset(mask + (start - base), UINT8_MAX, (size_t)(id_end - start));
    }
    if (!can_match)
        return &layout->places;
    mask_short_integers(&layout->places, base, mask);
    layout->size = size;
    for (size_t i = 0; i * sizeof(layout_bytes) < size; i++) {
        layout->parts[i].mask = ((const layout_bytes *)mask)[i];
        layout->parts[i].bytes = ((const layout_bytes *)base)[i] & layout->parts[i].mask;
    }
    return &layout->places;
}
