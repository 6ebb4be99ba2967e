/* time.h - the rules for findings on waits for input and for the compiler, slow steps and lost events. */
#pragma once

#include "processing/findings/context.h"

finding_check check_input_wait;
finding_check check_compiling;
finding_check check_slow_steps;
finding_check check_dropped_events;
