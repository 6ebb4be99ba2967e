/* waits.h - the times in which a host waited for input, compiled or communicated. They explain a device's idle time.
 * The lists are built on first use, belong to the host and never change. */
#pragma once

#include "processing/derive/devices.h"

struct waits {
    interval_list input, compile;
    interval_list communication; /* collectives on host threads; empty unless the CPU stands in as the device */
    struct interval_index all;   /* the union of the three */
};

const struct waits *host_waits(const struct host *host);
