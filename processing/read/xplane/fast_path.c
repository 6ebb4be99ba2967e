#include "processing/read/xplane/fast_path.h"

#include "processing/base/system.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/stats.h"
#include "processing/semantics/classify/counter_samples.h"

/* What the loop does about a stat: leave the event to events.c, note a link, or keep a device duration. The id of a run
 * is a link, but stops the loop at an op, for which it is a tag too. */
enum { STAT_STOPS = 1, STAT_LINKS = 2, STAT_IS_DURATION = 4, STAT_IS_RUN = 8 };

static uint8_t use_of(const struct xline *line, uint64_t key_bit, uint64_t label_keys)
{
    if (key_bit & (label_keys | COUNTER_KEYS))
        return STAT_STOPS;
    if (key_bit & LINK_KEYS)
        return key_bit == KEY_BIT(KEY_RUN) ? STAT_LINKS | STAT_IS_RUN : STAT_LINKS;
    return key_bit == KEY_BIT(KEY_DEVICE_DURATION) && line->track->role == ROLE_OPS ? STAT_IS_DURATION : 0;
}

void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys,
                     uint32_t *simple_traits)
{
    path->line = line;
    path->simple_traits = simple_traits;
    /* With the line this near, no offset can wrap around to a time that looks valid. */
    path->is_usable =
        line_ps > -4 * TIME_LIMIT_PS && line_ps < 4 * TIME_LIMIT_PS && !classify_is_counter_line(line->track->name);
    path->fields.starts = path->starts;
    path->fields.ends = path->ends;
    path->fields.checks = true;
    path->drifted = path->patches.size = 0;
    for (size_t id = 0; id < SMALL_IDS; id++)
        path->stat_uses[id] = use_of(line, KEY_BIT(line->plane->small_keys[id]), label_keys);
}

void fast_path_allow_type(const struct fast_path *path, uint64_t metadata_id, const struct label *label)
{
    uint32_t *traits = &path->simple_traits[metadata_id];
    if (!label->flags && label->kind != KIND_ALLOCATION && !__atomic_load_n(traits, __ATOMIC_RELAXED))
        __atomic_store_n(traits, label->traits, __ATOMIC_RELAXED);
}

/* Returns the union of the uses of the stats from `at` to `end`. `duration` receives the last device duration. */
HOT_INLINE unsigned read_stats(const struct fast_path *path, const uint8_t *at, const uint8_t *end,
                               const uint8_t **duration)
{
    unsigned uses = 0;
    do {
        uint32_t head = (uint32_t)load_word(at);
        size_t size = at[1];
        if (UNLIKELY((head & 0x80ff80ff) != (EVENT_STAT | STAT_METADATA_ID << 16) || size < 3))
            return STAT_STOPS;
        unsigned use = path->stat_uses[head >> 24];
        uses |= use;
        *duration = use == STAT_IS_DURATION ? at : *duration;
        at += 2 + size;
    } while (at < end);
    return at == end ? uses : STAT_STOPS;
}

/* Returns false, having changed nothing, if the stats make the event other than simple. */
HOT_INLINE bool keep_stats(struct fast_path *path, size_t row)
{
    const uint8_t *end = path->fields.bounds[row + 1], *duration = NULL;
    unsigned uses = read_stats(path, end - path->fields.rest_bytes[row], end, &duration);
    if (UNLIKELY(uses & (path->traits[row] & KIND_BIT(KIND_OP) ? STAT_STOPS | STAT_IS_RUN : STAT_STOPS)))
        return false;
    path->linked |= (uint64_t)((uses & STAT_LINKS) != 0) << row;
    if (!duration)
        return true;
    int64_t drift_ps = drift_between(path->ends[row] - path->starts[row],
                                     stat_integer_fast((struct wire){duration + 2, duration + 2 + duration[1]}));
    if (UNLIKELY(drift_ps)) {
        patch_add(&path->patches, row, PATCH_DRIFT, (uint64_t)drift_ps);
        path->drifted++;
    }
    return true;
}

HOT_INLINE uint64_t read_events(struct fast_path *restrict path, size_t number)
{
    const struct leading_fields *fields = &path->fields;
    leading_fields_read(&path->fields, path->line, number);
    const uint32_t *simple_traits = path->simple_traits;
    uint64_t id_mask = path->line->type_labels->id_limit - 1;
    size_t count = fields->count;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        path->traits[i] = __atomic_load_n(&simple_traits[fields->ids[i] & id_mask], __ATOMIC_RELAXED);
    uint64_t others = 0, with_stats = 0, unusable = path->is_usable ? 0 : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        /* The sign bit says whether any of these is out of range. */
        uint64_t start_ps = (uint64_t)path->starts[i];
        uint64_t signs = unusable | (uint64_t)fields->rest_bytes[i] | ((uint64_t)path->traits[i] - 1) |
                         (id_mask - fields->ids[i]) | (TIME_LIMIT_PS - 1 - start_ps) | (TIME_LIMIT_PS - 1 + start_ps);
        others |= signs >> 63 << i;
        with_stats |= -(uint64_t)fields->rest_bytes[i] >> 63 << i;
    }
    path->linked = 0;
    for (with_stats &= ~others; with_stats; with_stats &= with_stats - 1)
        if (!keep_stats(path, (size_t)__builtin_ctzll(with_stats)))
            others |= with_stats & -with_stats;
    return others;
}

WITH_AVX2 static uint64_t read_events_with_avx2(struct fast_path *path, size_t number)
{
    return read_events(path, number);
}

uint64_t fast_path_read(struct fast_path *path, size_t number)
{
    return system_has_avx2() ? read_events_with_avx2(path, number) : read_events(path, number);
}

HOT_INLINE struct track_stats block_stats(const struct fast_path *path)
{
    const int64_t *starts = path->starts, *ends = path->ends;
    int64_t first_ps = starts[0], last_ps = ends[0];
    uint64_t unsorted = 0;
    uint32_t traits = 0;
    for (size_t i = 0; i < path->fields.count; i++)
        traits |= path->traits[i];
    for (size_t i = 1; i < path->fields.count; i++) {
        last_ps = MAX(last_ps, ends[i]);
        unsorted |= (uint64_t)(starts[i] < starts[i - 1]) |
                    ((uint64_t)(starts[i] == starts[i - 1]) & (uint64_t)(ends[i] > ends[i - 1]));
    }
    for (size_t i = 1; unsorted && i < path->fields.count; i++)
        first_ps = MIN(first_ps, starts[i]);
    return (struct track_stats){first_ps, last_ps, traits, unsorted != 0};
}

WITH_AVX2 static struct track_stats block_stats_with_avx2(const struct fast_path *path)
{
    return block_stats(path);
}

struct track_stats fast_path_block_stats(const struct fast_path *path)
{
    return system_has_avx2() ? block_stats_with_avx2(path) : block_stats(path);
}
