/* devices.h - which tracks of a host do the work, and which threads drive that work.
 *
 * A device is an accelerator that ran something. Where XLA ran ops on host threads, each of XLA's CPU devices is a
 * device too. If the host has neither, the CPU stands in as the device, and the framework's operators are its
 * events. The CPU does not stand in for an accelerator whose work is missing from the file, because the operators
 * then show only the time of launching.
 *
 * The list is built on first use, belongs to the host and never changes. */
#pragma once

#include "processing/model/cursor.h"
#include "processing/model/selection.h"

struct device {
    const char *name, *model;
    const struct process *process; /* made up for a CPU device, which has none in the file */
    const struct host *host;       /* set for a CPU device that has tracks */
    bool is_cpu;
    track_vec tracks;    /* the tracks that hold its events */
    uint32_t traits;     /* its events have one of these KIND_BIT bits */
    const char *ordinal; /* unless NULL, its events also have this FACT_DEVICE */
    uint32_t number;     /* its position in `all` */
};

struct devices {
    VEC(struct device) all;
    track_vec lead_threads; /* the few threads that run the user's program, the main one first */
    bool lacks_kernels;     /* the work ran on an accelerator, of which the file holds nothing */
    bool runs_operators;    /* the CPU stands in as the device */
};

const struct devices *host_devices(const struct host *host);

static inline bool devices_have_accelerator(const struct devices *devices)
{
    return devices->all.count && !devices->all.items[0].is_cpu;
}

/* Whether an event on one of the device's tracks is the device's own. CPU devices share their threads with each
 * other and with events that are not ops. */
static inline bool device_runs(const struct device *device, const struct label *label)
{
    return (label->traits & device->traits) &&
           (!device->ordinal || text_is(label->facts[FACT_DEVICE], device->ordinal));
}

/* Whether the track holds the device's work, or anything else that an accelerator recorded. */
static inline bool device_owns_track(const struct device *device, const struct track *track)
{
    VEC_EACH (own, device->tracks)
        if (*own == track)
            return true;
    return !device->is_cpu && device->process == track->process;
}

static inline bool selection_has_device(const struct selection *selection, const struct device *device)
{
    const struct selected_tracks *tracks = selection->tracks;
    return (!selection->device || text_is(selection->device, device->name)) &&
           (!tracks || !map_get(&tracks->left_out_devices, (uintptr_t)device));
}

/* For counters and allocators, which know their device only by name. `name` is NULL for those of the host itself. */
static inline bool selection_has_device_named(const struct selection *selection, const struct host *host,
                                              const char *name)
{
    if (!selection_narrows_devices(selection))
        return true;
    VEC_EACH (device, host_devices(host)->all)
        if (name && text_is(device->name, name) && selection_has_device(selection, device))
            return true;
    return false;
}
