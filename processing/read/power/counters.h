/* counters.h - finds the counters of a capture that measure power, temperature, clocks and throttling. */
#pragma once

#include "processing/model/host.h"

/* Sets `gauge` on each such counter track of the host. */
void power_mark_counters(struct host *host);
