#include "processing/model/lanes.h"

#include "processing/base/sort.h"

/* Nesting is kept exactly down to this depth. Deeper events take whichever lane is free first, which bounds the cost
 * of a track on which a million events overlap. */
enum { NESTED_LANES = 1024, LISTED_LANE = UINT8_MAX };

struct lane_layout {
    struct pool *scratch;
    uint8_t *lane_of; /* the lane of each event; LISTED_LANE stands for the next of `listed_lanes` */
    VEC(uint32_t) listed_lanes;
    VEC(int64_t) deep_ends;  /* for each lane beyond NESTED_LANES, the end of its last event */
    VEC(uint32_t) deep_heap; /* those lanes, with the earliest end on top */
    VEC(uint32_t) counts;    /* the number of events in each lane */
    int64_t busy_ps;
};

static bool ends_sooner(const void *context, uint32_t a, uint32_t b)
{
    const int64_t *ends = context;
    return ends[a] != ends[b] ? ends[a] < ends[b] : a < b;
}

static size_t place_deep(struct lane_layout *layout, int64_t start_ps, int64_t end_ps)
{
    uint32_t deep = (uint32_t)layout->deep_ends.count;
    if (deep > 0 && layout->deep_ends.items[layout->deep_heap.items[0]] <= start_ps) {
        deep = layout->deep_heap.items[0];
        layout->deep_ends.items[deep] = end_ps;
        heap_sink(layout->deep_heap.items, layout->deep_heap.count, 0, ends_sooner, layout->deep_ends.items);
    } else {
        VEC_PUSH(layout->scratch, layout->deep_ends, end_ps);
        VEC_PUSH(layout->scratch, layout->deep_heap, deep);
        heap_raise(layout->deep_heap.items, deep, ends_sooner, layout->deep_ends.items);
    }
    return NESTED_LANES + deep;
}

/* Pops the lanes whose last event is over by `start_ps`. The first three are popped without a branch, because the
 * processor cannot predict how many events end before the next starts. */
HOT_INLINE int64_t *release_lanes(int64_t *top, int64_t start_ps)
{
    size_t one = top[-1] <= start_ps, two = one & (top[-2] <= start_ps), three = two & (top[-3] <= start_ps);
    top -= one + two + three;
    while (UNLIKELY(top[-1] <= start_ps))
        top--;
    return top;
}

/* The first free lane below all open events that contain the new one. This is for an event that overlaps the innermost
 * open event without fitting inside it. */
static size_t first_free_lane(const int64_t *ends, size_t used, int64_t start_ps, int64_t end_ps)
{
    size_t lane = used;
    while (lane > 0 && (ends[lane - 1] < end_ps || ends[lane - 1] <= start_ps))
        lane--;
    while (lane < used && ends[lane] > start_ps)
        lane++;
    return lane;
}

/* Keeps a stack with the end of the last event of each open lane. An event first pops the lanes that are over, and then
 * usually fits inside the innermost open event and takes the next lane. Three sentinels lie below the stack. */
static void assign_lanes(struct lane_layout *layout, const struct track *track)
{
    int64_t stack[3 + NESTED_LANES] = {INT64_MAX, INT64_MAX, INT64_MAX}, *ends = stack + 3, *top = ends;
    int64_t covered_ps = INT64_MIN, busy_ps = 0;
    const int64_t *starts = track->columns.starts;
    struct narrow durations = track->columns.durations;
    uint8_t *lane_of = NULL; /* NULL while there is one lane, so that a flat track touches no pages */
    for (size_t i = 0, count = track->count; i < count; i++) {
        int64_t start_ps = starts[i], end_ps = start_ps + narrow_get(&durations, i);
        busy_ps += MAX(end_ps, covered_ps) - MAX(start_ps, covered_ps);
        covered_ps = MAX(covered_ps, end_ps);
        top = release_lanes(top, start_ps);
        size_t lane = (size_t)(top - ends);
        if (!UNLIKELY(top[-1] < end_ps || lane == NESTED_LANES)) {
            *top++ = end_ps;
        } else if ((lane = first_free_lane(ends, lane, start_ps, end_ps)) == NESTED_LANES) {
            lane = place_deep(layout, start_ps, end_ps);
        } else {
            ends[lane] = end_ps;
            top = MAX(top, ends + lane + 1);
        }
        if (UNLIKELY(lane >= layout->counts.count)) {
            VEC_PUSH(layout->scratch, layout->counts, 0);
            lane_of = lane > 0 ? layout->lane_of : NULL;
        }
        if (UNLIKELY(lane >= LISTED_LANE))
            VEC_PUSH(layout->scratch, layout->listed_lanes, (uint32_t)lane);
        if (lane_of)
            lane_of[i] = (uint8_t)MIN(lane, LISTED_LANE);
        layout->counts.items[lane]++;
    }
    layout->busy_ps = busy_ps;
}

static void allocate_blocks(struct pool *pool, struct lane *lane, size_t count)
{
    for (size_t level = 0; level < BLOCK_LEVELS && (count >>= BLOCK_BITS) > 0; level++)
        lane->blocks[level] = NEW_ARRAY(pool, struct block_summary, count);
}

/* Summarises the block of events that ends at position `end` of the lane. */
HOT_INLINE void summarise_events(const struct track *track, struct lane *lane, size_t end)
{
    bool is_counter = track->role == ROLE_COUNTER;
    struct block_summary sum = is_counter ? COUNTER_SUMMARY_EMPTY : SPAN_SUMMARY_EMPTY;
    for (size_t at = end - BLOCK_EVENTS; at < end; at++) {
        uint32_t index = lane_member(lane, at);
        if (is_counter)
            summary_add_range(&sum, track->columns.values[index], track->columns.values[index]);
        else
            summary_add_span(&sum, index, track_duration(track, index));
    }
    lane->blocks[0][end / BLOCK_EVENTS - 1] = sum;
}

static void summarise_blocks(const struct track *track, struct lane *lane)
{
    bool is_counter = track->role == ROLE_COUNTER;
    size_t count = lane->count >> BLOCK_BITS;
    /* These scattered loads have a loop of their own, so that their cache misses overlap. */
    for (size_t i = 0; i < count; i++)
        lane->blocks[0][i].last_start_ps = track->columns.starts[lane_member(lane, (i + 1) * BLOCK_EVENTS - 1)];
    for (size_t level = 1; level < BLOCK_LEVELS && (count >>= BLOCK_BITS) > 0; level++)
        for (size_t i = 0; i < count; i++) {
            const struct block_summary *parts = lane->blocks[level - 1] + i * BLOCK_EVENTS;
            struct block_summary sum = is_counter ? COUNTER_SUMMARY_EMPTY : SPAN_SUMMARY_EMPTY;
            for (size_t part = 0; part < BLOCK_EVENTS; part++)
                if (is_counter)
                    summary_add_range(&sum, parts[part].least, parts[part].greatest);
                else
                    summary_add_block(&sum, &parts[part]);
            sum.last_start_ps = parts[BLOCK_EVENTS - 1].last_start_ps;
            lane->blocks[level][i] = sum;
        }
}

static void fill_one_lane(struct pool *pool, const struct track *track, struct lane *lane)
{
    lane->count = track->count;
    allocate_blocks(pool, lane, lane->count);
    for (size_t end = BLOCK_EVENTS; end <= lane->count; end += BLOCK_EVENTS)
        summarise_events(track, lane, end);
}

/* Each block is summarised as soon as it is full, while its events are still in the processor's cache. */
static void fill_lanes(struct pool *pool, const struct track *track, const struct lane_layout *layout,
                       struct lanes *lanes)
{
    uint32_t *members = NEW_ARRAY(pool, uint32_t, track->count);
    for (size_t i = 0; i < lanes->count; i++) {
        lanes->items[i].members = members;
        members += layout->counts.items[i];
        allocate_blocks(pool, &lanes->items[i], layout->counts.items[i]);
    }
    for (size_t i = 0, listed = 0; i < track->count; i++) {
        size_t number = layout->lane_of[i];
        if (UNLIKELY(number == LISTED_LANE && listed < layout->listed_lanes.count))
            number = layout->listed_lanes.items[listed++];
        struct lane *lane = &lanes->items[number];
        lane->members[lane->count++] = (uint32_t)i;
        if (lane->count % BLOCK_EVENTS == 0)
            summarise_events(track, lane, lane->count);
    }
}

static void *build_lanes(struct pool *pool, const void *context)
{
    const struct track *track = context;
    struct lane_layout layout = {.scratch = pool_new(pool)};
    if (track->role != ROLE_COUNTER) {
        layout.lane_of = NEW_ARRAY(layout.scratch, uint8_t, track->count);
        assign_lanes(&layout, track);
    }
    struct lanes *lanes = NEW_ARRAY(pool, struct lanes, 1);
    lanes->count = MAX(layout.counts.count, 1);
    lanes->items = NEW_ARRAY(pool, struct lane, lanes->count);
    lanes->busy_ps = layout.busy_ps;
    if (layout.counts.count > 1)
        fill_lanes(pool, track, &layout, lanes);
    else
        fill_one_lane(pool, track, lanes->items);
    for (size_t i = 0; i < lanes->count; i++)
        summarise_blocks(track, &lanes->items[i]);
    pool_free(layout.scratch);
    return lanes;
}

const struct lanes *track_lanes(const struct track *track)
{
    return lazy_get((struct lazy *)&track->lanes, track->pool, build_lanes, track);
}

size_t lane_count_before(const struct track *track, const struct lane *lane, int64_t time_ps)
{
    size_t low = 0, high = lane->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (track->columns.starts[lane_member(lane, middle)] < time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t members_before(const struct lane *lane, uint32_t index)
{
    size_t low = 0, high = lane->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lane_member(lane, middle) < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct lane_position lanes_locate(struct event_ref event)
{
    const struct lanes *lanes = track_lanes(event.track);
    for (size_t number = 0;; number++) {
        const struct lane *lane = &lanes->items[number];
        size_t at = members_before(lane, event.index);
        if (at < lane->count && lane_member(lane, at) == event.index)
            return (struct lane_position){number, at};
    }
}

struct event_ref lanes_parent(struct event_ref event)
{
    const struct track *track = event.track;
    const struct lanes *lanes = track_lanes(track);
    int64_t start_ps = track->columns.starts[event.index], end_ps = track_end(track, event.index);
    struct event_ref parent = {0};
    for (size_t number = 0; number < lanes->count; number++) {
        size_t before = members_before(&lanes->items[number], event.index);
        if (before == 0)
            continue;
        uint32_t index = lane_member(&lanes->items[number], before - 1);
        bool contains = track_end(track, index) >= end_ps && track_end(track, index) > start_ps;
        if (contains && (!parent.track || index > parent.index))
            parent = (struct event_ref){track, index};
    }
    return parent;
}
