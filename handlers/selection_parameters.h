/* selection_parameters.h - resolves the parameters that select hosts, devices, times, tracks and events. Each function
 * fails, naming the parameter, if what it names does not exist. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/timeline/ids.h"

/* Reads `hosts`, `host`, `device`, `start_ns` and `end_ns`. */
struct selection request_selection(const struct request *request);

/* The selection of a view that shows events instead of analysing them. Unlike request_selection(), this keeps the
 * auxiliary hosts, and the parts of a slice's events that lie outside its range. */
struct selection request_timeline_selection(const struct request *request);

/* Returns the tracks whose ids the parameter lists. Without the parameter, it returns all tracks of the selection, and
 * the derived ones only if `with_derived` is set. */
track_list select_tracks(const struct request *request, const struct selection *selection,
                         const struct parameter_spec *spec, bool with_derived);

/* Returns the event whose id is the parameter's value, and sets `*member` to its host. */
struct event_ref select_event(const struct request *request, const struct parameter_spec *spec,
                              const struct session_host **member);
