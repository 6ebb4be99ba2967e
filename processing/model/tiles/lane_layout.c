#include "processing/model/tiles/lane_layout.h"

#include "processing/base/sort.h"

struct lane_layout lane_layout_new(struct pool *scratch)
{
    struct lane_layout layout = {.scratch = scratch, .overlap_end_ps = INT64_MIN};
    VEC_PUSH(scratch, layout.stack, (struct lane_total){.last_end_ps = INT64_MAX});
    VEC_PUSH(scratch, layout.stack, (struct lane_total){.longest_ps = -1, .last_end_ps = INT64_MIN});
    return layout;
}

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

/* The first free lane below all open events that contain the new one. */
static size_t first_free_lane(const struct lane_total *lanes, size_t used, int64_t start_ps, int64_t end_ps)
{
    size_t lane = used;
    while (lane > 0 && (lanes[lane - 1].last_end_ps < end_ps || lanes[lane - 1].last_end_ps <= start_ps))
        lane--;
    while (lane < used && lanes[lane].last_end_ps > start_ps)
        lane++;
    return lane;
}

size_t lane_layout_place(struct lane_layout *layout, int64_t start_ps, int64_t end_ps)
{
    size_t lane = first_free_lane(lane_layout_totals(layout), layout->used, start_ps, end_ps);
    if (lane == NESTED_LANES || layout->stack.items[layout->used].last_end_ps < end_ps)
        layout->overlap_end_ps = MAX(layout->overlap_end_ps, end_ps);
    if (lane == NESTED_LANES)
        return place_deep(layout, start_ps, end_ps);
    if (lane + 1 == layout->stack.count)
        VEC_PUSH(layout->scratch, layout->stack, (struct lane_total){.longest_ps = -1, .lane = (uint32_t)lane});
    layout->used += lane == layout->used;
    return lane;
}
