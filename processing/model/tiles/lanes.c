#include "processing/model/tiles/lanes.h"

#include <assert.h>

#include "processing/model/tiles/lane_layout.h"

enum {
    MAX_RUN_EVENTS = 512,
    PAUSE_IN_EVENTS = 128,     /* a pause ends a run if the track averages this many events in so long a time */
    MIN_EVENTS_PER_TOTAL = 16, /* for a run to keep its totals */
};

/* The run that is growing on one level. */
struct open_run {
    struct event_run run;
    uint32_t deepest;
    VEC(struct lane_total) totals; /* by lane, for the nested lanes */
};

struct lanes_builder {
    struct pool *pool, *scratch;
    struct lanes *lanes;
    struct lane_layout *layout;
    int64_t *top;       /* of the layout's stack */
    int64_t pause_ps;   /* that ends a run */
    int64_t covered_ps; /* the latest end so far */
    struct open_run open[RUN_LEVELS];
    uint32_t lane_of[MAX_RUN_EVENTS]; /* for the events of the open run of level 0 */
};

static void make_room_for_lane(struct lanes_builder *builder, struct open_run *open, uint32_t lane)
{
    while (open->totals.count <= MIN(lane, NESTED_LANES - 1))
        VEC_PUSH(builder->scratch, open->totals, LANE_TOTAL_EMPTY);
}

static void pack_lanes(struct lanes_builder *builder, struct event_run *run)
{
    struct lanes *lanes = builder->lanes;
    size_t count = run->end - run->first, bytes = (count * run->lane_bits + 7) / 8;
    run->lanes_at = lanes->packed_lanes.count;
    VEC_RESERVE(builder->pool, lanes->packed_lanes, run->lanes_at + bytes + sizeof(uint64_t));
    uint8_t *out = lanes->packed_lanes.items + run->lanes_at;
    uint64_t pending = 0;
    for (size_t i = 0, bits = 0; bytes && i < count; i++) {
        pending |= (uint64_t)builder->lane_of[i] << bits;
        bits += run->lane_bits;
        uint64_t word = htole64(pending);
        memcpy(out, &word, sizeof word);
        out += bits / 8;
        pending >>= bits & ~(size_t)7;
        bits %= 8;
    }
    lanes->packed_lanes.count += bytes;
    memset(lanes->packed_lanes.items + lanes->packed_lanes.count, 0, sizeof(uint64_t));
}

/* Keeps the open run of a level, and adds it to the open run of the level above. */
static void close_run(struct lanes_builder *builder, unsigned level)
{
    struct lanes *lanes = builder->lanes;
    struct open_run *open = &builder->open[level], *above = level + 1 < RUN_LEVELS ? open + 1 : NULL;
    struct event_run run = open->run;
    run.lane_bits = (uint8_t)(open->deepest ? 32 - __builtin_clz(open->deepest) : 0);
    run.first_total = (uint32_t)lanes->totals.count;
    if (level == 0)
        pack_lanes(builder, &run);
    if (above) {
        make_room_for_lane(builder, above, open->deepest);
        above->deepest = MAX(above->deepest, open->deepest);
        if (above->run.first == above->run.end)
            above->run = (struct event_run){.first_start_ps = run.first_start_ps, .first = run.first};
        above->run.last_start_ps = run.last_start_ps;
        above->run.end = run.end;
    }
    for (uint32_t lane = 0; lane <= MIN(open->deepest, NESTED_LANES - 1); lane++) {
        struct lane_total *total = &open->totals.items[lane];
        if (total->count == 0)
            continue;
        total->lane = lane;
        VEC_PUSH(builder->pool, lanes->totals, *total);
        if (above)
            lane_total_add(&above->totals.items[lane], total);
        *total = LANE_TOTAL_EMPTY;
    }
    size_t total_count = lanes->totals.count - run.first_total;
    if (open->deepest < NESTED_LANES && total_count * MIN_EVENTS_PER_TOTAL <= run.end - run.first)
        run.total_count = (uint16_t)total_count;
    lanes->totals.count = run.first_total + run.total_count;
    lanes->count = MAX(lanes->count, (size_t)open->deepest + 1);
    VEC_PUSH(builder->pool, lanes->levels[level], run);
    open->run.first = open->run.end;
    open->deepest = 0;
    if (above && lanes->levels[level].count % RUN_FANOUT == 0)
        close_run(builder, level + 1);
}

/* Adds events of a block to the open run, from index `from` until the run or the block ends. Returns the next index.
 * Placing an event waits for the one before, and the totals are added up during that wait. */
static size_t extend_run(struct lanes_builder *builder, const struct event_block *block, size_t from, size_t end)
{
    struct open_run *open = &builder->open[0];
    size_t first = open->run.first, index = from, deepest = open->deepest;
    if (from == first)
        open->run.first_start_ps = open->run.last_start_ps = block->starts[from % BLOCK_EVENTS];
    int64_t last_ps = open->run.last_start_ps, pause_ps = builder->pause_ps, *top = builder->top;
    int64_t covered_ps = builder->covered_ps, busy_ps = 0;
    for (end = MIN(end, first + MAX_RUN_EVENTS); index < end; index++) {
        int64_t start_ps = block->starts[index % BLOCK_EVENTS], end_ps = block->ends[index % BLOCK_EVENTS];
        if (UNLIKELY(start_ps - last_ps > pause_ps))
            break;
        last_ps = start_ps;
        busy_ps += MAX(end_ps, covered_ps) - MAX(start_ps, covered_ps);
        covered_ps = MAX(covered_ps, end_ps);
        size_t lane = lane_layout_place(builder->layout, &top, start_ps, end_ps);
        builder->lane_of[index - first] = (uint32_t)lane;
        deepest = MAX(deepest, lane);
        if (UNLIKELY(lane >= open->totals.count))
            make_room_for_lane(builder, open, (uint32_t)lane);
        if (lane < NESTED_LANES)
            lane_total_add_event(&open->totals.items[lane], block, index % BLOCK_EVENTS, index);
    }
    open->run.last_start_ps = last_ps;
    open->run.end = (uint32_t)index;
    open->deepest = (uint32_t)deepest;
    builder->top = top;
    builder->covered_ps = covered_ps;
    builder->lanes->busy_ps += busy_ps;
    return index;
}

/* A bit is tested before it is set, so that the events of a block do not wait for each other's stores. */
static void note_labels(uint64_t *bits, const uint32_t *labels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!(bits[labels[i] / 64] >> labels[i] % 64 & 1)))
            bits[labels[i] / 64] |= (uint64_t)1 << labels[i] % 64;
}

static void *build_lanes(struct pool *pool, const void *context)
{
    const struct track *track = context;
    struct lanes *lanes = NEW_ARRAY(pool, struct lanes, 1);
    struct lanes_builder builder = {.pool = pool, .scratch = pool_new(pool), .lanes = lanes, .covered_ps = INT64_MIN};
    builder.layout = lane_layout_new(builder.scratch);
    builder.top = lane_layout_bottom(builder.layout);
    if (track->count)
        builder.pause_ps =
            (track->stats.last_ps - track->stats.first_ps) / (int64_t)(track->count / PAUSE_IN_EVENTS + 1);
    if (track->count >= MIN_EVENTS_IN_BLOCKS) {
        lanes->label_bits.count = track->label_table->all.count / 64 + 1;
        lanes->label_bits.items = NEW_ARRAY(pool, uint64_t, lanes->label_bits.count);
    }
    struct event_block scratch;
    for (size_t index = 0; index < track->count;) {
        const struct event_block *block = track_read_block(track, index / BLOCK_EVENTS, &scratch);
        size_t end = MIN(index + BLOCK_EVENTS, track->count);
        if (lanes->label_bits.count)
            note_labels(lanes->label_bits.items, block->labels, end - index);
        while ((index = extend_run(&builder, block, index, end)) < end)
            close_run(&builder, 0);
    }
    /* The top level is the first that has no more runs than one run above it would. */
    for (bool is_top = track->count == 0; !is_top; lanes->level_count++) {
        unsigned level = lanes->level_count;
        if (builder.open[level].run.first < builder.open[level].run.end)
            close_run(&builder, level);
        is_top = lanes->levels[level].count < RUN_FANOUT || level + 1 == RUN_LEVELS;
    }
    lanes->count = MAX(lanes->count, 1);
    pool_free(builder.scratch);
    return lanes;
}

const struct lanes *track_lanes(const struct track *track)
{
    static const struct lanes of_counter = {.count = 1};
    if (track->role == ROLE_COUNTER)
        return &of_counter;
    return lazy_get((struct lazy *)&track->tile_index, track->pool, build_lanes, track);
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
    assert(lanes->packed_lanes.items);
    struct lane_reader reader = lane_reader_at(lanes, run, index);
    return (uint32_t)lane_reader_next(&reader);
}

static const struct event_run *run_holding(const struct lanes *lanes, size_t index)
{
    assert(lanes->levels[0].items);
    size_t low = 0, high = lanes->levels[0].count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lanes->levels[0].items[middle].end <= index)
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
        if (index < run->first || index >= run->end)
            run += step;
        if (run_lane_of(lanes, run, (size_t)index) == lane)
            return (struct event_ref){event.track, (uint32_t)index};
    }
    return (struct event_ref){0};
}
