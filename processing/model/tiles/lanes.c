#include "processing/model/tiles/lanes.h"

#include <assert.h>

#include "processing/model/tiles/lanes_builder.h"

static void *build_lanes(struct pool *pool, const void *context)
{
    const struct track *track = context;
    struct lanes_builder *builder =
        lanes_builder_new(pool, (struct lanes_estimate){track->count,
                                                        {track->stats.first_ps, track->stats.last_ps},
                                                        {track->host_first_ps, track->host_last_ps}});
    struct pool *scratch = pool_new(pool);
    size_t label_count = track->label_table->all.count;
    /* Reading a short track costs less than a flag for each label. */
    bool *has_label =
        track->count >= MAX(MIN_EVENTS_IN_BLOCKS, label_count) ? NEW_ARRAY(scratch, bool, label_count) : NULL;
    struct event_block copy;
    for (size_t first = 0; first < track->count; first += BLOCK_EVENTS) {
        const struct event_block *block = track_read_block(track, first / BLOCK_EVENTS, &copy);
        size_t count = MIN(BLOCK_EVENTS, track->count - first);
        lanes_builder_add(builder, block, count);
        if (!has_label)
            continue;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            has_label[block->labels[i]] = true;
    }
    for (uint32_t id = 0; has_label && id < label_count; id++)
        if (has_label[id])
            lanes_builder_note_label(builder, id);
    pool_free(scratch);
    return lanes_builder_finish(builder);
}

const struct lanes *track_lanes(const struct track *track)
{
    static const struct lanes of_counter = {.count = 1};
    if (track->role == ROLE_COUNTER)
        return &of_counter;
    return lazy_get((struct lazy *)&track->tile_index, track->pool, build_lanes, track);
}

void track_set_lanes(struct track *track, struct lanes *lanes)
{
    atomic_store(&track->tile_index.value, lanes);
}

bool track_may_have_labels(const struct track *track, const bool *wanted)
{
    const struct lanes *lanes = track->role == ROLE_COUNTER ? NULL : atomic_load(&track->tile_index.value);
    if (!lanes || lanes->label_bits.count == 0)
        return true;
    for (size_t word = 0; word < lanes->label_bits.count; word++)
        for (uint64_t bits = lanes->label_bits.items[word]; bits; bits &= bits - 1)
            if (wanted[word * 64 + (size_t)__builtin_ctzll(bits)])
                return true;
    return false;
}

static uint32_t run_lane_of(const struct lanes *lanes, const struct event_run *run, size_t index)
{
    assert(lanes->packed.items);
    uint32_t found[8];
    run_read_lanes(lanes, run, index, 1, found);
    return found[0];
}

static const struct event_run *run_holding(const struct lanes *lanes, size_t index)
{
    assert(lanes->levels[0].items);
    size_t low = 0, high = lanes->levels[0].count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (run_end(&lanes->levels[0].items[middle]) <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return &lanes->levels[0].items[low];
}

uint32_t event_lane(struct event_ref event)
{
    const struct lanes *lanes = track_lanes(event.track);
    return run_lane_of(lanes, run_holding(lanes, event.index), event.index);
}

struct event_ref event_lane_neighbour(struct event_ref event, int step)
{
    const struct lanes *lanes = track_lanes(event.track);
    const struct event_run *run = run_holding(lanes, event.index);
    uint32_t lane = run_lane_of(lanes, run, event.index);
    for (int64_t index = (int64_t)event.index + step; index >= 0 && index < (int64_t)event.track->count;
         index += step) {
        if (index < run->first || index >= (int64_t)run_end(run))
            run += step;
        if (run_lane_of(lanes, run, (size_t)index) == lane)
            return (struct event_ref){event.track, (uint32_t)index};
    }
    return (struct event_ref){0};
}
