/* ceilings.h - the peak rates and the memory capacity of a device, with the source of each. A ceiling is for one device
 * of a capture, which on some TPUs and on the MI250 is half a chip. */
#pragma once

#include "processing/analysis/ceilings/ceiling_set.h"
#include "processing/derive/devices.h"
#include "processing/model/measurement.h"
#include "processing/semantics/chips/device_spec.h"

/* What the user knows beyond the capture. A zeroed struct adds nothing. */
struct ceiling_inputs {
    const struct chip *chip;     /* treat every accelerator as this chip; or NULL */
    double peaks[CEILING_COUNT]; /* 0 where not overridden */
    bool prefers_measured;
    report_list reports;
};

/* What the capture states about the device that a process stands for. */
struct device_spec process_device_spec(const struct process *process);

/* This takes microseconds plus a pass over the reports, so call it once for each device, not for each op. */
const struct ceilings *device_ceilings(struct pool *pool, const struct ceiling_inputs *inputs,
                                       const struct devices *devices, const struct device *device);
