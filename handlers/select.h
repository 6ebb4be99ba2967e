/* select.h - the ids of tracks and events, and the parameters that select hosts, devices, tracks and times. */
#pragma once

#include "handlers/request.h"
#include "processing/model/selection.h"

/* Reads `hosts`, `host`, `device`, `start_ns` and `end_ns`. */
struct selection request_selection(const struct request *request);

/* The tracks named in the parameter `key`, between commas. Without it: all those of the scope's hosts and device, the
 * derived ones only if `with_derived`. */
track_list select_tracks(const struct request *request, const struct selection *selection, const char *key,
                         bool with_derived);

/* The event named by the parameter `id`. */
struct event_ref select_event(const struct request *request, const struct session_host **member);

const char *track_id(struct pool *pool, const struct session_host *member, const struct track *track);
const char *event_id(struct pool *pool, const struct session_host *member, struct event_ref event);
