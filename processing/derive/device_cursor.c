#include "processing/derive/device_cursor.h"

HOT_INLINE bool starts_sooner(const void *next_starts, uint32_t a, uint32_t b)
{
    int64_t a_ps = ((const int64_t *)next_starts)[a], b_ps = ((const int64_t *)next_starts)[b];
    return a_ps != b_ps ? a_ps < b_ps : a < b;
}

struct device_cursor device_cursor_new(struct pool *pool, const struct device *device)
{
    size_t count = device->tracks.count;
    struct device_cursor cursor = {device, NEW_ARRAY(pool, struct event_cursor, count), NEW_ARRAY(pool, int64_t, count),
                                   NEW_ARRAY(pool, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++) {
        cursor.tracks[i] = events_of(device->tracks.items[i], ANY_TRAITS);
        cursor.next_starts[i] = event_cursor_next_start(&cursor.tracks[i]);
        cursor.heap[i] = i;
        heap_raise(cursor.heap, i, starts_sooner, cursor.next_starts);
    }
    return cursor;
}

/* Restores the heap after the track at its root has advanced. */
HOT_INLINE void restore_heap(struct device_cursor *cursor)
{
    uint32_t root = cursor->heap[0];
    cursor->next_starts[root] = event_cursor_next_start(&cursor->tracks[root]);
    if (cursor->next_starts[root] == INT64_MAX)
        cursor->heap[0] = cursor->heap[--cursor->heap_count];
    if (cursor->heap_count > 1)
        heap_sink(cursor->heap, cursor->heap_count, 0, starts_sooner, cursor->next_starts);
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
