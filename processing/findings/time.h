/* time.h - the rules for findings on time in which the devices waited, slow steps and lost events. */
#pragma once

#include "processing/findings/context.h"

finding_check check_input_wait;
finding_check check_compiling;
finding_check check_slow_steps;
finding_check check_device_idle;
finding_check check_host_sync;
finding_check check_dropped_events;
