/* devices.h - which tracks of a host do the work, and which threads drive it.
 *
 * A device is an accelerator that ran something. Where XLA ran ops on host threads, each of its CPU devices is one. If
 * neither holds, the CPU is the device, and its work is the framework's operators. */
#pragma once

#include "processing/model/cursor.h"
#include "processing/model/selection.h"

typedef VEC(const struct track *) track_vec;

struct device {
    const char *name, *model;
    const struct process *process; /* a CPU device gets one of its own, which is not in the file */
    bool is_cpu;
    track_vec tracks;    /* those that hold its work */
    uint32_t traits;     /* its work is the events with one of these... */
    const char *ordinal; /* ...and, unless NULL, with this FACT_DEVICE */
    uint32_t number;
};

struct devices {
    VEC(struct device) all;
    track_vec lead_threads; /* a few at most, the main one first */
    bool runs_operators;    /* the CPU stands in as the device */
};

const struct devices *host_devices(const struct host *host);

static inline bool device_runs(const struct device *device, const struct label *label)
{
    return (label->traits & device->traits) &&
           (!device->ordinal || text_is(label->facts[FACT_DEVICE], device->ordinal));
}

static inline bool selection_has_device(const struct selection *selection, const struct device *device)
{
    return !selection->device || text_is(selection->device, device->name);
}

/* Walks a device's work in time order across its tracks. Start it with work_cursor_init(). */
struct work_cursor {
    const struct device *device;
    uint32_t *positions, *heap; /* by track; the heap holds the tracks that have events left */
    size_t live;
};

void work_cursor_init(struct work_cursor *cursor, struct pool *pool, const struct device *device);
bool work_cursor_merge(struct work_cursor *cursor, struct event_ref *event);

HOT_INLINE bool work_cursor_next(struct work_cursor *cursor, struct event_ref *event)
{
    if (cursor->live != 1)
        return work_cursor_merge(cursor, event);
    uint32_t number = cursor->heap[0], *position = &cursor->positions[number];
    const struct track *track = cursor->device->tracks.items[number];
    while (*position < track->count) {
        *event = (struct event_ref){track, (*position)++};
        if (device_runs(cursor->device, event_at(track, event->index).label))
            return true;
    }
    return false;
}
