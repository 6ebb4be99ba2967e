/* ids.h - the ids by which clients name processes, tracks and events.
 *
 * Every id begins with its host's number. A process is "0-p2". A track is "0-12", or "0-d3" if it is derived, or "0-w1"
 * if it comes from a power log. An event is its track's id and its position on the track: "0-12-345". */
#pragma once

#include "processing/model/selection.h"

/* NULL for a NULL process. */
const char *process_id(struct pool *pool, const struct session_host *member, const struct process *process);
const char *track_id(struct pool *pool, const struct session_host *member, const struct track *track);
/* NULL for a reference to no event. */
const char *event_id(struct pool *pool, const struct session_host *member, struct event_ref event);
