#include "processing/derive/steps/device_markers.h"

#include "processing/base/sort.h"

/* Reads each device's track of steps. The first call lists the steps. The second call, once they are sorted and
 * `by_device` is allocated, fills `by_device`. */
static void read_step_tracks(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks)
{
    const struct devices *devices = host_devices(host);
    struct map numbers = {0};
    VEC_EACH (mark, marks->all)
        map_number(scratch, &numbers, mark->key);
    VEC_EACH (device, devices->all) {
        const struct track *track =
            device->process->is_auxiliary ? NULL : process_track(host, device->process, ROLE_STEPS);
        struct map seen = {0};
        if (!track)
            continue;
        EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
            struct interval window = event_interval(event);
            if (window.end_ps == window.start_ps || !step_is_plausible(host, window))
                continue;
            const char *name = step_marker_name(pool, event.label);
            uint64_t key = step_marker_key(scratch, &seen, name);
            size_t number = map_number(scratch, &numbers, key);
            if (marks->by_device)
                marks->by_device[number * devices->all.count + device->number] = window;
            else if (number >= marks->all.count)
                VEC_PUSH(pool, marks->all, (struct step_mark){name, key, window});
            struct interval *longest = &marks->all.items[number].window;
            if (window.end_ps - window.start_ps > longest->end_ps - longest->start_ps)
                *longest = window;
        }
    }
}

bool steps_from_device_markers(struct pool *pool, struct pool *scratch, const struct host *host,
                               struct step_marks *marks)
{
    read_step_tracks(pool, scratch, host, marks);
    if (marks->all.count == 0)
        return false;
    VEC_SORT(marks->all, step_marks_compare);
    marks->by_device = NEW_ARRAY(pool, struct interval, marks->all.count * host_devices(host)->all.count);
    read_step_tracks(pool, scratch, host, marks);
    marks->device_timed = true;
    marks->basis = "The Steps line of each device. A step lasts as long as on its slowest device.";
    return true;
}
