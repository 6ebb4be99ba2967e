/* meters.h - the counters of a capture that tell of power, temperature, clocks and throttling, grouped by device. */
#pragma once

#include "processing/model/host.h"
#include "processing/model/power_log.h"

struct capture_meter {
    struct meter meter; /* its times are the host's own */
    struct process *process;
};

typedef VEC(struct capture_meter) capture_meters;

/* Built on first use, then immutable. */
const capture_meters *host_meters(const struct host *host);
