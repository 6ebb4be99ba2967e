/* host_activity.h - what a call on a host thread spends its time on, going by its name: waiting for input,
 * compiling, synchronising and so on. */
#pragma once

#include "processing/semantics/event_kind.h"

/* `name` is that of a Python frame, an operator, an annotation or a runtime's own span. */
enum activity activity_of_host_call(const char *name, enum kind kind);
