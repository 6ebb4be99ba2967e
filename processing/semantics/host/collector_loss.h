/* collector_loss.h - the ways in which a collector says that it lost events. */
#pragma once

#include "processing/base/text.h"

/* Whether a warning or an error that a collector left in its file says that events are missing. */
bool collector_message_reports_loss(const char *message);

/* Who wrote an event of KIND_DROPPED. Only the markers of Ridgeline's tracing library count what is missing. */
enum loss_marker { LOSS_MARKER_FOREIGN, LOSS_MARKER_HOST_EVENTS, LOSS_MARKER_DEVICE_EVENTS };

enum loss_marker loss_marker_from_name(const char *name);

/* What an argument of the tracing library's marker counts: "Events" or "Arguments". NULL for any other key. */
const char *loss_argument_subject(struct str key);

/* Whether this is the key under which XLA counts the trace entries that a device lost, on a plane or on an event. */
bool key_counts_dropped_traces(struct str key);
