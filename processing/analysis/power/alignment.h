/* alignment.h - aligns a session's meters with its capture: where their readings lie in the session's time, and which
 * device each one measures. Meters come from power logs and from the capture's own counters. */
#pragma once

#include "processing/analysis/power/log_alignment.h"
#include "processing/derive/devices.h"

struct machine_device {
    const struct session_host *member;
    const struct device *device;
    long ordinal; /* the number that ends its name, or -1 */
};

typedef VEC(struct machine_device) machine_device_list;

/* A meter may be known to measure one of the job's devices without being paired with one, because CUDA_VISIBLE_DEVICES
 * can reorder a job's devices. Then `device` is NULL, and as many meters share the `candidates` as there are of those,
 * so a sum over all of these meters is exact. */
struct aligned_meter {
    const struct meter *meter;
    const struct aligned_log *log; /* NULL for a capture's counters */
    int64_t shift_ns;              /* added to its times to give the session's */
    /* The three pointers below are NULL unless the meter is aligned. */
    const struct session_host *member;
    const struct device *device;    /* also NULL if the meter is not paired with a device */
    struct process *process;        /* under which the timeline shows it */
    uint32_t number;                /* unique within its host, and the same whichever hosts are loaded */
    machine_device_list candidates; /* the devices of which the meter measures one; empty if none is known */
    size_t position;                /* among the meters that share the candidates */
};

struct power_alignment {
    VEC(struct aligned_log) logs;
    VEC(struct aligned_meter) meters;
};

/* The cost depends on the readings during the capture, and not on the length of the logs.
 * The session may have no hosts. */
const struct power_alignment *power_align(struct pool *pool, const struct session *session,
                                          const struct power_inputs *inputs);

static inline bool device_is_accelerator(const struct device *device)
{
    return !device->is_cpu && !device->process->is_auxiliary;
}

/* Whether a log's meter is of one GPU, rather than of a whole machine or of something that the log does not state. */
static inline bool meter_is_of_gpu(const struct aligned_meter *aligned)
{
    return aligned->log && (aligned->log->file.log->tool || aligned->meter->index >= 0);
}

/* Whether all devices that the meter may measure are of the meter's own host. */
static inline bool meter_is_of_one_host(const struct aligned_meter *aligned)
{
    VEC_EACH (each, aligned->candidates)
        if (each->member != aligned->member)
            return false;
    return true;
}

/* The device for which a meter counts in a sum, or NULL. Meters that share their candidates take one each, so the
 * result keeps a device from being counted twice, and must not be shown. */
static inline const struct device *meter_counted_device(const struct aligned_meter *aligned)
{
    return aligned->candidates.count > 1 ? aligned->candidates.items[aligned->position].device : aligned->device;
}

#define POWER_PAIRING_ADVICE "Give --power-devices with the job's CUDA_VISIBLE_DEVICES, or 0,1,… if that was not set."

/* Converts a time of the session to an aligned meter's own time. */
static inline int64_t meter_time_ns(const struct aligned_meter *meter, wide_t session_ps)
{
    return (int64_t)(session_ps / 1000) - meter->shift_ns;
}

/* Names a meter by its log or host and its own name, so the id stays the same when other logs or hosts appear. */
const char *power_meter_id(struct pool *pool, const struct aligned_meter *aligned);

bool selection_has_meter(const struct selection *selection, const struct aligned_meter *meter);

/* Whether the meter is known to measure a selected device, whichever of its candidates that is. */
bool meter_measures_selection(const struct aligned_meter *aligned, const struct selection *selection);

/* Adds a note for each log that overlaps the capture in some time zone, and waits for the user to give the zone. */
void power_ask_for_zones(struct pool *pool, const struct power_alignment *alignment, text_list *notes);
