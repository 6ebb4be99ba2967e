/* idle.h - the rules for findings on idle time that is no wait for input, for the compiler or for a collective. */
#pragma once

#include "processing/findings/context.h"

finding_check check_profiler_overhead;
finding_check check_graph_capture;
finding_check check_device_idle;
finding_check check_host_sync;
