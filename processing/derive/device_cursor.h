/* device_cursor.h - reads the events that a device ran, in order of start, across all of the device's tracks.
 *
 * Events that start together come in the order of their tracks. An event costs a heap operation while several tracks
 * have events left, and no more than with a plain cursor once only one has. */
#pragma once

#include "processing/derive/devices.h"
#include "processing/model/cursor.h"

struct device_cursor {
    const struct device *device;
    struct event_cursor *tracks; /* one for each of the device's tracks */
    int64_t *next_starts;        /* of each of those cursors */
    uint32_t *heap;              /* the tracks that have events left, soonest first */
    size_t heap_count;
};

/* The cursor refers to `device`, and its arrays live in `pool`. */
struct device_cursor device_cursor_new(struct pool *pool, const struct device *device);

/* Moves past the events that start before `time_ps`. Returns the next start on any of the tracks, or INT64_MAX. */
int64_t device_cursor_seek(struct device_cursor *cursor, int64_t time_ps);

/* The part of device_cursor_next() that is not inlined. The result has no track if no event is left. */
struct event_ref device_cursor_pop(struct device_cursor *cursor);

/* Fills `event` with the next event, or returns false if none is left. */
HOT_INLINE bool device_cursor_next(struct device_cursor *cursor, struct event *event)
{
    if (cursor->heap_count != 1) {
        struct event_ref ref = device_cursor_pop(cursor);
        if (!ref.track)
            return false;
        *event = event_get(ref);
        return true;
    }
    struct event_cursor *track = &cursor->tracks[cursor->heap[0]];
    while (event_cursor_next(track, event))
        if (device_runs(cursor->device, event->label))
            return true;
    return false;
}

/* Loops `name`, a struct event, over the events that a device ran. `break` and `continue` work as in any loop. */
#define EACH_DEVICE_EVENT(name, pool, of_device)                                                                       \
    for (struct device_cursor name##_cursor = device_cursor_new(pool, of_device); name##_cursor.device;                \
         name##_cursor.device = NULL)                                                                                  \
        for (struct event name; device_cursor_next(&name##_cursor, &name);)
