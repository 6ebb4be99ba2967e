/* ids.h - the ids by which clients name processes, tracks, events and steps.
 *
 * Every id begins with its host's id, which comes from the host's name, and goes on with numbers that depend only on
 * the host's own file. An id therefore keeps its meaning when other hosts join the session, and leads to its host
 * before any is loaded. On the host "kqzmfa", a process is "kqzmfa-p2" and a step is "kqzmfa-s3". A track is
 * "kqzmfa-12", or "kqzmfa-d3" if it is derived, or "kqzmfa-w1" if it comes from a power log. An event is its track's id
 * and its position on the track: "kqzmfa-12-345". */
#pragma once

#include "processing/model/selection.h"

/* NULL for a NULL process. */
const char *process_id(struct pool *pool, const struct session_host *member, const struct process *process);
const char *track_id(struct pool *pool, const struct session_host *member, const struct track *track);
/* The id of a track of the file, by its number. The host need not be loaded. */
const char *file_track_id(struct pool *pool, const struct session_host *member, uint32_t number);
/* NULL for a reference to no event. */
const char *event_id(struct pool *pool, const struct session_host *member, struct event_ref event);
/* `number` is the step's position among the host's marks. */
const char *step_id(struct pool *pool, const struct session_host *member, size_t number);
