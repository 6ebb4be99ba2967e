#include "processing/analysis/time/queued_work.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_cursor.h"

struct queued_work_cursor {
    const struct host *host;
    struct device streams; /* stands for the streams of all the devices */
    struct device_cursor cursor;
    int64_t asked_ps; /* the end of the previous gap, whose answer is `was_queued` */
    bool was_queued;
};

struct queued_work_cursor *queued_work_cursor_new(struct pool *pool, const struct host_time_breakdown *breakdown)
{
    struct queued_work_cursor *queue = NEW(pool, struct queued_work_cursor);
    *queue = (struct queued_work_cursor){
        .host = breakdown->member->host, .streams = {.traits = UINT32_MAX}, .asked_ps = INT64_MIN};
    for (size_t i = 0; i < breakdown->device_count; i++)
        VEC_EACH (track, breakdown->devices[i].device->tracks)
            if ((*track)->role == ROLE_STREAM)
                VEC_PUSH(pool, queue->streams.tracks, *track);
    queue->cursor = device_cursor_new(pool, &queue->streams);
    return queue;
}

bool gap_was_queued(struct queued_work_cursor *queue, struct interval gap)
{
    if (gap.end_ps == queue->asked_ps)
        return queue->was_queued;
    const struct launch *launch = NULL;
    for (struct event event; !launch && device_cursor_seek(&queue->cursor, gap.end_ps) == gap.end_ps &&
                             device_cursor_next(&queue->cursor, &event);)
        launch = attribution_launch(host_attribution(queue->host), event.ref);
    queue->asked_ps = gap.end_ps;
    queue->was_queued = launch && event_get(launch->event).end_ps <= gap.start_ps;
    return queue->was_queued;
}
