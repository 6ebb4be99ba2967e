/* time.h - the rules for findings on waits for input and for the compiler, slow steps and lost events. */
#pragma once

#include "processing/findings/context.h"

finding_check check_input_wait;
finding_check check_compiling;
finding_check check_slow_steps;
finding_check check_dropped_events;

/* The two reasons for the finding `dropped_events`. With either, the busy time is a lower bound. */
struct missing_events {
    bool has_unrecorded_time; /* which is neither busy nor idle, so the idle time may be higher */
    bool lacks_kernels;       /* whose time counts as idle, so the idle time may be lower */
};

struct missing_events missing_events_find(struct reduction *reduction, struct time_breakdown *breakdown);
