/* selection_parameters.h - the one parser of the selection: hosts, a device, tracks, a range, a step and a phase. It
 * also resolves the ids of tracks and events. Each function fails, naming the parameter, if what it names does not
 * exist. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/timeline/ids.h"

/* Reads SELECTION_GROUP for an analysis. What the route's traits say that the view cannot honour is widened, and
 * reported through request_widen(). */
struct selection request_selection(const struct request *request);

/* The selection of a view that shows events instead of analysing them. Unlike request_selection(), this widens nothing,
 * and keeps the auxiliary hosts, the outliers, and the parts of a slice's events that lie outside its range. */
struct selection request_timeline_selection(const struct request *request);

/* Returns the tracks whose ids the parameter lists, whether or not they are selected. The parameter must be given. */
track_list request_tracks(const struct request *request, const struct parameter_spec *spec);

/* The selection of a view that takes none of SELECTION_GROUP but a list of tracks, before that list is read. */
struct selection request_all_hosts(const struct request *request);

/* Narrows the selection of a view that shows events to those of its tracks that are among `ids`, which may be none. */
void selection_narrow_to_ids(const struct request *request, struct selection *selection, const char *parameter,
                             const char *ids);

/* An id may begin with its host's number in place of the host's id. Returns such an id as replies write it, and any
 * other text, or NULL, as it is. */
const char *id_with_host_id(const struct request *request, const char *id);

/* Returns the event whose id is the parameter's value, and sets `*member` to its host. */
struct event_ref select_event(const struct request *request, const struct parameter_spec *spec,
                              const struct session_host **member);
