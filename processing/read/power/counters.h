/* counters.h - which counters of a capture tell of power, temperature, clocks and throttling. */
#pragma once

#include "processing/model/host.h"

/* Sets the `gauge` of those tracks. */
void power_mark_counters(struct host *host);
