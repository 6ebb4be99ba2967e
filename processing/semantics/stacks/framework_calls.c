#include "processing/semantics/stacks/framework_calls.h"

#include "processing/semantics/host/blocking_calls.h"
#include "processing/semantics/host/compiled_regions.h"
#include "processing/semantics/host/overhead_names.h"
#include "processing/semantics/stacks/operations.h"

static bool is_foreign(struct event_texts event, bool runs_operators)
{
    enum activity activity = event.activity;
    return activity == ACTIVITY_INPUT || activity == ACTIVITY_COMPILE || activity == ACTIVITY_SYNC ||
           activity == ACTIVITY_PROFILER || activity == ACTIVITY_COPY ||
           (activity == ACTIVITY_COMMUNICATION && runs_operators) ||
           overhead_event_from_name("", event.name) == OVERHEAD_EVENT_PROFILER ||
           /* JAX waits for an array's value in these. */
           text_starts(event.name, "np.asarray(jax.Array)") ||
           (event.kind == KIND_PYTHON && text_starts(event.name, "$array.py:") &&
            text_ends_any_case(event.name, " _value"));
}

enum framework_call framework_call_of(struct event_texts event, bool runs_operators)
{
    if (event.kind == KIND_OP)
        return FRAMEWORK_CALL_WORK;
    if (is_foreign(event, runs_operators))
        return FRAMEWORK_CALL_FOREIGN;
    if (event.kind == KIND_LAUNCH)
        return FRAMEWORK_CALL_LAUNCH;
    if (event.kind == KIND_OPERATOR)
        return !runs_operators || operator_only_dispatches(event.name) ? FRAMEWORK_CALL_DISPATCH : FRAMEWORK_CALL_WORK;
    if (event.activity == ACTIVITY_LAUNCH)
        return jitted_function_name(event.name).size ? FRAMEWORK_CALL_DISPATCH : FRAMEWORK_CALL_LAUNCH;
    if (event.kind != KIND_STEP && thread_call_from_name(event.name) != THREAD_CALL_OTHER)
        return FRAMEWORK_CALL_BLOCKED;
    return event.kind == KIND_PYTHON ? FRAMEWORK_CALL_PYTHON : FRAMEWORK_CALL_AS_CALLER;
}
