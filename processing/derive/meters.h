/* meters.h - a capture's counters of power, temperature, clocks and throttling, grouped into a meter for each device.
 */
#pragma once

#include "processing/model/host.h"
#include "processing/model/power/power_log.h"

struct capture_meter {
    struct meter meter; /* its times are the host's own */
    struct process *process;
};

typedef VEC(struct capture_meter) capture_meters;

/* The meters are built on first use and kept with the host, and never change. */
const capture_meters *host_meters(const struct host *host);
