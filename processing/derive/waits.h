/* waits.h - when a host waited for input, compiled or communicated. Built on first use, then immutable. */
#pragma once

#include "processing/derive/devices.h"

struct waits {
    interval_list input, compile;
    interval_list communication; /* Gloo's collectives, where the CPU stands in as the device */
};

const struct waits *host_waits(const struct host *host);
