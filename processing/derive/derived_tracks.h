/* derived_tracks.h - the timeline's tracks that are computed and not recorded: steps, programs, ops, scopes and
 * source lines.
 *
 * A span on such a track covers consecutive work that belongs to the same thing. A device gets only the tracks that
 * its file lacks. The tracks are built on first use in one pass over each device's events, belong to the host and
 * never change. */
#pragma once

#include "processing/derive/devices.h"

const track_vec *host_derived_tracks(const struct host *host);

/* Whether a track comes from host_derived_tracks(). A counter that a reader derived does not. */
static inline bool track_is_computed(const struct host *host, const struct track *track)
{
    /* A track without labels stands in for one whose host was released, and says so itself. */
    return track->label_table ? track->label_table != host->labels : track->derived;
}
