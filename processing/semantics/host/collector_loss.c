#include "processing/semantics/host/collector_loss.h"

#include "processing/semantics/name_match.h"

bool collector_message_reports_loss(const char *message)
{
    return name_has_any_case(message, NAME_LIST("dropped", "dropping", "overflow", "buffer count", "too many",
                                                "stopped early", "buffer is full", "truncated", "max number of"));
}

enum loss_marker loss_marker_from_name(const char *name)
{
    if (text_is(name, "Host events dropped"))
        return LOSS_MARKER_HOST_EVENTS;
    return text_is(name, "Device events dropped") ? LOSS_MARKER_DEVICE_EVENTS : LOSS_MARKER_FOREIGN;
}

const char *loss_argument_subject(struct str key)
{
    return str_is(key, "dropped_events") ? "Events" : str_is(key, "dropped_arguments") ? "Arguments" : NULL;
}

bool key_counts_dropped_traces(struct str key)
{
    return str_is(key, "dropped_traces");
}
