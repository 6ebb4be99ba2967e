/* framework_calls.h - whether an event on the thread that drives the devices is a cost of the framework. */
#pragma once

#include <stdbool.h>

#include "processing/semantics/fact.h"

/* What a thread does while an event is the innermost one. */
enum framework_call {
    FRAMEWORK_CALL_AS_CALLER, /* a range or a detail, which continues what the event around it does */
    FRAMEWORK_CALL_PYTHON,
    FRAMEWORK_CALL_DISPATCH,
    FRAMEWORK_CALL_LAUNCH,
    FRAMEWORK_CALL_WORK,    /* an op computes on this thread */
    FRAMEWORK_CALL_BLOCKED, /* the thread waits, unless an event inside this one says otherwise */
    FRAMEWORK_CALL_FOREIGN, /* neither this nor any event inside it is a cost of the framework, as in loading input */
};

/* With `runs_operators`, the CPU stands in as the device, so an operator does its own work. */
enum framework_call framework_call_of(struct event_texts event, bool runs_operators);
