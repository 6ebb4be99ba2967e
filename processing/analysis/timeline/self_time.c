#include "processing/analysis/timeline/self_time.h"

/* The time in both the window and the span at which the stream does no work. */
static int64_t idle_time_ps(const struct interval_index *work, struct interval window, int64_t start_ps, int64_t end_ps)
{
    struct interval both = {MAX(start_ps, window.start_ps), MIN(end_ps, window.end_ps)};
    return both.start_ps < both.end_ps ? interval_length(both) - interval_index_length_within(work, both) : 0;
}

void stream_ranges_walk(struct pool *scratch, const struct track *stream, struct interval window, nested_fn *visit,
                        void *context)
{
    struct pool *pool = pool_new(scratch);
    interval_list busy = {0};
    EACH_EVENT (event, events_touching(stream, window, DEVICE_WORK_BITS))
        intervals_append(pool, &busy, event.start_ps, event.end_ps);
    struct interval_index work = interval_index_new(pool, busy);

    VEC(struct nested_event) open = {0};
    EACH_EVENT (event, events_touching(stream, window, STREAM_RANGE_BITS)) {
        while (open.count && !nests_within(event, VEC_LAST(open).event.end_ps))
            visit(context, &open.items[--open.count]);
        if (open.count) {
            struct nested_event *parent = &VEC_LAST(open);
            parent->self_ps -= idle_time_ps(&work, window, MAX(event.start_ps, parent->covered_to_ps), event.end_ps);
            parent->covered_to_ps = MAX(parent->covered_to_ps, event.end_ps);
        }
        struct nested_event range = nested_event_new(event, window);
        range.self_ps = idle_time_ps(&work, window, event.start_ps, event.end_ps);
        VEC_PUSH(pool, open, range);
    }
    while (open.count)
        visit(context, &open.items[--open.count]);
    pool_free(pool);
}

static void keep_wanted_range(void *context, const struct nested_event *range)
{
    struct nested_event *wanted = context;
    if (range->event.ref.index == wanted->event.ref.index)
        wanted->self_ps = range->self_ps;
}

int64_t event_self_time(struct pool *scratch, struct event_ref event)
{
    struct nested_event wanted = {.event = event_get(event)};
    if (event.track->role != ROLE_STREAM || !(wanted.event.label->traits & STREAM_RANGE_BITS))
        return nesting_self_time(event);
    stream_ranges_walk(scratch, event.track, event_interval(wanted.event), keep_wanted_range, &wanted);
    return wanted.self_ps;
}
