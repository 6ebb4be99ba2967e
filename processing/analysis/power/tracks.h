/* tracks.h - a placed meter's readings as counters on the timeline. They are made for each request, since a log may
 * change while the capture does not. A value is NaN where the log has no reading. */
#pragma once

#include "processing/analysis/power/placement.h"

/* NULL if the meter is not placed, or has no such reading during the capture. It may be a counter of the capture. */
const struct track *power_track(struct pool *pool, const struct session *session, const struct placed_meter *placed,
                                enum gauge gauge);

/* The member's logged track of this number, or NULL. */
const struct track *power_find_track(struct pool *pool, const struct session *session,
                                     const struct power_placement *placement, const struct session_host *member,
                                     size_t number);

/* Adds the logged tracks of the scope's hosts. */
void power_add_tracks(struct pool *pool, const struct selection *selection, const struct power_placement *placement,
                      track_list *tracks);

bool scope_has_meter(const struct selection *selection, const struct placed_meter *placed);
