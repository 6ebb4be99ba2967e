/* alignment.h - aligns a session's meters with its capture: where their readings lie in the session's time, and which
 * device each one measures. Meters come from power logs and from the capture's own counters. */
#pragma once

#include "processing/analysis/power/log_alignment.h"
#include "processing/derive/devices.h"

struct aligned_meter {
    const struct meter *meter;
    const struct aligned_log *log; /* NULL for a capture's counters */
    int64_t shift_ns;              /* added to its times to give the session's */
    /* The three pointers below are NULL unless the meter is aligned. */
    const struct session_host *member;
    const struct device *device; /* also NULL if the meter is not matched to a device */
    struct process *process;     /* under which the timeline shows it */
    uint32_t number;             /* unique within its host, and the same whichever hosts are loaded */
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

/* Converts a time of the session to an aligned meter's own time. */
static inline int64_t meter_time_ns(const struct aligned_meter *meter, wide_t session_ps)
{
    return (int64_t)(session_ps / 1000) - meter->shift_ns;
}

/* Names a meter by its log or host and its own name, so the id stays the same when other logs or hosts appear. */
const char *power_meter_id(struct pool *pool, const struct aligned_meter *aligned);

bool selection_has_meter(const struct selection *selection, const struct aligned_meter *meter);

/* Adds a note for each log that overlaps the capture in some time zone, and waits for the user to give the zone. */
void power_ask_for_zones(struct pool *pool, const struct power_alignment *alignment, text_list *notes);
