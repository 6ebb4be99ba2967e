#include "processing/model/tiles/lane_layout.h"

#include "processing/base/sort.h"

struct lane_layout *lane_layout_new(struct pool *scratch)
{
    struct lane_layout *layout = NEW(scratch, struct lane_layout);
    layout->scratch = scratch;
    for (size_t i = 0; i < STACK_SENTINELS; i++)
        layout->stack[i] = INT64_MAX;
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

void lane_layout_place(struct lane_layout *layout, const int64_t *starts, const int64_t *ends, size_t count,
                       uint32_t *lanes)
{
    int64_t *bottom = layout->stack + STACK_SENTINELS, *top = bottom + layout->open_count;
    for (size_t i = 0; i < count; i++) {
        int64_t start_ps = starts[i], end_ps = ends[i];
        top = release_lanes(top, start_ps);
        size_t lane = (size_t)(top - bottom);
        if (!UNLIKELY(top[-1] < end_ps || lane == NESTED_LANES)) {
            *top++ = end_ps;
        } else if ((lane = first_free_lane(bottom, lane, start_ps, end_ps)) == NESTED_LANES) {
            lane = place_deep(layout, start_ps, end_ps);
        } else {
            bottom[lane] = end_ps;
            top = MAX(top, bottom + lane + 1);
        }
        lanes[i] = (uint32_t)lane;
    }
    layout->open_count = (size_t)(top - bottom);
}
