/* nesting.h - a pass over a track that gives each event its self time.
 *
 * An event is the child of the latest earlier event that contains it. An event that only overlaps another is that
 * event's sibling. Self time is the duration less the union of the children, so it is never negative. Work on a stream
 * does not nest.
 *
 * The pass is inlined into its caller together with the visitor, because it is the inner loop of every table of ops. */
#pragma once

#include "processing/model/cursor.h"
#include "processing/model/selection.h"

struct nested_event {
    struct event event;
    int64_t total_ps, self_ps;       /* both within the window */
    int64_t drift_ps, self_drift_ps; /* what the device's own clock adds to the total and to the self time */
    int64_t covered_to_ps;           /* the latest end of the children so far */
};

typedef void nested_fn(void *context, const struct nested_event *nested);

/* Whether an event is inside an earlier one that ends at `parent_end_ps`. Ops cannot cross, but rounded times can make
 * an op end just after its parent: by 1 µs at most, and by a tenth of its own length. Other spans may really cross. */
HOT_INLINE bool nests_within(struct event event, int64_t parent_end_ps)
{
    int64_t over_ps = event.end_ps - parent_end_ps;
    bool is_op = event.label->traits & (KIND_BIT(KIND_OP) | KIND_BIT(KIND_OPERATOR));
    return event.start_ps < parent_end_ps &&
           (over_ps <= 0 || (is_op && over_ps <= 1000000 && over_ps <= event_duration(event) / 10));
}

/* Cuts an event and its drift to a window, as if the event had no children. */
HOT_INLINE struct nested_event nested_event_new(struct event event, struct interval window)
{
    int64_t total_ps = interval_overlap(window, event.start_ps, event.end_ps), drift_ps = event_drift(event);
    if (drift_ps && total_ps < event_duration(event))
        drift_ps = (int64_t)((wide_t)drift_ps * total_ps / event_duration(event));
    return (struct nested_event){event, total_ps, total_ps, drift_ps, drift_ps, event.start_ps};
}

/* Adds two drifts, and keeps the sum within the range in which times can be added without overflow. */
HOT_INLINE int64_t drift_add(int64_t a_ps, int64_t b_ps)
{
    return MAX(MIN(a_ps + b_ps, TIME_LIMIT_PS), -TIME_LIMIT_PS);
}

/* Visits the events that touch `window` and have one of `traits`, children before their parent. */
HOT_INLINE void nesting_walk(struct pool *scratch, const struct track *track, struct interval window, uint32_t traits,
                             nested_fn *visit, void *context)
{
    VEC(struct nested_event) open = {0};
    bool nests = track->role != ROLE_STREAM;
    struct event_cursor cursor = events_touching(track, window, traits);
    for (struct event event; event_cursor_next(&cursor, &event);) {
        while (open.count && (!nests || !nests_within(event, VEC_LAST(open).event.end_ps)))
            visit(context, &open.items[--open.count]);
        struct nested_event nested = nested_event_new(event, window);
        if (open.count) {
            struct nested_event *parent = &VEC_LAST(open);
            /* An op that drift squeezed to nothing lies at the start of the next op, but is no part of that op. */
            if (event_duration(event) > 0 || parent->event.label->activity == ACTIVITY_CONTROL)
                parent->self_drift_ps = drift_add(parent->self_drift_ps, -nested.drift_ps);
            parent->self_ps -= interval_overlap(window, MAX(event.start_ps, parent->covered_to_ps),
                                                MIN(event.end_ps, parent->event.end_ps));
            parent->covered_to_ps = MAX(parent->covered_to_ps, event.end_ps);
        }
        /* Most events hold no other event, and need not wait on the stack. */
        if (event_cursor_next_start(&cursor) >= event.end_ps)
            visit(context, &nested);
        else
            VEC_PUSH(scratch, open, nested);
    }
    while (open.count)
        visit(context, &open.items[--open.count]);
    pool_release(scratch, open.items);
}

/* The self time that nesting_walk() gives one event. The cost follows the number of events inside it. */
static inline int64_t nesting_self_time(struct event_ref ref)
{
    struct event parent = event_get(ref);
    int64_t self_ps = event_duration(parent), covered_to_ps = parent.start_ps;
    if (ref.track->role == ROLE_STREAM)
        return self_ps;
    EACH_EVENT (event, events_between(ref.track, ref.index + 1, ref.track->count, ANY_TRAITS)) {
        if (!nests_within(event, parent.end_ps))
            break;
        self_ps -= interval_overlap((struct interval){covered_to_ps, parent.end_ps}, event.start_ps, event.end_ps);
        covered_to_ps = MAX(covered_to_ps, event.end_ps);
    }
    return self_ps;
}
