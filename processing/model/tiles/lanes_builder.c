#include "processing/model/tiles/lanes_builder.h"

#include "processing/base/system.h"
#include "processing/model/tiles/lane_layout.h"

enum {
    MAX_RUN_EVENTS = 512,
    PAUSE_IN_EVENTS = 128,    /* a pause ends a run if the track averages this many events in so long a time */
    MIN_EVENTS_PER_TOTAL = 8, /* for a run to keep its totals */
    MIN_GRID_BITS = 13,
    MIN_EVENTS_PER_PART = 32, /* of the grid, on average; a shorter track has no grid */
    /* The grid is made finer or coarser after this many runs, to keep the events for each total within these bounds. */
    GRID_REVIEW_RUNS = 64,
    SPARSE_EVENTS_PER_TOTAL = 12,
    DENSE_EVENTS_PER_TOTAL = 24,
    MIN_EVENTS_PER_FINER_PART = 48,
    MAX_GROWTH = 8,
};

/* The run that is growing on one level. */
struct open_run {
    int64_t first_start_ps, last_start_ps;
    uint32_t first, end, deepest;
    VEC(struct lane_total) totals; /* by lane, for the nested lanes; those of level 0 are the layout's */
};

struct lanes_builder {
    struct pool *pool, *scratch;
    struct lanes_estimate estimate;
    struct lanes *lanes;
    struct lane_layout layout;
    int64_t pause_ps; /* that ends a run */
    int64_t edge_ps;  /* of the grid, at which the open run ends; INT64_MAX on a track without a grid */
    unsigned grid_bits;
    size_t reviewed_events, unreviewed_totals; /* of level 0, up to the last review of the grid and since then */
    struct open_run open[RUN_LEVELS + 1];      /* the last is never closed */
    /* The lanes of the events of the open run of level 0. Room for a block comes before them, so that they can be
     * addressed by position in a block. */
    uint32_t lane_of[BLOCK_EVENTS + MAX_RUN_EVENTS + 8];
};

/* An array grows towards the size that the rest of the track suggests, because fresh memory for each copy of it would
 * cost about as much as filling it. */
static size_t projected_size(const struct lanes_builder *builder, size_t size)
{
    double growth = 1.1 * (double)builder->estimate.event_count / (double)builder->open[0].end;
    return (size_t)((double)size * MAX(1, MIN(growth, MAX_GROWTH)));
}

#define RESERVE(builder, vec, needed)                                                                                  \
    ((needed) > (vec).capacity ? VEC_RESERVE((builder)->pool, vec, projected_size(builder, needed)) : (void)0)

bool lanes_estimate_has_grid(struct lanes_estimate estimate)
{
    return estimate.event_count >= MIN_EVENTS_PER_PART << MIN_GRID_BITS &&
           estimate.host.end_ps > estimate.host.start_ps;
}

struct lanes_builder *lanes_builder_new(struct pool *pool, struct lanes_estimate estimate)
{
    struct pool *scratch = pool_new(pool);
    struct lanes_builder *builder = NEW(scratch, struct lanes_builder);
    builder->pool = pool;
    builder->scratch = scratch;
    builder->estimate = estimate;
    builder->lanes = NEW_ARRAY(pool, struct lanes, 1);
    builder->lanes->count = 1;
    builder->layout = lane_layout_new(scratch);
    if (estimate.event_count && estimate.track.end_ps > estimate.track.start_ps)
        builder->pause_ps = interval_length(estimate.track) / (int64_t)(estimate.event_count / PAUSE_IN_EVENTS + 1);
    builder->grid_bits = MIN_GRID_BITS;
    builder->edge_ps = lanes_estimate_has_grid(estimate) ? INT64_MIN : INT64_MAX;
    return builder;
}

HOT_INLINE void pack_lanes(uint8_t *out, uint32_t *lane_of, size_t count, size_t bits)
{
    if (bits <= 4) {
        memset(lane_of + count, 0, 8 * sizeof *lane_of);
        typedef uint64_t lane_pairs __attribute__((vector_size(sizeof(eight_lanes))));
        eight_lanes shifts = (eight_lanes){0, 1, 2, 3, 4, 5, 6, 7} * (uint32_t)bits;
        for (size_t i = 0; bits && i < count; i += 8, out += bits) {
            lane_pairs pairs = (lane_pairs)(*(const eight_lanes *)(lane_of + i) << shifts);
            pairs |= (lane_pairs){pairs[2], pairs[3], pairs[0], pairs[1]};
            uint64_t halves = pairs[0] | pairs[1];
            store_word(out, (uint32_t)(halves | halves >> 32));
        }
    } else {
        uint64_t word = 0;
        for (size_t i = 0, used = 0; i < count; i++) {
            store_word(out, word |= (uint64_t)lane_of[i] << used);
            used += bits;
            out += used / 8;
            word >>= used / 8 * 8;
            used %= 8;
        }
    }
}

HOT_INLINE uint32_t deepest_of(const uint32_t *lanes, size_t count)
{
    uint32_t deepest = 0;
    for (size_t i = 0; i < count; i++)
        deepest = MAX(deepest, lanes[i]);
    return deepest;
}

/* Adds a run and the totals of its lanes to the open run of the level above. Returns how many lanes have events. */
HOT_INLINE size_t add_to_level_above(struct pool *scratch, struct open_run *run, const struct lane_total *totals,
                                     size_t lane_count)
{
    struct open_run *above = run + 1;
    above->deepest = MAX(above->deepest, run->deepest);
    if (above->first == above->end)
        above->first_start_ps = run->first_start_ps;
    above->last_start_ps = run->last_start_ps;
    above->end = run->end;
    while (above->totals.count < lane_count)
        VEC_PUSH(scratch, above->totals, LANE_TOTAL_EMPTY);
    size_t used = 0;
    for (size_t lane = 0; lane < lane_count; lane++)
        if (totals[lane].count) {
            lane_total_add(&above->totals.items[lane], &totals[lane]);
            used++;
        }
    return used;
}

static void review_grid(struct lanes_builder *builder)
{
    size_t event_count = builder->open[0].end - builder->reviewed_events;
    if (event_count >= DENSE_EVENTS_PER_TOTAL * builder->unreviewed_totals)
        builder->grid_bits += builder->estimate.event_count >> (builder->grid_bits + 1) >= MIN_EVENTS_PER_FINER_PART;
    else if (event_count < SPARSE_EVENTS_PER_TOTAL * builder->unreviewed_totals)
        builder->grid_bits -= builder->grid_bits > MIN_GRID_BITS;
    builder->reviewed_events += event_count;
    builder->unreviewed_totals = 0;
}

/* Keeps the open run of a level, and adds it to the open run of the level above. */
HOT_INLINE void close_run(struct lanes_builder *builder, unsigned level)
{
    struct lanes *lanes = builder->lanes;
    struct open_run *open = &builder->open[level];
    struct lane_total *totals = level ? open->totals.items : lane_layout_totals(&builder->layout);
    uint32_t *lane_of = builder->lane_of + BLOCK_EVENTS;
    size_t event_count = open->end - open->first;
    if (level == 0)
        open->deepest = deepest_of(lane_of, event_count);
    size_t lane_count = MIN(open->deepest + 1, NESTED_LANES);
    size_t total_count = add_to_level_above(builder->scratch, open, totals, lane_count);
    bool keeps_totals = open->deepest < NESTED_LANES && total_count * MIN_EVENTS_PER_TOTAL <= event_count;
    struct event_run run = {.first_start_ps = open->first_start_ps,
                            .last_start_ps = open->last_start_ps,
                            .at = lanes->packed.count,
                            .event_count = level ? 0 : event_count,
                            .total_count = keeps_totals ? total_count : 0,
                            .lane_bits = open->deepest ? 32 - __builtin_clz(open->deepest) : 0,
                            .first = open->first};
    RESERVE(builder, lanes->packed,
            run_totals_at(&run) + (size_t)run.total_count * MAX_TOTAL_BYTES + 2 * sizeof(uint64_t));
    if (level == 0) {
        pack_lanes(lanes->packed.items + run.at, lane_of, event_count, run.lane_bits);
        lanes->busy_ps += (int64_t)totals[0].busy_ps;
        lanes->count = MAX(lanes->count, (size_t)open->deepest + 1);
        builder->unreviewed_totals += total_count;
    }
    uint8_t *out = lanes->packed.items + run_totals_at(&run);
    for (size_t lane = 0; lane < lane_count; lane++) {
        if (keeps_totals && totals[lane].count)
            out = lane_total_pack(out, &totals[lane], &run);
        lane_total_clear(&totals[lane]);
    }
    store_word(out, 0);
    lanes->packed.count = (size_t)(out - lanes->packed.items);
    RESERVE(builder, lanes->levels[level], lanes->levels[level].count + 1);
    lanes->levels[level].items[lanes->levels[level].count++] = run;
    open->first = open->end;
    open->deepest = 0;
    if (level == 0 && lanes->levels[0].count % GRID_REVIEW_RUNS == 0)
        review_grid(builder);
}

/* Closes the run of a level, and those above it that this fills. */
HOT_INLINE void close_runs(struct lanes_builder *builder, unsigned level)
{
    do
        close_run(builder, level);
    while (builder->lanes->levels[level].count % RUN_FANOUT == 0 && ++level < RUN_LEVELS);
}

/* An event may lie outside the host's time, which is only an estimate. */
HOT_INLINE int64_t next_edge_ps(struct interval host, unsigned bits, int64_t time_ps)
{
    if (time_ps < host.start_ps || time_ps > host.end_ps)
        return time_ps < host.start_ps ? host.start_ps : INT64_MAX;
    /* The estimate in floating point is the part that holds the time, or one just before it. */
    int64_t duration_ps = interval_length(host), offset_ps = time_ps - host.start_ps;
    int64_t part = (int64_t)((double)offset_ps / (double)(duration_ps + 1) * (double)((int64_t)1 << bits) - 0.001);
    while (grid_edge_ps(duration_ps, bits, part + 1) <= offset_ps)
        part++;
    return host.start_ps + grid_edge_ps(duration_ps, bits, part + 1);
}

/* A bit for each event of a block that follows a pause. */
HOT_INLINE uint64_t find_pauses(const struct lanes_builder *builder, const struct event_block *block, size_t count)
{
    const int64_t *starts = block->starts;
    int64_t pause_ps = builder->pause_ps;
    uint64_t pauses = starts[0] - builder->open[0].last_start_ps > pause_ps;
    if (starts[count - 1] - starts[0] <= pause_ps)
        return pauses;
    for (size_t i = 1; i < count; i++)
        pauses |= (uint64_t)(pause_ps - (starts[i] - starts[i - 1])) >> 63 << i;
    return pauses;
}

/* The busy time is that of lane 0 where events nest. This returns what overlaps add to it, or take from it, among the
 * events from `at` up to `end`. All events before those are over by `covered_ps`. */
static int64_t busy_beyond_first_lane(const struct event_block *block, size_t at, size_t end, const uint32_t *lane_of,
                                      int64_t covered_ps)
{
    int64_t busy_ps = 0;
    for (; at < end; at++) {
        int64_t from_ps = MAX(block->starts[at], covered_ps);
        covered_ps = MAX(covered_ps, block->ends[at]);
        busy_ps += covered_ps - from_ps - (lane_of[at] == 0 ? block->ends[at] - block->starts[at] : 0);
    }
    return busy_ps;
}

/* Adds the events of a block from position `at` up to `end` to the open run. */
HOT_INLINE void extend_run(struct lanes_builder *builder, const struct event_block *block, size_t at, size_t end,
                           uint64_t flat)
{
    struct lane_layout *layout = &builder->layout;
    struct open_run *run = &builder->open[0];
    int64_t covered_ps = MAX(layout->overlap_end_ps, lane_layout_totals(layout)->last_end_ps);
    uint32_t *lane_of = builder->lane_of + BLOCK_EVENTS + (run->end - run->first) - at;
    lane_layout_add(layout, block, at, end, run->end - at, lane_of, flat);
    if (layout->overlap_end_ps > block->starts[at])
        builder->lanes->busy_ps += busy_beyond_first_lane(block, at, end, lane_of, covered_ps);
    run->end += (uint32_t)(end - at);
    run->last_start_ps = block->starts[end - 1];
}

/* Counting has no branch to mispredict, and so is faster than a search. */
HOT_INLINE size_t count_before(const struct event_block *block, size_t count, int64_t time_ps)
{
    size_t before = 0;
    for (size_t i = 0; i < count; i++)
        before += block->starts[i] < time_ps;
    return before;
}

HOT_INLINE void add_block(struct lanes_builder *builder, const struct event_block *block, size_t count)
{
    struct open_run *run = &builder->open[0];
    uint64_t pauses = find_pauses(builder, block, count), flat = lane_layout_find_flat(block, count);
    for (size_t at = 0, end; at < count; at = end) {
        int64_t start_ps = block->starts[at];
        if (run->end > run->first &&
            (pauses >> at & 1 || start_ps >= builder->edge_ps || run->end - run->first == MAX_RUN_EVENTS))
            close_runs(builder, 0);
        if (run->end == run->first)
            run->first_start_ps = start_ps;
        if (start_ps >= builder->edge_ps)
            builder->edge_ps = next_edge_ps(builder->estimate.host, builder->grid_bits, start_ps);
        uint64_t later_pauses = pauses >> at >> 1;
        end = later_pauses ? at + 1 + (size_t)__builtin_ctzll(later_pauses) : count;
        end = MIN(end, at + MAX_RUN_EVENTS - (run->end - run->first));
        if (block->starts[end - 1] >= builder->edge_ps)
            end = count_before(block, count, builder->edge_ps);
        extend_run(builder, block, at, end, flat);
    }
}

WITH_AVX2 static void add_block_with_avx2(struct lanes_builder *builder, const struct event_block *block, size_t count)
{
    add_block(builder, block, count);
}

void lanes_builder_add(struct lanes_builder *builder, const struct event_block *block, size_t count)
{
    if (system_has_avx2())
        add_block_with_avx2(builder, block, count);
    else
        add_block(builder, block, count);
}

void lanes_builder_note_label(struct lanes_builder *builder, uint32_t id)
{
    struct lanes *lanes = builder->lanes;
    while (lanes->label_bits.count <= id / 64)
        VEC_PUSH(builder->pool, lanes->label_bits, 0);
    lanes->label_bits.items[id / 64] |= (uint64_t)1 << id % 64;
}

struct lanes *lanes_builder_finish(struct lanes_builder *builder)
{
    struct lanes *lanes = builder->lanes;
    /* The top level is the first that has no more runs than one run above it would. */
    for (bool is_top = builder->open[0].end == 0; !is_top; lanes->level_count++) {
        unsigned level = lanes->level_count;
        if (builder->open[level].first < builder->open[level].end)
            close_runs(builder, level);
        is_top = lanes->levels[level].count < RUN_FANOUT || level + 1 == RUN_LEVELS;
    }
    VEC_SHRINK(builder->pool, lanes->packed, sizeof(uint64_t));
    VEC_SHRINK(builder->pool, lanes->levels[0], 0);
    pool_free(builder->scratch);
    return lanes;
}
