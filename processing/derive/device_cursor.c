#include "processing/derive/device_cursor.h"

static bool starts_sooner(const void *tracks, uint32_t a, uint32_t b)
{
    int64_t a_ps = event_cursor_next_start((const struct event_cursor *)tracks + a);
    int64_t b_ps = event_cursor_next_start((const struct event_cursor *)tracks + b);
    return a_ps != b_ps ? a_ps < b_ps : a < b;
}

struct device_cursor device_cursor_new(struct pool *pool, const struct device *device)
{
    size_t count = device->tracks.count;
    struct device_cursor cursor = {device, NEW_ARRAY(pool, struct event_cursor, count),
                                   NEW_ARRAY(pool, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++) {
        cursor.tracks[i] = events_of(device->tracks.items[i], ANY_TRAITS);
        cursor.heap[i] = i;
        heap_raise(cursor.heap, i, starts_sooner, cursor.tracks);
    }
    return cursor;
}

/* Restores the heap after the track at its root has advanced. */
HOT_INLINE void restore_heap(struct device_cursor *cursor)
{
    if (event_cursor_next_start(&cursor->tracks[cursor->heap[0]]) == INT64_MAX)
        cursor->heap[0] = cursor->heap[--cursor->heap_count];
    if (cursor->heap_count > 1)
        heap_sink(cursor->heap, cursor->heap_count, 0, starts_sooner, cursor->tracks);
}

int64_t device_cursor_seek(struct device_cursor *cursor, int64_t time_ps)
{
    while (cursor->heap_count > 0) {
        struct event_cursor *track = &cursor->tracks[cursor->heap[0]];
        if (event_cursor_next_start(track) >= time_ps)
            return event_cursor_next_start(track);
        event_cursor_seek(track, time_ps);
        restore_heap(cursor);
    }
    return INT64_MAX;
}

struct event_ref device_cursor_pop(struct device_cursor *cursor)
{
    for (struct event event; cursor->heap_count > 0 && event_cursor_next(&cursor->tracks[cursor->heap[0]], &event);) {
        restore_heap(cursor);
        if (device_runs(cursor->device, event.label))
            return event.ref;
    }
    return (struct event_ref){0};
}
