/* tracks.h - an aligned meter's readings as counters on the timeline. The tracks are made for each request, because a
 * log may change while the capture does not. A value is NaN where the log has no reading. */
#pragma once

#include "processing/analysis/power/alignment.h"

/* Returns NULL if the meter is not aligned, or has no reading of this gauge during the capture. The result may be one
 * of the capture's own counters. */
const struct track *power_track(struct pool *pool, const struct session *session, const struct aligned_meter *aligned,
                                enum gauge gauge);

/* Returns the host's logged track with this number, or NULL. */
const struct track *power_find_track(struct pool *pool, const struct session *session,
                                     const struct power_alignment *alignment, const struct session_host *member,
                                     size_t number);

/* Adds the logged tracks of the selected hosts. */
void power_add_tracks(struct pool *pool, const struct selection *selection, const struct power_alignment *alignment,
                      track_list *tracks);

/* A session's meters may have been aligned from summaries, which hold no tracks and few readings. Returns the meter
 * with the device, the process and the readings of its host, which must be loaded. */
struct aligned_meter meter_on_loaded_host(const struct aligned_meter *aligned);
