/* nesting.h - a walk over a track that gives each event its self time.
 *
 * An event is the child of the one before it that contains it. One that only overlaps is a sibling. Self time is the
 * duration less the union of the children, so it is never negative. Work on a stream does not nest. */
#pragma once

#include "processing/base/sort.h"
#include "processing/model/selection.h"

struct nested_event {
    const struct label *label;
    uint32_t index;
    int64_t total_ps, self_ps;       /* both within the window */
    int64_t drift_ps, self_drift_ps; /* what the device's own clock adds to each */
    int64_t end_ps, covered_to_ps;
};

typedef void nested_fn(void *context, const struct track *track, const struct nested_event *event);

/* Ops cannot cross, but rounded times can make one end just after its parent: by 1 µs at most, and a tenth of its own
 * length. Other spans may really cross. */
HOT_INLINE bool nests_within(const struct label *label, int64_t start_ps, int64_t end_ps, int64_t parent_end_ps)
{
    int64_t over_ps = end_ps - parent_end_ps;
    bool is_op = label->traits & (KIND_BIT(KIND_OP) | KIND_BIT(KIND_OPERATOR));
    return start_ps < parent_end_ps &&
           (over_ps <= 0 || (is_op && over_ps <= 1000000 && over_ps <= (end_ps - start_ps) / 10));
}

/* The part of an event's drift that goes with `inside_ps` of its length. */
HOT_INLINE int64_t drift_within(const struct track *track, size_t index, int64_t inside_ps, int64_t length_ps)
{
    int64_t drift_ps = track_drift(track, index);
    return drift_ps && inside_ps < length_ps ? (int64_t)((wide_t)drift_ps * inside_ps / length_ps) : drift_ps;
}

/* Visits the events that touch `window` and have one of `traits`, children before their parent. */
HOT_INLINE void nesting_walk(struct pool *scratch, const struct track *track, struct interval window, uint32_t traits,
                             nested_fn *visit, void *context)
{
    VEC(struct nested_event) open = {0};
    bool nests = track->role != ROLE_STREAM;
    const struct label *const *labels = track->label_table->all.items;
    for (size_t i = 0, count = lower_bound(track->starts, track->count, window.end_ps); i < count; i++) {
        int64_t start_ps = track->starts[i], end_ps = start_ps + track_duration(track, i);
        const struct label *label = labels[track->labels[i]];
        if (!(label->traits & traits) || !interval_touches(window, start_ps, end_ps))
            continue;
        while (open.count && (!nests || !nests_within(label, start_ps, end_ps, VEC_LAST(open).end_ps)))
            visit(context, track, &open.items[--open.count]);
        int64_t total_ps = interval_overlap(window, start_ps, end_ps);
        int64_t drift_ps = drift_within(track, i, total_ps, end_ps - start_ps);
        if (open.count) {
            struct nested_event *parent = &VEC_LAST(open);
            /* An op that drift squeezed to nothing lies at the start of the next one, but is no part of it. */
            if (end_ps > start_ps || parent->label->activity == ACTIVITY_CONTROL)
                parent->self_drift_ps = MAX(MIN(parent->self_drift_ps - drift_ps, TIME_LIMIT_PS), -TIME_LIMIT_PS);
            parent->self_ps -=
                interval_overlap(window, MAX(start_ps, parent->covered_to_ps), MIN(end_ps, parent->end_ps));
            parent->covered_to_ps = MAX(parent->covered_to_ps, end_ps);
        }
        struct nested_event event = {label, (uint32_t)i, total_ps, total_ps, drift_ps, drift_ps, end_ps, start_ps};
        /* Most events hold no other, and need not wait on the stack. */
        if (i + 1 == count || track->starts[i + 1] >= end_ps)
            visit(context, track, &event);
        else
            VEC_PUSH(scratch, open, event);
    }
    while (open.count)
        visit(context, track, &open.items[--open.count]);
    pool_release(scratch, open.items);
}

/* The self time that the walk gives one event. */
static inline int64_t nesting_self_time(struct event_ref event)
{
    const struct track *track = event.track;
    int64_t end_ps = track_end(track, event.index), covered_to_ps = track->starts[event.index];
    int64_t self_ps = track_duration(track, event.index);
    if (track->role == ROLE_STREAM)
        return self_ps;
    for (size_t i = event.index + 1;
         i < track->count && nests_within(track_label(track, i), track->starts[i], track_end(track, i), end_ps); i++) {
        self_ps -= MAX(MIN(track_end(track, i), end_ps) - MAX(track->starts[i], covered_to_ps), 0);
        covered_to_ps = MAX(covered_to_ps, track_end(track, i));
    }
    return self_ps;
}
