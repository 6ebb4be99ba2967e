/* derived_tracks.h - the tracks that are computed rather than recorded: steps, programs, ops, scopes and source lines.
 * A device gets only those that its file lacks. Built on first use, then immutable. */
#pragma once

#include "processing/derive/devices.h"

const track_vec *host_derived_tracks(const struct host *host);

/* Whether a track is one of those. A derived counter is not: its reader made it. */
static inline bool track_is_computed(const struct host *host, const struct track *track)
{
    return track->label_table != host->labels;
}
