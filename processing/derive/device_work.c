#include "processing/derive/device_work.h"

struct work_intervals device_work_intervals(struct pool *pool, const struct device *device)
{
    struct work_intervals intervals = {0};
    EACH_DEVICE_EVENT (event, pool, device)
        if (work_kind_of(event.label) == WORK_COMMUNICATION)
            intervals_append(pool, &intervals.communication, event.start_ps, event.end_ps);
        else if (work_hides_collectives(event.label))
            intervals_append(pool, &intervals.hiding, event.start_ps, event.end_ps);
    return intervals;
}
