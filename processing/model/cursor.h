/* cursor.h - the only way in which code above the model reads events.
 *
 * A cursor yields the events of one track in the track's order: by start, then longest first. Callers see a
 * `struct event` and never the storage behind it, so that storage can change without touching an analysis.
 *
 * A cursor is a small value that allocates nothing. Copy it to look ahead. Its steps are inlined, and members of the
 * event that the caller ignores are never loaded. If a track's events are in its file, reading one fails with
 * ERR_CHANGED when the file has been overwritten. */
#pragma once

#include "processing/base/interval.h"
#include "processing/base/sort.h"
#include "processing/model/track.h"

/* A span or an instant. Times are from the host's origin. */
struct event {
    struct event_ref ref; /* what to keep in order to find the event again */
    const struct label *label;
    int64_t start_ps, end_ps;
};

/* Reads one event. That may decode the block of 64 around it, so read events in order where the order is free. */
HOT_INLINE struct event event_at(const struct track *track, size_t index)
{
    struct event_ref ref = {track, (uint32_t)index};
    if (track_is_in_blocks(track)) {
        const struct event_block *block = track_block_of(track, index);
        size_t at = index % BLOCK_EVENTS;
        return (struct event){ref, track->label_table->all.items[block->labels[at]], block->starts[at],
                              block->ends[at]};
    }
    return (struct event){ref, track_label(track, index), track_start(track, index), track_end(track, index)};
}

HOT_INLINE struct event event_get(struct event_ref ref)
{
    return event_at(ref.track, ref.index);
}

HOT_INLINE int64_t event_duration(struct event event)
{
    return event.end_ps - event.start_ps;
}

HOT_INLINE struct interval event_interval(struct event event)
{
    return (struct interval){event.start_ps, event.end_ps};
}

/* The id of the event's label, for tables that are indexed by it. */
HOT_INLINE uint32_t event_label_id(struct event event)
{
    return event.label->id;
}

/* 1 + the event's correlation id, sequence number or run id; 0 if it has none. */
HOT_INLINE uint64_t event_tag(struct event event)
{
    return track_tag(event.ref.track, event.ref.index);
}

/* What to add to the event's duration to get its duration by the device's own clock. */
HOT_INLINE int64_t event_drift(struct event event)
{
    return track_drift(event.ref.track, event.ref.index);
}

/* Whether any event of the track can have a tag, so that a caller may skip the track. */
static inline bool track_has_tags(const struct track *track)
{
    return track->columns.tags.cells != NULL || track->blocks.has_tags;
}

/* How many events or samples start before `time_ps`, which is also the index of the first that does not. */
size_t track_count_before(const struct track *track, int64_t time_ps);

/* The first index from `index` on of an event that ends at `time_ps` or later, or the track's count. */
size_t track_skip_ended(const struct track *track, size_t index, int64_t time_ps);

/* From `index`, at which a block begins, passes the blocks that are known to have none of `traits`. Stops at `end`. */
size_t track_skip_blocks_without(const struct track *track, size_t index, size_t end, uint32_t traits);

/* The innermost event that contains `event` on its track, or none. */
struct event_ref event_parent(struct event_ref event);

/* As a cursor's `traits`, this keeps every event. */
#define ANY_TRAITS UINT32_MAX

struct event_cursor {
    const struct track *track;
    size_t next, end;    /* the indices that are left */
    uint32_t traits;     /* only events whose label has one of these KIND_BIT or ACTIVITY_BIT bits */
    int64_t reaching_ps; /* events that are over by this time are skipped */
};

/* The events with indices from `first` up to `end`. */
HOT_INLINE struct event_cursor events_between(const struct track *track, size_t first, size_t end, uint32_t traits)
{
    return (struct event_cursor){track, first, end, traits, INT64_MIN};
}

HOT_INLINE struct event_cursor events_of(const struct track *track, uint32_t traits)
{
    return events_between(track, 0, track->count, traits);
}

HOT_INLINE struct event_cursor events_starting_in(const struct track *track, struct interval window, uint32_t traits)
{
    return events_between(track, track_count_before(track, window.start_ps), track_count_before(track, window.end_ps),
                          traits);
}

/* The events for which interval_touches() holds. Of the events before the window, the cursor reads only the blocks
 * that hold one that reaches into it. */
HOT_INLINE struct event_cursor events_touching(const struct track *track, struct interval window, uint32_t traits)
{
    return (struct event_cursor){track, track_skip_ended(track, 0, window.start_ps),
                                 track_count_before(track, window.end_ps), traits, window.start_ps};
}

/* The spans that have begun by `time_ps` and end after it, and the instants at that time, outermost first. */
HOT_INLINE struct event_cursor events_open_at(const struct track *track, int64_t time_ps)
{
    return events_touching(track, (struct interval){time_ps, time_ps + 1}, ANY_TRAITS);
}

/* Fills `event` with the next event, or returns false if none is left. */
HOT_INLINE bool event_cursor_next(struct event_cursor *cursor, struct event *event)
{
    while (cursor->next < cursor->end) {
        *event = event_at(cursor->track, cursor->next++);
        if (UNLIKELY(event->start_ps < cursor->reaching_ps && event->end_ps <= cursor->reaching_ps)) {
            cursor->next = track_skip_ended(cursor->track, cursor->next, cursor->reaching_ps);
        } else if (cursor->traits == ANY_TRAITS || event->label->traits & cursor->traits) {
            return true;
        } else if (cursor->next % BLOCK_EVENTS == 0) {
            cursor->next = track_skip_blocks_without(cursor->track, cursor->next, cursor->end, cursor->traits);
        }
    }
    return false;
}

/* The start of the next event, whether or not the cursor would yield that event; INT64_MAX if none is left. */
HOT_INLINE int64_t event_cursor_next_start(const struct event_cursor *cursor)
{
    return cursor->next < cursor->end ? track_start(cursor->track, cursor->next) : INT64_MAX;
}

/* Moves past the events that start before `time_ps`. The cost is the logarithm of the distance moved. */
void event_cursor_seek(struct event_cursor *cursor, int64_t time_ps);

/* Moves past the events whose label ids are flagged in `unwanted`, much faster than reading them would. */
void event_cursor_skip_labels(struct event_cursor *cursor, const bool *unwanted);

/* Loops `event`, a struct event, over what a cursor yields. `break` and `continue` work as in any loop. */
#define EACH_EVENT(name, ...)                                                                                          \
    for (struct event_cursor name##_cursor = (__VA_ARGS__); name##_cursor.track; name##_cursor.track = NULL)           \
        for (struct event name; event_cursor_next(&name##_cursor, &name);)

/* A sample of a track of ROLE_COUNTER, which has these instead of events. */
struct counter_point {
    int64_t time_ps;
    double value;
};

HOT_INLINE struct counter_point counter_point_at(const struct track *counter, size_t index)
{
    return (struct counter_point){counter->columns.starts[index], track_sample_value(counter, index)};
}
