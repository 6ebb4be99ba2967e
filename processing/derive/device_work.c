#include "processing/derive/device_work.h"

struct work_rules device_work_rules(const struct device *device)
{
    struct work_rules rules = {0};
    if (!device->host)
        return rules;
    if (device->traits & KIND_BIT(KIND_OP)) {
        const struct thread_pool_times *pool_times = host_thread_pool_times(device->host);
        rules.pool_times = pool_times->by_event.count ? pool_times : NULL;
    } else {
        VEC_EACH (track, device->tracks)
            if ((*track)->stats.traits & PAUSE_BITS)
                rules.pauses = host_operator_pauses(device->host);
    }
    return rules;
}

struct event device_work_next_between_pauses(struct device_work_cursor *cursor)
{
    const struct operator_pauses *pauses = cursor->rules.pauses;
    for (struct event event; !cursor->ahead.label && device_cursor_next(&cursor->events, &event);) {
        int64_t pause_ps = pauses_next_start(&pauses->by_track[event.ref.track->number].all, event.start_ps);
        event.end_ps = MIN(event.end_ps, pause_ps);
        if (pause_ps > event.start_ps && !(event.label->traits & PAUSE_BITS))
            cursor->ahead = event;
    }
    struct event next = cursor->ahead;
    if (cursor->next_resumed < pauses->resumed.count &&
        (!next.label || pauses->resumed.items[cursor->next_resumed].start_ps <= next.start_ps))
        return pauses->resumed.items[cursor->next_resumed++];
    cursor->ahead.label = NULL;
    return next;
}

struct work_intervals device_work_intervals(struct pool *pool, const struct device *device)
{
    struct work_intervals intervals = {0};
    EACH_DEVICE_WORK (event, pool, device)
        if (work_kind_of(event.label) == WORK_COMMUNICATION)
            intervals_append(pool, &intervals.communication, event.start_ps, event.end_ps);
        else if (work_hides_collectives(event.label))
            intervals_append(pool, &intervals.hiding, event.start_ps, event.end_ps);
    return intervals;
}
